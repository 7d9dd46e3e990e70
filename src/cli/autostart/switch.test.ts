import { mkdirSync, mkdtempSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { entryFor } from "./entry.ts";
import { stateOf, switchOff, switchOn } from "./switch.ts";

function newEntry() {
  const home = mkdtempSync(join(tmpdir(), "purser-autostart-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const entry = entryFor("linux", {}, home);
  mkdirSync(dirname(entry.file), { recursive: true });
  return entry;
}

test.each([
  ["is masked", "/dev/null"],
  ["is a link to nothing", "gone.service"],
])("a unit that %s is off, and is left alone", (_how, target) => {
  const entry = newEntry();
  symlinkSync(target, entry.file);
  expect(stateOf(entry)).toBe("off");
  expect(() => switchOn(entry, {})).toThrow("was not written by purser autostart");
  expect(() => switchOff(entry)).toThrow("was not written by purser autostart");
  expect(readlinkSync(entry.file)).toBe(target);
});

test("a folder that cannot be written in is explained", () => {
  const entry = newEntry();
  writeFileSync(dirname(entry.link ?? ""), "");
  expect(() => switchOn(entry, {})).toThrow(`Purser cannot use ${entry.file}`);
});
