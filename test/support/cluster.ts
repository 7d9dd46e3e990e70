import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { BACKEND_HEADER, startBalancer } from "./balancer.ts";
import { cleanUp } from "./clean-up.ts";
import { type Developer, developer } from "./developer.ts";
import { startNetwork, TEST_ADDRESS } from "./machines.ts";
import { startNode } from "./nodes.ts";
import { startPostgres } from "./postgres.ts";
import { type Running, start } from "./processes.ts";
import { firstLinkIn, foundTeam, type TeamForge } from "./serving.ts";

const PORT = 7420;

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

interface ClusterOptions {
  forge: TeamForge;
  /** Ports of fakes that the machines need, besides 443. */
  ports: number[];
  /** Prepares the home of each server and node. */
  furnish(machine: Developer): void;
}

/**
 * Two servers that can make no sandbox, on one PostgreSQL and behind one load balancer, and two nodes. Each has a network
 * namespace of its own. The first node begins linked to the first server, and the second to the second.
 */
export async function startCluster({ forge, ports, furnish }: ClusterOptions) {
  const [network, postgres] = await Promise.all([startNetwork(), startPostgres()]);
  cleanUp(postgres.stop);
  const balancer = await startBalancer("purser.test", network, PORT);
  for (const port of [443, postgres.port, ...ports]) await network.expose(port);
  const env = {
    PURSER_DATABASE_URL: postgres.url.replace("127.0.0.1", TEST_ADDRESS),
    PURSER_MASTER_KEY: randomBytes(32).toString("base64"),
    ...{ PURSER_LISTEN: `0.0.0.0:${PORT}`, PURSER_PUBLIC_URL: balancer.url, PURSER_CAPACITY: "0" },
  };

  const started: Running[] = [];
  cleanUp(() => Promise.all(started.map((each) => each.stop("SIGKILL"))));

  /** What is started there lasts as long as the cluster, whichever test restarts it. */
  function homeOf(name: string, variables = {}) {
    const home = developer({ name });
    furnish(home);
    const options = { cwd: home.home, env: { ...home.env, ...variables } };
    return { ...home, start: (command: string[]) => started[started.push(start(command, options)) - 1] };
  }

  async function addServer(name: string) {
    const [{ address, prefix }, operator] = [await network.machine({ lockedDown: true }), homeOf(name, env)];
    const processes: Running[] = [];
    async function launch() {
      processes.unshift(operator.start([...prefix, "purser", "serve", "--peer-listen", `${address}:7421`]));
      await processes[0].waitFor(/^Serving /m);
      balancer.backends.push(address);
    }
    await launch();
    const leaveBalancer = () => {
      balancer.backends = balancer.backends.filter((each) => each !== address);
    };
    return {
      ...{ name, address, start: launch, leaveBalancer },
      id: operator.read(join(operator.purserHome, "node-id")),
      firstLink: firstLinkIn(processes[0].output.stdout),
      /** Headers that send a call to this server. */
      only: { [BACKEND_HEADER]: address },
      log: () => processes.map(({ output }) => output.stderr).join(""),
      kill(signal: NodeJS.Signals = "SIGKILL") {
        leaveBalancer();
        return processes[0].stop(signal);
      },
    };
  }

  // At the same moment, as a deployment starts them: both find the database empty.
  const servers = await Promise.all(["server-a", "server-b"].map(addServer));
  const team = await foundTeam(forge, { url: balancer.url, firstLink: servers[0].firstLink });

  /** Decides which server a node links to. */
  async function onlyThrough<T>({ address }, work: () => Promise<T>): Promise<T> {
    const { backends } = balancer;
    balancer.backends = [address];
    return work().finally(() => Object.assign(balancer, { backends }));
  }

  const nodes = [];
  for (const [index, server] of servers.entries()) {
    const name = `node-${index + 1}`;
    const [{ address, prefix }, machine] = [await network.machine(), homeOf(name)];
    nodes.push({
      ...(await onlyThrough(server, () => startNode({ url: balancer.url, ...team }, { name, machine, prefix }))),
      address,
    });
  }
  return { network, postgres, balancer, servers, nodes, onlyThrough, ...team };
}
