import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { cutOff } from "../../hosts/problems.ts";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { daemonLog } from "../operating/log.ts";
import { errorReplyFor } from "./app.ts";

function logging() {
  const folder = mkdtempSync(join(tmpdir(), "purser-log-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const logFile = join(folder, "daemon.log");
  return { log: daemonLog(logFile), paths: { logFile }, logged: () => readFileSync(logFile, "utf8") };
}

test.each([
  ["the person at the machine", LOCAL_PERSON, true],
  ["a member", { ...LOCAL_PERSON, member: {} }, false],
  ["a session", { kind: "session" }, false],
  ["a caller who is not known yet", undefined, false],
])("a bug is logged with its stack, and whether %s is told of it", (_who, principal, isTold) => {
  const services = logging();
  const told = JSON.stringify(errorReplyFor(principal, new Error("EACCES: /srv/purser/store"), services));
  expect([told.includes("/srv/purser"), told.includes(services.paths.logFile)]).toEqual([isTold, isTold]);
  expect(services.logged()).toMatch(/\/srv\/purser.* at /);
});

test("a lost link is logged in its own words, with no stack", () => {
  const { log, logged } = logging();
  log.error({ err: cutOff("The node was stopped.") }, "metering failed");
  expect(JSON.parse(logged()).err).toBe("The node was stopped.");
});
