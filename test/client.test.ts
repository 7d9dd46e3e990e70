import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { bundle } from "../scripts/bundle.ts";

// What works without a sandbox. CI runs this file on macOS and Windows too, so it uses no other test's support.

const checkout = join(import.meta.dirname, "..");
const home = realpathSync(mkdtempSync(join(tmpdir(), "purser-")));
const cwd = join(home, "project");
const { PATH, SYSTEMROOT, TEMP } = process.env;
const env = { PATH, SYSTEMROOT, TEMP, HOME: home, USERPROFILE: home, APPDATA: home, PURSER_HOME: join(home, "p") };

function purser(args: string[], input?: string) {
  return spawnSync(process.execPath, [join(home, "bin/purser.cjs"), ...args], { cwd, env, input, encoding: "utf8" });
}
const json = (...args: string[]) => JSON.parse(purser([...args, "--json"]).stdout);
const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=developer", "-c", "user.email=developer@example.com", ...args], { cwd, env });

beforeAll(async () => {
  for (const part of ["bin", "package.json"]) cpSync(join(checkout, part), join(home, part), { recursive: true });
  await bundle(checkout, join(home, "dist"));
  mkdirSync(cwd);
});

afterAll(() => {
  purser(["daemon", "stop", "--force"]);
  rmSync(home, { recursive: true, maxRetries: 5 });
});

test("it starts, and routes a request", () => {
  expect(purser(["--version"]).stdout.trim()).toBe(manifest.version);
  expect(json("do", "merge #12 when green", "--plan")).toMatchObject({ workflow: "merge", mayMerge: true });
});

test("it plans a review of local work", () => {
  git("init", "--quiet", "--initial-branch=main");
  git("commit", "--quiet", "--allow-empty", "--message=Start");
  writeFileSync(join(cwd, "query.js"), 'db.query("select * from users where id = " + request.params.id);\r\n');
  git("add", "query.js");
  const { probes } = json("review", "--plan", "--base", "main");
  expect(probes.flatMap(({ files }) => files)).toContain("query.js");
});

test("its daemon keeps a credential through a restart", () => {
  expect(purser(["login", "anthropic", "--with-token"], "sk-ant-0123456789abcdef0123456789\r\n").status).toBe(0);
  expect(json("daemon", "stop")).toEqual({ stopped: true });
  expect(JSON.stringify(json("status"))).toContain('"anthropic"');
});

test("autostart goes on and off", () => {
  expect(json("autostart", "on").state).toMatch(/^(on|unread)$/);
  expect(json("autostart", "off").state).toBe("off");
});
