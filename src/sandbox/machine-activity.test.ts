import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { machineActivity, mustBeBelow } from "./machine-activity.ts";

const LIMITS = { processes: 100, memory: 1000 };
const USAGE = { processes: 10, memory: 100, largest: undefined };
const THEN = { started: 5000, allocated: 70_000, killed: 2, shared: 0 };

test.each([
  ["did nothing", {}, true],
  ["did too little for a limit to be reached", { started: 5089, allocated: 70_899 }, true],
  ["started enough processes", { started: 5090 }, false],
  ["allocated enough memory", { allocated: 70_900 }, false],
  ["holds enough shared memory", { shared: 900 }, false],
  ["ended a process for want of memory", { killed: 3 }, false],
  ["does not count processes", { started: Number.NaN }, false],
  ["does not count memory", { allocated: Number.NaN }, false],
])("a sandbox on a machine that %s", (_what, since, below) => {
  expect(mustBeBelow(LIMITS, USAGE, THEN, { ...THEN, ...since })).toBe(below);
});

test.runIf(process.platform === "linux")("the counts cover a process that has come and gone", async () => {
  const before = machineActivity();
  execFileSync(process.execPath, ["-e", "Buffer.alloc(64e6, 1)"]);
  await vi.waitUntil(() => machineActivity() !== before);
  expect(machineActivity().started).toBeGreaterThan(before.started);
  expect(machineActivity().allocated - before.allocated).toBeGreaterThan(64e6);
});
