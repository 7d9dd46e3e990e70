import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tendSpareRoom } from "./spare-room.ts";

test("room that looks free but cannot be had, as under a quota, keeps no daemon from starting", async () => {
  const folder = mkdtempSync(join(tmpdir(), "purser-room-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync("/dev/full", join(folder, "spare-room"));
  await tendSpareRoom(folder);
  expect(readdirSync(folder)).toEqual([]);
});
