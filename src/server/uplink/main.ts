import { mkdirSync, writeSync } from "node:fs";
import { join } from "node:path";
import { GATEWAY_ADDRESS } from "../../egress/address-book.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import { networkSettingsFrom } from "../../platform/network-settings.ts";
import { type Environment, pathsFor } from "../../platform/paths.ts";
import { Upstreams } from "../../platform/upstream.ts";
import { closeInheritedDescriptors } from "../../sandbox/descriptors.ts";
import { SandboxPool } from "../../sandbox/pool.ts";
import { newSecret } from "../../store/member-keys.ts";
import { tryLock } from "../daemon-lock.ts";
import { probeSandbox } from "../doctor.ts";
import { SECRET_PREFIX } from "../nodes/protocol.ts";
import { serverLog } from "../operating/log.ts";
import { dialServer } from "./dial.ts";
import { type Enrolment, type Joining, nodePaths, readEnrolment, writeEnrolment } from "./enrolment.ts";
import { LinkedNode, type LinkedParts } from "./linked-node.ts";

// What `purser node join` becomes: sandboxes and their proxy, in the foreground, with no store, vault or master key.

closeInheritedDescriptors();
process.title = "purser-node";
const { server, name, capacity }: Joining = JSON.parse(process.argv[2] ?? "");
const paths = nodePaths(pathsFor(process.env));
const upstreams = new Upstreams();

/** The token is spent only by a node that the server does not know, and never once this process has been let in. */
function dialler(token: string | undefined): LinkedParts["dial"] {
  const upstream = upstreams.for(networkSettingsFrom(process.env, "/"));
  const stored = readEnrolment(paths);
  let enrolment = stored?.server === server ? stored : undefined;
  let unspent = token;
  const save = (state: Enrolment["state"], secret: string): Enrolment => {
    if (state !== enrolment?.state) writeEnrolment(paths, { server, secret, state });
    enrolment = { server, secret, state };
    return enrolment;
  };
  const afresh = () => save("new", SECRET_PREFIX + newSecret());
  return async function dial(process) {
    const { secret, state } = enrolment ?? afresh();
    try {
      const bearer = state === "new" ? `${secret}.${unspent}` : secret;
      const dialled = await dialServer(server, upstream, bearer, { ...process, name, capacity });
      save("joined", secret);
      unspent = undefined;
      return dialled;
    } catch (error) {
      if (state === "new" || !(error instanceof Failure) || error.problem.code !== "node-unknown") throw error;
      save("refused", secret);
      if (!unspent) throw error;
      // It may have been removed because its secret got out.
      afresh();
      return dial(process);
    }
  };
}

/** A machine that cannot make a sandbox would always look the emptiest, and fail every session that came to it. */
async function requireSandboxes(env: Environment): Promise<void> {
  const backend = new SandboxPool(GATEWAY_ADDRESS);
  await probeSandbox(paths, backend, env).finally(() => backend.close());
}

async function serve(): Promise<void> {
  mkdirSync(paths.data, { recursive: true, mode: 0o700 });
  const lock = tryLock(paths.data);
  if (!lock) {
    const fix = "Stop it, or give this one a PURSER_HOME of its own.";
    throw new Failure({ code: "already-served", message: "Another node is running from this data folder.", fix });
  }
  process.on("exit", () => lock.close());
  const { PURSER_NODE_TOKEN: token, ...env } = process.env;
  delete process.env.PURSER_NODE_TOKEN;
  const log = serverLog(join(paths.data, "node.log"), env.PURSER_LOG_LEVEL);
  await requireSandboxes(env);
  const node = new LinkedNode({
    server,
    paths,
    env,
    log,
    upstreams,
    dial: dialler(token),
    hostOf: (half) => half.forOthers,
  });
  process.stdout.on("error", () => {});
  node.on("serving", (welcome) => process.stdout.write(`Linked to ${server} as ${welcome.name}.\n`));
  // One session's fault must not end all the others.
  process.on("uncaughtException", (err) => log.error({ err }, "an error was not handled"));

  const signalled = new Promise<undefined>((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve(undefined));
  });
  const refusal = await Promise.race([signalled, node.uplink.ended]);
  await node.close();
  if (refusal) throw refusal;
}

// Not awaited, since the launcher takes the end of this module for the end of the start.
serve().then(
  () => process.exit(0),
  (error: unknown) => {
    const fix = error instanceof Failure ? `${error.problem.fix}\n` : "";
    writeSync(2, `purser: ${messageOf(error)}\n${fix}`);
    process.exit(1);
  },
);
