import { fork } from "node:child_process";
import { connect, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { cleanUp } from "./clean-up.ts";
import { NETWORKS, TEST_USER } from "./namespace/layout.ts";
import { outputOf, run, start } from "./processes.ts";

/** Where a machine finds the ports that `expose` was given. The fakes' names lead there too. */
export const TEST_ADDRESS = `${NETWORKS.public}.254`;

const inside = (pid: number | undefined) => ["nsenter", `--target=${pid}`, "--user", "--net", "--preserve-credentials"];

/** Each end goes when the other does. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ]) {
    from.setNoDelay().on("error", () => to.destroy());
    from.on("close", () => to.destroySoon()).pipe(to);
  }
}

export type Network = Awaited<ReturnType<typeof startNetwork>>;

/**
 * Machines with a network namespace each, joined by virtual cables to a router in another. They share the test's files,
 * and reach nothing but each other and what is exposed to them.
 */
export async function startNetwork() {
  const router = fork(join(import.meta.dirname, "router.cjs"), {
    execPath: "unshare",
    execArgv: ["--map-root-user", "--net", process.execPath],
  });
  cleanUp(() => router.kill("SIGKILL"));
  const answers = [Promise.withResolvers()];
  router.on("message", ({ id, error }, made) =>
    error ? answers[id].reject(new Error(error)) : answers[id].resolve(made),
  );
  const ask = (request: object) => {
    const id = answers.push(Promise.withResolvers()) - 1;
    router.send({ id, ...request });
    return answers[id].promise;
  };
  await answers[0].promise;

  const configure = (pid: number | undefined, ...lines: string[]) =>
    outputOf(run([...inside(pid), "sh", "-ec", lines.join("\n")]));
  await configure(
    router.pid,
    `ip link set lo up; ip address add ${TEST_ADDRESS}/24 dev lo; echo 1 >/proc/sys/net/ipv4/ip_forward`,
    // So that a cut comes before the router's own addresses too.
    "ip rule add pref 100 lookup local; ip rule del pref 0",
  );
  let machines = 0;

  return {
    /** Lets the machines reach a port that listens on the test's loopback, or on all its addresses. */
    async expose(port: number): Promise<void> {
      const server = (await ask({ listen: port })) as Server;
      server.on("connection", (socket) => splice(socket, connect(port, "127.0.0.1")));
      cleanUp(() => void server.close());
    },

    connect: (host: string, port: number) => ask({ to: { host, port } }) as Promise<Socket>,

    /** Drops every packet between two addresses, in silence. Without `other`, all of the first's. Resolves to the cure. */
    async cut(address: string, other = "all") {
      const rules = (verb: string) =>
        configure(
          router.pid,
          `ip rule ${verb} pref 10 from ${address} to ${other} blackhole`,
          `ip rule ${verb} pref 10 from ${other} to ${address} blackhole`,
        );
      await rules("add");
      return () => rules("del");
    },

    /** A command that follows its `prefix` runs there, with no privileges, and if `lockedDown` can make no sandbox. */
    async machine({ lockedDown = false } = {}) {
      const [cable, subnet] = [`cable${++machines}`, `10.77.${machines}`];
      const holder = start([...inside(router.pid), "unshare", "--net", "sh", "-c", "echo ready; exec cat"]);
      cleanUp(() => holder.child.kill("SIGKILL"));
      await holder.waitFor("ready");
      const { pid } = holder.child;
      await configure(
        router.pid,
        `ip link add name ${cable} type veth peer name eth0 netns ${pid}`,
        `ip address add ${subnet}.1/24 dev ${cable}; ip link set ${cable} up`,
      );
      await configure(
        pid,
        `ip link set lo up; ip address add ${subnet}.2/24 dev eth0; ip link set eth0 up`,
        `ip route add default via ${subnet}.1`,
      );
      const asUser = ["unshare", `--map-user=${TEST_USER.uid}`, `--map-group=${TEST_USER.uid}`];
      const lock =
        'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --ambient-caps=-all --inh-caps=-all "$@"';
      if (lockedDown) asUser.push("--keep-caps", "sh", "-c", lock, "sh");
      return { address: `${subnet}.2`, prefix: [...inside(pid), ...asUser] };
    },
  };
}
