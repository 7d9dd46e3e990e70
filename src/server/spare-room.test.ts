import { mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tendSpareRoom } from "./spare-room.ts";

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "purser-room-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test.each([
  ["the spare room itself", "spare-room"],
  ["anything beside it", "spare-room.trial"],
])("where room looks free but a quota leaves none for %s, none is set aside", async (_what, name) => {
  const folder = newFolder();
  symlinkSync("/dev/full", join(folder, name));
  await tendSpareRoom(folder);
  expect(readdirSync(folder)).toEqual([]);
});

test("what was set aside is given back once a quota is reached", async () => {
  const folder = newFolder();
  await tendSpareRoom(folder);
  expect(readdirSync(folder)).toEqual(["spare-room"]);
  symlinkSync("/dev/full", join(folder, "spare-room.trial"));
  await tendSpareRoom(folder);
  expect(readdirSync(folder)).toEqual([]);
});
