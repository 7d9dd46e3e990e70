import { spawn } from "node:child_process";
import { once } from "node:events";
import { createConnection, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import type { MainProcess } from "../sandbox/backend.ts";
import { Pipes } from "./pipes.ts";

/** Unlike a child's own pipes, which Node empties when it exits, these are left as a sandbox's are. */
async function socketPair(): Promise<[Socket, Socket]> {
  const path = `\0${crypto.randomUUID()}`;
  const server = createServer().listen(path);
  const near = createConnection(path);
  const [[far]] = await Promise.all([once(server, "connection"), once(near, "connect")]);
  server.close();
  return [near, far];
}

async function piped(script: string) {
  const [[output, outputEnd], [errors, errorsEnd]] = await Promise.all([socketPair(), socketPair()]);
  const child = spawn("sh", ["-c", script], { stdio: ["pipe", outputEnd, errorsEnd] });
  for (const end of [outputEnd, errorsEnd]) end.destroy();
  const kill = () => void child.kill("SIGKILL");
  onTestFinished(kill);
  const exited = once(child, "exit").then(([code]) => code ?? "killed");
  const pipes = new Pipes();
  const session = { record: { id: "a" }, folders: { workspace: "/" } };
  const { drive } = await pipes.steering({ takesInput: false }).prepare(session as never);
  const process = { input: child.stdin, output, errors, exited, kill, signal: kill } as unknown as MainProcess;
  return { pipes, process: drive?.(process) as MainProcess };
}

test("a reader that has stopped does not keep a session from ending, and loses nothing", async () => {
  const { pipes, process } = await piped("head -c 100000 /dev/zero; echo complaint >&2; exit 3");
  const { output, errors } = pipes.take("a");
  expect(await process.exited).toBe(3);
  expect([(await text(output)).length, await text(errors)]).toEqual([100_000, "complaint\n"]);
});

test("a command that is held up by its reader can be stopped", async () => {
  const { pipes, process } = await piped("exec yes");
  await once(pipes.take("a").output, "readable");
  process.signal("SIGTERM");
  expect(await process.exited).toBe("killed");
});

test("a reader that goes takes the command with it", async () => {
  const { pipes, process } = await piped("exec yes");
  pipes.take("a").output.destroy();
  expect(await process.exited).toBe("killed");
});

test("output that nobody has asked for is gone once the command is stopped", async () => {
  const { pipes, process } = await piped("exec yes");
  process.signal("SIGTERM");
  expect(await process.exited).toBe("killed");
  expect(() => pipes.take("a")).toThrow("before its output was asked for");
});
