import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { constants } from "node:os";
import { vi } from "vitest";

export interface Result {
  /** As a shell reports it: 128 plus the signal's number for a process that was killed. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Result>;
  /** Waits until standard output or error holds the text. */
  waitFor(text: string | RegExp): Promise<void>;
  stop(signal?: NodeJS.Signals): Promise<Result>;
}

export function holds(text: string, wanted: string | RegExp): boolean {
  return typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);
}

/** Polls `read` until its text holds `wanted`, and returns that text. A time-out shows the last text read. */
export function waitForText(read: () => string | Promise<string>, wanted: string | RegExp, timeout = 60_000) {
  const check = async () => {
    const text = await read();
    if (!holds(text, wanted)) throw new Error(`Waited for ${wanted}, but saw only:\n${text}`);
    return text;
  };
  return vi.waitFor(check, { timeout, interval: 20 });
}

/** Starts a program and leaves its standard input open. */
export function start([program = "", ...args]: string[], options: SpawnOptionsWithoutStdio = {}): Running {
  const child = spawn(program, args, options);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on("error", () => {});
  const done = once(child, "close").then(([code, signal]) => ({
    code: code ?? 128 + constants.signals[signal as NodeJS.Signals],
    ...output,
  }));
  return {
    child,
    output,
    done,
    waitFor: async (text) => void (await waitForText(() => output.stdout + output.stderr, text)),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}

export function run(command: string[], options: SpawnOptionsWithoutStdio & { input?: string | Uint8Array } = {}) {
  const { child, done } = start(command, options);
  child.stdin.end(options.input);
  return done;
}

/** The output of a command that must succeed, less its final newline. */
export async function outputOf(running: Promise<Result>): Promise<string> {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`The command exited with ${code}:\n${stdout}${stderr}`);
  return stdout.replace(/\n$/, "");
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
