import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { expect, test } from "vitest";
import { CONFINEMENT } from "../../src/sandbox/system-mounts.ts";
import { type Developer, developer } from "../support/developer.ts";
import { stagedPaths } from "../support/namespace/layout.ts";
import { outputOf } from "../support/processes.ts";
import { daemonsOf, inSession, processesRunning, sessionFolders, sessionStates } from "../support/sessions.ts";

async function withProject() {
  const user = developer();
  await user.repository();
  return user;
}

function daemonOf(user: Developer) {
  const [pid, ...others] = daemonsOf(user);
  if (pid === undefined || others.length > 0) throw new Error("There should be exactly one daemon.");
  return pid;
}

async function startWorking(user: Developer, name: string, script: string) {
  const command = ["purser", "run", "--name", name, "--", "sh", "-c", `${script}; echo working; exec sleep 7100`];
  const running = user.start(command, { cwd: "project" });
  await running.waitFor("working\n");
  return running;
}

/** The same package under another build's id. Returns its `purser`. */
function installUpgrade(user: Developer) {
  cpSync(stagedPaths().package, user.path("upgrade"), { recursive: true });
  user.write("upgrade/dist/build-id", "upgraded");
  return user.path("upgrade/bin/purser.cjs");
}

test("a session that changed nothing leaves no record, folder, process or descriptor", async () => {
  const user = await withProject();
  await inSession(user, "true");
  const pid = daemonOf(user);
  const holdings = () => ({
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    children: readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").length,
  });
  // The daemon keeps three empty sandboxes ready, and is at rest once each of them is waiting.
  const waiting = () =>
    readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")
      .trim()
      .split(" ")
      .map((child) => readFileSync(`/proc/${child}/comm`, "utf8").trim());
  await expect.poll(waiting).toEqual(["bwrap", "bwrap", "bwrap"]);
  const before = holdings();

  await inSession(user, "git status; purser status; sleep 7101 &");
  await inSession(user, "exit 1");
  await user.purser(["run", "--", "no-such-program"], { cwd: "project" });
  await user.purser(["run", "--detach", "--name", "idle", "--", "sleep", "7101"], { cwd: "project" });
  await user.purser(["rm", "--force", "idle"]);
  await (await startWorking(user, "killed", "true")).stop("SIGKILL");
  await user.purser(["doctor"]);

  await expect.poll(() => sessionStates(user)).toEqual({});
  await expect.poll(waiting).toEqual(["bwrap", "bwrap", "bwrap"]);
  await expect.poll(() => holdings().descriptors).toBeLessThanOrEqual(before.descriptors);
  expect([sessionFolders(user), processesRunning("sleep 7100"), processesRunning("sleep 7101")]).toEqual([[], [], []]);
});

test("promise 8: a killed daemon takes its sandboxes with it, says so, and loses no work", async () => {
  const user = await withProject();
  const running = await startWorking(user, "cut", "echo a > a; git add a; git commit -qm 'Add a'; echo b > b");
  // By then one spare sandbox is waiting, and the next is being made.
  const children = () => readFileSync(`/proc/${daemonOf(user)}/task/${daemonOf(user)}/children`, "utf8");
  await expect.poll(() => children().trim().split(" ").length).toBeGreaterThan(2);
  process.kill(daemonOf(user), "SIGKILL");
  expect(await running.done).toMatchObject({ code: 125, stderr: expect.stringContaining("purser diff cut") });
  await expect.poll(() => processesRunning("sleep 7100")).toEqual([]);
  await expect.poll(() => processesRunning(/bwrap|namespace-helper/)).toEqual([]);

  expect(await sessionStates(user)).toEqual({ cut: "interrupted" });
  expect((await user.purser(["logs", "cut"])).stdout).toBe("working\n");
  expect((await user.purser(["rm", "cut"])).code).toBe(1);
  await outputOf(user.purser(["apply", "cut"]));
  expect([await user.git(["log", "-1", "--format=%s"], { cwd: "project" }), user.read("project/b")]).toEqual([
    "Add a",
    "b\n",
  ]);
});

test("a sandbox that a killed daemon had half started is ended by the next, and one that runs is not", async () => {
  const [user, other] = [await withProject(), await withProject()];
  await Promise.all([startWorking(user, "cut", "true"), startWorking(other, "spared", "true")]);
  // Nobody reads what it has to tell, so it stays where it would be killed: after its child's start, before its go-ahead.
  const blocked = `mkfifo info; exec 4<>info; head -c 65536 /dev/zero >&4; exec bwrap "$@" --info-fd 4 never-run`;
  const bubblewrap = user.start(["sh", "-c", blocked, "sh", ...CONFINEMENT]);
  await expect.poll(() => processesRunning(/^bwrap .* never-run$/)).toHaveLength(2);
  bubblewrap.child.kill("SIGKILL");
  await expect.poll(() => processesRunning(/^bwrap .* never-run$/)).toHaveLength(1);

  process.kill(daemonOf(user), "SIGKILL");
  await expect.poll(() => daemonsOf(user)).toEqual([]);
  await sessionStates(user);
  await expect.poll(() => processesRunning(/never-run$/)).toEqual([]);
  expect(await sessionStates(other)).toEqual({ spared: "running" });
});

test("promise 8: a killed command ends its part of the pipeline, and loses no work", async () => {
  const user = await withProject();
  await (await startWorking(user, "orphan", "echo kept > new")).stop("SIGKILL");
  await expect.poll(() => sessionStates(user)).toEqual({ orphan: "ended" });
  expect(processesRunning("sleep 7100")).toEqual([]);
  expect((await user.purser(["diff", "orphan"])).stdout).toContain("+kept");
});

test("Ctrl-C while a session is starting does not leave it running", async () => {
  const user = await withProject();
  await user.purser(["sessions"]);
  const pid = daemonOf(user);
  process.kill(pid, "SIGSTOP");
  const running = user.start(["purser", "run", "--", "sleep", "7102"], { cwd: "project" });
  const connections = () => readFileSync("/proc/net/unix", "utf8").split(`${user.purserHome}/daemon.sock`).length - 2;
  await expect.poll(connections).toBeGreaterThan(0);
  running.child.kill("SIGINT");
  await running.waitFor("stopping");
  process.kill(pid, "SIGCONT");
  expect(await running.done).toMatchObject({ code: 125, stderr: expect.stringContaining("Cancelled") });
  expect([await sessionStates(user), processesRunning("sleep 7102")]).toEqual([{}, []]);
});

test("daemon stop waits for sessions unless forced, and keeps their work", async () => {
  const user = await withProject();
  const running = await startWorking(user, "busy", "echo kept > new");
  expect(await user.purser(["daemon", "stop"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  await outputOf(user.purser(["daemon", "stop", "--force"]));
  expect(await running.done).toMatchObject({ code: 143, stderr: expect.stringContaining("busy changed:") });
  expect(daemonsOf(user)).toEqual([]);
  expect((await user.purser(["daemon", "stop"])).stdout).toContain("not running");
  expect((await user.purser(["diff", "busy"])).stdout).toContain("+kept");
});

test("many commands at once start one daemon, and at once replace it after an upgrade", async () => {
  const user = await withProject();
  const numbers = ["1", "2", "3", "4", "5", "6", "7", "8"];
  const together = (purser: string) =>
    Promise.all(numbers.map((number) => outputOf(user.run([purser, "run", "--", "echo", number], { cwd: "project" }))));
  expect(await together("purser")).toEqual(numbers);
  await expect.poll(() => daemonsOf(user)).toHaveLength(1);
  const old = daemonOf(user);

  expect(await together(installUpgrade(user))).toEqual(numbers);
  await expect.poll(() => daemonsOf(user)).toHaveLength(1);
  expect(daemonOf(user)).not.toBe(old);
});

test("an upgrade leaves the old daemon alone while a session needs it", async () => {
  const user = await withProject();
  const running = await startWorking(user, "old", "true");
  const [old, upgraded] = [daemonOf(user), installUpgrade(user)];
  expect(await outputOf(user.run([upgraded, "run", "--", "echo", "new"], { cwd: "project" }))).toBe("new");
  expect([daemonOf(user), running.child.exitCode]).toEqual([old, null]);
  await running.stop();
  await outputOf(user.run([upgraded, "sessions"]));
  expect(daemonOf(user)).not.toBe(old);
});

test("a daemon whose data was deleted does not take its successor's socket with it", async () => {
  const user = developer();
  await user.purser(["sessions"]);
  const old = daemonOf(user);
  rmSync(user.purserHome, { recursive: true });
  await outputOf(user.purser(["sessions"]));
  process.kill(old, "SIGTERM");
  await expect.poll(() => existsSync(`/proc/${old}`)).toBe(false);
  expect(existsSync(`${user.purserHome}/daemon.sock`)).toBe(true);
});

test("PURSER_HOME may be long, relative and have spaces, and is private", async () => {
  const user = await withProject();
  const folder = `${"a long folder/".repeat(15)}purser`;
  user.env.PURSER_HOME = user.path(folder);
  const { code, stdout } = await inSession(user, "purser run -- echo child", { env: { PURSER_HOME: `../${folder}` } });
  expect([code, stdout]).toEqual([0, "child\n"]);
  expect(statSync(user.path(folder)).mode & 0o777).toBe(0o700);
  expect((await user.purser(["daemon", "stop"])).stdout).toContain("has stopped");
});

test("compiled code is kept in PURSER_HOME, which is never made for that alone", async () => {
  const user = developer({ env: { NODE_COMPILE_CACHE: undefined } });
  await outputOf(user.purser(["--version"]));
  expect(existsSync(user.purserHome)).toBe(false);
  await outputOf(user.sh("purser daemon start && purser daemon stop"));
  expect(readdirSync(`${user.purserHome}/compile-cache`)).not.toEqual([]);
});

test("the daemon's compiled code is used again, and made anew once it is damaged", async () => {
  const user = developer({ env: { NODE_COMPILE_CACHE: undefined } });
  mkdirSync(user.purserHome);
  const restart = () => outputOf(user.sh("purser daemon start && purser sessions && purser daemon stop"));
  await restart();
  const [cache] = globSync(`${user.purserHome}/compile-cache/**/*.warm`);
  const { ino } = statSync(cache);
  await restart();
  expect(statSync(cache).ino).toBe(ino);

  const damaged = readFileSync(cache).fill(0xff, 1000, 1_000_000);
  writeFileSync(cache, damaged);
  await restart();
  expect(readFileSync(cache).equals(damaged)).toBe(false);
});

test("without PURSER_HOME, data follows the XDG folders and is not in a session", async () => {
  const user = await withProject();
  user.env.PURSER_HOME = undefined;
  expect(await inSession(user, "ls ~/.local/share/purser")).toMatchObject({ code: 2, stdout: "" });
  expect([".local/share/purser/purser.db", ".local/state/purser/daemon.log"].map(user.path).map(existsSync)).toEqual([
    true,
    true,
  ]);
});

test("a PURSER_HOME that cannot be used is named, and left as it is", async () => {
  const user = developer();
  mkdirSync(user.path("shared"));
  chmodSync(user.path("shared"), 0o1777);
  for (const path of [user.path("shared"), user.write("file", ""), "/usr/purser"]) {
    const { code, stderr } = await user.purser(["sessions"], { env: { PURSER_HOME: path } });
    expect([code, stderr]).toEqual([1, expect.stringContaining(path)]);
    expect(stderr).toContain("PURSER_HOME");
  }
  expect(statSync(user.path("shared")).mode & 0o7777).toBe(0o1777);
});
