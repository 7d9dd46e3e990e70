import { execFile } from "node:child_process";
import { constants, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { promisify } from "node:util";
import { Failure } from "../platform/failure.ts";
import { type Invocation, RUN_FOLDER, type SandboxedProcess } from "./backend.ts";
import { hostProgram } from "./host-programs.ts";
import { secondShellScripts } from "./start-scripts.ts";

// A second command is started by the doorman, a shell that waits inside the sandbox. It therefore has the first one's
// namespaces, filter and limits by descent, and nothing with more power ever enters. Its streams are named pipes in the
// run folder, which the session can open but not replace.

const PIPES = ["input", "output", "errors", "status"];
const START_WITHIN_MS = 10_000;
const KILLED = 137;

export interface Door {
  /** The doorman runs each line that is written here. */
  orders: Writable;
  runFolder: string;
  shell: string;
  /** The whole sandbox has gone. */
  closed: Promise<unknown>;
}

export async function startSecondShell(door: Door, invocation: Invocation): Promise<SandboxedProcess> {
  const name = `shell-${crypto.randomUUID()}`;
  const [folder, inside] = [join(door.runFolder, name), `${RUN_FOLDER}/${name}`];
  mkdirSync(folder);
  await promisify(execFile)(hostProgram("mkfifo"), ["-m", "600", ...PIPES], { cwd: folder, env: {} });
  for (const [file, text] of Object.entries(secondShellScripts(invocation, door.shell, inside)))
    writeFileSync(join(folder, file), text);

  const open = (pipe: string, writable = false) => {
    const fd = openSync(join(folder, pipe), constants.O_NONBLOCK | (writable ? constants.O_RDWR : constants.O_RDONLY));
    return new Socket({ fd, readable: !writable, writable }).on("error", () => {});
  };
  const [input, output, errors, status] = [open("input", true), open("output"), open("errors"), open("status")];
  const reported = numbersIn(status);
  const order = (line: string) => void door.orders.write(`${line}\n`);
  const overdue = setTimeout(() => status.destroy(), START_WITHIN_MS);
  void door.closed.then(() => status.destroy());
  // The doorman ignores signals, which its children would otherwise inherit.
  order(`exec ${hostProgram("env")} --default-signal ${hostProgram("setsid")} /bin/sh ${inside}/start`);

  const [started, terminal, exit] = [reported("started"), reported("terminal"), reported("exited")];
  let running = true;
  const exited = exit.then((code) => {
    running = false;
    for (const stream of [input, status]) stream.destroy();
    [output, errors].forEach(closeOnceRead);
    rmSync(folder, { recursive: true, force: true });
    return code ?? KILLED;
  });
  const group = await started.finally(() => clearTimeout(overdue));
  if (group === undefined) {
    for (const stream of [output, errors]) stream.destroy();
    throw new Failure({
      code: "shell-failed",
      message:
        "The session did not start a second command. It is ending, is out of processes, or has killed the shell that waits to start one.",
      fix: "Try again, or purser stop it and then purser resume it.",
    });
  }
  const signal = (signalName: string) => void (running && order(`kill -s ${signalName.slice(3)} -- -${group}`));
  return {
    ...{ input, output, errors, exited, signal },
    resize: ({ columns, rows }) =>
      void terminal.then(
        (pid) => pid && running && order(`${hostProgram("stty")} -F /proc/${pid}/fd/0 columns ${columns} rows ${rows}`),
      ),
    kill() {
      signal("SIGKILL");
      status.destroy();
    },
  };
}

/** Waits for a line such as `exited 0`. The session can write these too, so they are used only inside it. */
function numbersIn(status: Readable): (word: string) => Promise<number | undefined> {
  let said = "";
  status.on("data", (chunk) => {
    said = (said + chunk).slice(-256);
  });
  return (word) =>
    new Promise((resolve) => {
      status.once("close", () => resolve(undefined));
      status.on("data", () => {
        const number = new RegExp(`^${word} (\\d{1,7})\n`, "m").exec(said)?.[1];
        if (number) resolve(Number(number));
      });
    });
}

/** A server that the command left running holds the pipe open. Time that a slow reader takes does not count. */
function closeOnceRead(stream: Readable): void {
  let turns = 0;
  const timer = setInterval(() => {
    if (stream.readableFlowing && ++turns > 3) stream.destroy();
    if (stream.destroyed) clearInterval(timer);
  }, 50).unref();
}
