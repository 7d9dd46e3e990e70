import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { errnoOf, Failure } from "../platform/failure.ts";
import { isDiskFull, MAKE_ROOM } from "../platform/full-disk.ts";
import type { Environment } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";

export type Setting = [key: string, value: string];

/** Turns off the programs that git starts unasked. Filters stay, since they decide what a file's content is. */
export const NO_HOOKS: Setting[] = [
  ["core.hooksPath", "/dev/null"],
  ["core.fsmonitor", "false"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];

/** Git neither refreshes an index on the side, nor prompts, nor fetches what a partial clone lacks. */
export const QUIET_GIT = {
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_NO_REPLACE_OBJECTS: "1",
  LC_ALL: "C",
};

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const MAX_ERROR_CHARACTERS = 2000;

export interface Streams {
  input?: string | Buffer | Readable;
  /** Takes standard output, which is then not collected. */
  output?: Writable;
  signal?: AbortSignal;
}

export interface Exit {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** Feeds a process, waits for it and collects a bounded amount of what it prints. */
export async function finish(child: ChildProcessWithoutNullStreams, streams: Streams = {}): Promise<Exit> {
  const { input, output, signal } = streams;
  const chunks: Buffer[] = [];
  let stderr = "";
  let size = 0;
  const exit = Promise.withResolvers<number | null>();
  const abort = () => exit.reject(signal?.reason);
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  child.on("error", exit.reject).on("close", exit.resolve);
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_ERROR_CHARACTERS);
  });
  // A process that stops reading says why through its exit code.
  child.stdin.on("error", () => {});
  if (input instanceof Readable) input.on("error", exit.reject).pipe(child.stdin);
  else child.stdin.end(input);
  if (!output) {
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_OUTPUT_BYTES) exit.reject(new Error("git printed more than Purser will read"));
      else chunks.push(chunk);
    });
  }
  try {
    const [code] = await Promise.all([exit.promise, output && pipeline(child.stdout, output)]);
    return { ok: code === 0, stdout: Buffer.concat(chunks), stderr: stderr.trim().replaceAll("\n", " ") };
  } finally {
    signal?.removeEventListener("abort", abort);
    // Left to Node, this can come after the caller has begun to read the rest, and would pause it again.
    if (input instanceof Readable) input.unpipe(child.stdin);
    child.kill("SIGKILL");
  }
}

export interface GitOptions extends Streams {
  cwd: string;
  env: Environment;
  settings?: Setting[];
  /** Starts git in some confinement. Without it, git runs on the host as it is. */
  launch?: (command: string[], place: { cwd: string; env: Environment }) => ChildProcessWithoutNullStreams;
}

/** For a bare repository that has no setting but Purser's. Of `env`, only the PATH is used. */
export function bareGit(gitDir: string, { PATH }: Environment): GitOptions {
  return { cwd: gitDir, env: { PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_DIR: gitDir } };
}

/** Settings as variables, after any that `env` already holds. Unlike `-c`, these reach every git in a script. */
export function withSettings<E extends Environment>(env: E, settings: Setting[]): E & Record<string, string> {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...env, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}

function spawnGit(args: string[], { cwd, env, settings = [], launch }: GitOptions): ChildProcessWithoutNullStreams {
  const overrides = [...NO_HOOKS, ...settings].flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  const place = { cwd, env: { ...env, ...QUIET_GIT } };
  return launch ? launch(["git", ...overrides, ...args], place) : spawn("git", [...overrides, ...args], place);
}

/** Runs git on the host, offline and without hooks. Never point it at a repository that a session could write to. */
export async function tryGit(args: string[], options: GitOptions): Promise<Exit> {
  try {
    return await finish(spawnGit(args, options), options);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    throw new Failure({
      code: "git-missing",
      message: `git could not be started in ${options.cwd}.`,
      fix: "Install git 2.34 or newer and put it on the PATH.",
    });
  }
}

export async function runGit(args: string[], options: GitOptions): Promise<Buffer> {
  const exit = await tryGit(args, options);
  if (exit.ok) return exit.stdout;
  throw new Failure({
    code: "git-failed",
    message: `git ${args[0]} failed in ${options.cwd}: ${printable(exit.stderr)}`,
    fix: isDiskFull(exit.stderr) ? MAKE_ROOM : "Put right what git reports, then try again.",
  });
}

/** Git's output as text, without the final newline. */
export async function gitText(args: string[], options: GitOptions): Promise<string> {
  return (await runGit(args, options)).toString().replace(/\n$/, "");
}
