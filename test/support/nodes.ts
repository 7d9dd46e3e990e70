import { join } from "node:path";
import { type Developer, developer } from "./developer.ts";
import { outputOf, type Running } from "./processes.ts";
import type { Member } from "./serving.ts";

export interface NodeOptions {
  name?: string;
  capacity?: number;
  /** Where it dials, if that is not the server's own address. */
  url?: string;
  /** Its machine, whose PATH holds the programs that its sessions can run. */
  machine?: Developer;
  /** Comes before `purser`, to run it in another network namespace, say. */
  prefix?: string[];
}

export type Node = Awaited<ReturnType<typeof startNode>>;

/** `purser node join`, linked and taking sessions. Drain the server's own node to have every session go to it. */
export async function startNode(server: { url: string; admin: Pick<Member, "purser"> }, options: NodeOptions = {}) {
  const { name = "worker", capacity = 20, url = server.url, prefix = [], machine = developer({ name }) } = options;
  const launch = async (token?: string) => {
    const command = [...prefix, "purser", "node", "join", url, "--name", name, "--capacity", String(capacity)];
    const running = machine.start(command);
    running.child.stdin.end(token);
    await running.waitFor(/^Linked to /m);
    return running;
  };
  const token = await outputOf(server.admin.purser(["node", "token"]));
  let process: Running = await launch(`${token}\n`);
  return {
    ...{ name, machine, token },
    /** Holds its `sessions` folder. */
    data: join(machine.purserHome, "node"),
    process: () => process,
    /** How many times this process has been linked. */
    links: () => process.output.stdout.match(/^Linked to /gm)?.length ?? 0,
    kill: (signal: NodeJS.Signals = "SIGKILL") => process.stop(signal),
    /** Starts it again, with no token, once it has been killed. */
    async restart() {
      process = await launch();
    },
  };
}
