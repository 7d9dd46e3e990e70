import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import type { Developer } from "../test/support/developer.ts";
import { commitOn } from "../test/support/github-user.ts";
import { outputOf } from "../test/support/processes.ts";
import { daemonsOf, inSession, sessionStates } from "../test/support/sessions.ts";
import { report, written } from "./support/figures.ts";
import { projectOnGitHub, REPOSITORY } from "./support/github.ts";
import { nameOf, residentMegabytes, withDescendants } from "./support/usage.ts";

const SESSIONS = 2000;
/** Counted among them. By their end the daemon has loaded and compiled what it needs, so growth is measured from there. */
const WARM_UP = SESSIONS / 10;
const AT_ONCE = 8;

const API = `curl -sS -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $GH_TOKEN" https://api.github.com`;

async function startWaiting(user: Developer, name: string, script: string) {
  const running = user.start(["purser", "run", "--name", name, "--", "bash", "-c", script], { cwd: "project" });
  await running.waitFor("started\n");
  return running;
}

const expecting = (script: string, result: object) => async (user: Developer) =>
  expect(await inSession(user, script)).toMatchObject(result);

/** The ways in which a session goes, with how many of every twenty go so. */
const LIVES: [number, (user: Developer, name: string) => Promise<unknown>][] = [
  [7, expecting("echo done", { code: 0, stdout: "done\n" })],
  [2, expecting("sleep 900 & exit 3", { code: 3 })],
  [4, expecting(`${API}/repos/${REPOSITORY}`, { stdout: "200" })],
  [1, expecting(`${API}/repos/other/thing -X DELETE; curl -s https://example.com`, { stdout: "403" })],
  [1, expecting("purser run -- echo child", { code: 0, stdout: "child\n" })],
  [1, async (user) => expect((await user.purser(["run", "--", "no-such-program"], { cwd: "project" })).code).toBe(127)],
  [1, async (user, name) => (await startWaiting(user, name, "echo started; sleep 900")).stop("SIGKILL")],
  [1, async (user, name) => (await startWaiting(user, name, "echo started; yes >&2")).stop("SIGINT")],
  [
    1,
    async (user, name) => {
      await outputOf(user.purser(["run", "--detach", "--name", name, "--", "sleep", "900"], { cwd: "project" }));
      await outputOf(user.purser(["rm", "--force", name]));
    },
  ],
  [
    1,
    async (user, name) => {
      await outputOf(inSession(user, `${commitOn(name)} && git push -q origin ${name}`, { flags: ["--name", name] }));
      await outputOf(user.purser(["rm", name]));
    },
  ],
];

/** Has the next daemon, on a signal, collect its garbage and say what is left. */
function heapGauge(user: Developer): (pid: number) => Promise<number> {
  const answer = user.path("heap");
  const preload = `if (process.argv[1]?.endsWith("daemon.js")) process.on("SIGUSR2", () => {
    require("node:v8").setFlagsFromString("--expose-gc");
    const collect = require("node:vm").runInNewContext("gc");
    collect();
    setTimeout(() => {
      collect();
      const { heapUsed, external } = process.memoryUsage();
      require("node:fs").writeFileSync(${JSON.stringify(answer)}, String(heapUsed + external));
    }, 100);
  });`;
  user.env.NODE_OPTIONS = `--require ${user.write("gauge.cjs", preload)}`;
  return async (pid) => {
    rmSync(answer, { force: true });
    process.kill(pid, "SIGUSR2");
    await expect.poll(() => existsSync(answer) && user.read(answer)).toBeTruthy();
    return Number(user.read(answer)) / 1024 ** 2;
  };
}

test(`${written(SESSIONS, "sessions")}, among them some that fail, are killed, push or are refused`, async () => {
  const { user } = await projectOnGitHub();
  await outputOf(user.purser(["daemon", "stop"]));
  const heapOf = heapGauge(user);
  await sessionStates(user);
  const [daemon] = daemonsOf(user);

  const lives = LIVES.flatMap(([share, live]) => Array(share).fill(live));
  let begun = 0;
  async function holdingsAfter(count: number) {
    const oneAfterAnother = async () => {
      while (begun < count) await lives[(begun++ * 7) % lives.length](user, `soak-${begun}`);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, oneAfterAnother));
    await expect.poll(() => sessionStates(user)).toEqual({});
    // At rest, it has three empty sandboxes waiting.
    await expect.poll(() => withDescendants(daemon).slice(1).map(nameOf)).toEqual(["bwrap", "bwrap", "bwrap"]);
    const heap = await heapOf(daemon);
    return {
      heap,
      resident: residentMegabytes(daemon),
      processes: readdirSync("/proc").filter(Number).length,
      threads: readdirSync(`/proc/${daemon}/task`).length,
      mounts: readFileSync(`/proc/${daemon}/mountinfo`, "utf8").split("\n").length,
      descriptors: readdirSync(`/proc/${daemon}/fd`).length,
      files: [user.purserHome, user.path("project")]
        .flatMap((folder) => readdirSync(folder, { recursive: true }))
        // Each push adds a pack to a cache, which has a bound of its own.
        .filter((file) => !file.startsWith("inspection/caches/")).length,
      "temporary files": readdirSync("/tmp").length,
    };
  }

  const before = await holdingsAfter(WARM_UP);
  const halfway = await holdingsAfter(SESSIONS / 2);
  const after = await holdingsAfter(SESSIONS);
  const growth = (what: string, name: string, unit: string, limit: number) => {
    const course = [before, halfway, after].map((holdings) => written(holdings[what], unit)).join(", then ");
    report(`${name} gained after the first ${WARM_UP}`, unit, after[what] - before[what], limit, course);
  };
  for (const what of ["processes", "threads", "mounts", "files", "temporary files"]) growth(what, what, "", 0);
  // Each of those that ran at once may have left a warm connection to each of the forge's two hosts.
  growth("descriptors", "descriptors", "", 2 * AT_ONCE);
  growth("heap", "heap and buffers", "MB", 8);
  growth("resident", "resident memory", "MB", 40);
  expect(daemonsOf(user)).toEqual([daemon]);
  expect(readFileSync(`${user.purserHome}/daemon.log`, "utf8")).not.toContain('"level":50');
});
