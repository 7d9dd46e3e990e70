import { expect, test, vi } from "vitest";
import { watchLimits } from "./limit-watch.ts";

const MB = 1024 ** 2;
const disk = vi.hoisted(() => ({ statfs: vi.fn(), diskUse: vi.fn() }));
vi.mock("node:fs/promises", () => ({ statfs: disk.statfs }));
vi.mock("../workspace/disk-use.ts", () => ({ diskUse: disk.diskUse }));

/** What a session with no limits is told, on a disk of 100 GB whose free megabytes are each of `free` in turn. */
async function watching(free: number[], written: number) {
  const exited = Promise.withResolvers();
  const told = [];
  disk.diskUse.mockResolvedValue(written * MB);
  disk.statfs.mockImplementation(async () => {
    if (free.length === 0) exited.resolve();
    return { bavail: free.shift(), blocks: 100 * 1024, bsize: MB };
  });
  await watchLimits({
    ...{ limits: {}, folders: ["session"], exited: exited.promise },
    gauge: { heldBy: {}, hits: () => ({}), staysBelow: () => true },
    tell: ({ code }) => told.push(code),
    stop: () => told.push("stopped"),
  });
  return told;
}

test.each([
  ["fills the disk", [5000, 900], 4100, ["disk-full", "stopped"]],
  ["writes much to a disk with room", [50_000, 2000], 48_000, []],
  ["writes little while something else fills the disk", [5000, 900], 10, []],
])("with no limit set, a session that %s", async (_what, free, written, told) => {
  expect(await watching(free, written)).toEqual(told);
});
