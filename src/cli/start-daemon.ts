import { spawn } from "node:child_process";
import { getCompileCacheDir } from "node:module";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Failure } from "../platform/failure.ts";
import type { ErrorBody } from "../server/api/protocol.ts";
import { HEAP_ARGUMENT } from "../server/heap.ts";
import type { Serving } from "../server/team/serving.ts";
import type { Joining } from "../server/uplink/enrolment.ts";

/** The daemon outlives this command, so it keeps none of the shell's secrets. Each call brings what else it needs. */
const KEPT =
  /^(PURSER_(?!API_KEY$|SERVER$).*|XDG_.*|HOME|PATH|LANG|TZ|SSL_CERT_(FILE|DIR)|NODE_OPTIONS|USERPROFILE|SYSTEMROOT|TEMP)$/i;

const PATH_VARIABLES = ["PURSER_HOME", "PURSER_MASTER_KEY_FILE", "NODE_EXTRA_CA_CERTS"];

/** A server has no command to bring it the way out. */
const KEPT_BY_A_SERVER = /^((HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;

function daemonEnvironment(...kept: RegExp[]): NodeJS.ProcessEnv {
  const entries = Object.entries(process.env)
    .filter(([name]) => kept.some((pattern) => pattern.test(name)))
    .map(([name, value]) => [name, value && PATH_VARIABLES.includes(name) ? resolve(value) : value]);
  return { ...Object.fromEntries(entries), NODE_COMPILE_CACHE: getCompileCacheDir() ?? "" };
}

/** The key's command needs this shell's variables and terminal, which the daemon does not get. So it is run from here. */
async function withMasterKey(env: NodeJS.ProcessEnv): Promise<NodeJS.ProcessEnv> {
  if (!env.PURSER_MASTER_KEY_COMMAND) return env;
  const { configuredMasterKey } = await import("../identity/master-key.ts");
  const { PURSER_MASTER_KEY_COMMAND: _command, ...rest } = env;
  return { ...rest, PURSER_MASTER_KEY: configuredMasterKey(process.env)?.key.toString("base64") };
}

function daemonArguments(program = "daemon.js"): string[] {
  return ["--no-warnings", HEAP_ARGUMENT, fileURLToPath(new URL(program, import.meta.url))];
}

/** This process becomes the server, so that whatever started it can signal it and see it end. */
export function becomeServer(serving: Serving): Promise<undefined> {
  return become(daemonEnvironment(KEPT, KEPT_BY_A_SERVER), JSON.stringify(serving));
}

/** Windows cannot replace a process, and has no service manager that needs it to. */
export function becomeDaemon(): Promise<void> {
  return process.platform === "win32" ? startDaemon() : become(daemonEnvironment(KEPT));
}

async function become(kept: NodeJS.ProcessEnv, ...args: string[]): Promise<undefined> {
  const env = await withMasterKey(kept);
  process.chdir("/");
  process.execve?.(process.execPath, [process.execPath, ...daemonArguments(), ...args], env);
}

/** The same for a node, which has no use for a server's key or database, whatever file of variables it shares. */
export function becomeNode(joining: Joining, token: string | undefined): undefined {
  const kept = Object.entries(daemonEnvironment(KEPT, KEPT_BY_A_SERVER));
  const env = Object.fromEntries(kept.filter(([name]) => !/^PURSER_(?!HOME$|LOG_LEVEL$)/.test(name)));
  const command = [process.execPath, ...daemonArguments("node-process.js"), JSON.stringify(joining)];
  process.chdir("/");
  process.execve?.(process.execPath, command, { ...env, ...(token && { PURSER_NODE_TOKEN: token }) });
}

/** Resolves once a daemon is serving, whether this one or one that another command started at the same moment. */
export async function startDaemon(): Promise<void> {
  const daemon = spawn(process.execPath, daemonArguments(), {
    cwd: "/",
    env: await withMasterKey(daemonEnvironment(KEPT)),
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let complaint = "";
  daemon.stderr.on("data", (chunk) => {
    complaint += chunk;
  });
  const line = await new Promise<string | undefined>((done) => {
    createInterface(daemon.stdout).once("line", done);
    daemon.once("close", () => done(undefined)).once("error", () => done(undefined));
  });
  daemon.stdout.destroy();
  daemon.stderr.destroy();
  daemon.unref();

  if (line === "ready") return;
  if (line) throw new Failure((JSON.parse(line) as ErrorBody).error);
  throw new Failure({
    code: "daemon-failed",
    message: `The daemon could not start: ${/^\w*Error.*/m.exec(complaint)?.[0] ?? "it gave no reason"}.`,
    fix: "Check that Purser's folders (PURSER_HOME, or the XDG ones) are yours, and that the disk has room.",
  });
}
