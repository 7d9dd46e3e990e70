import { spawn } from "node:child_process";
import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { whenClosed } from "../platform/closed.ts";
import { finish } from "./run.ts";

test("input that a process did not wait for stays the caller's to read", async () => {
  // With its outputs closed beforehand, a process is reported as over before Node has closed its input.
  const child = spawn("sh", ["-c", "exec >&- 2>&-; read -r line"]);
  const input = new PassThrough();
  const finishing = finish(child, { input });
  await Promise.all([child.stdout, child.stderr].map(whenClosed));
  const inputClosed = new Promise((resolve) => child.stdin.once("close", resolve));
  input.write("all that it needs\n");
  await finishing;
  input.resume();
  await inputClosed;
  expect(input.isPaused()).toBe(false);
});
