import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { outputOf } from "../test/support/processes.ts";
import { daemonsOf, processesRunning } from "../test/support/sessions.ts";
import { report, written } from "./support/figures.ts";
import { projectOnGitHub, REPOSITORY } from "./support/github.ts";
import { proportionalMegabytes, residentMegabytes, sum, watchPeak, withDescendants } from "./support/usage.ts";

const SESSIONS = 50;
/** Time for the daemon to have its spare sandboxes ready again. */
const REST_MS = 2000;

test("idle sessions", async () => {
  const { user } = await projectOnGitHub();
  async function megabytesAfterStarting(count: number) {
    for (let started = 0; started < count; started++)
      await outputOf(user.purser(["run", "--detach", "--", "sleep", "900"], { cwd: "project" }));
    await setTimeout(REST_MS);
    return sum(withDescendants(daemonsOf(user)[0]).map(proportionalMegabytes));
  }
  const withOne = await megabytesAfterStarting(1);
  const withMore = await megabytesAfterStarting(SESSIONS);
  expect(processesRunning("sleep 900")).toHaveLength(1 + SESSIONS);
  report("the daemon, its spare sandboxes and one idle session", "MB", withOne);
  report(`each of ${SESSIONS} more idle sessions`, "MB", (withMore - withOne) / SESSIONS, 2);
});

test("a push and a clone of 1 GB", async () => {
  const { github, user, inside, served } = await projectOnGitHub();
  const session = await inside();
  const [daemon] = daemonsOf(user);
  // Random bytes neither compress nor resemble each other, so git is told not to try.
  await session.run(`git config core.compression 0 && git config core.bigFileThreshold 1m && git checkout -qb large &&
    head -c 1G /dev/urandom | split -b 8M - part- && git add . && git commit -qm 'Add a gigabyte' && rm part-*`);

  const atRest = residentMegabytes(daemon);
  async function measure(name: string, script: string, service: string) {
    const peak = watchPeak(daemon);
    const seconds = (await session.time(script)) / 1000;
    const { arrived, answered } = served.findLast(({ url }) => url.endsWith(`/${service}`));
    const took = `it took ${written(seconds, "s")}, ${written((answered - arrived) / 1000, "s")} of them with the forge`;
    report(`the daemon's growth over a 1 GB ${name}`, "MB", peak() - atRest, 100, took);
  }
  await measure("push", "git push -q origin large", "git-receive-pack");
  await measure("clone", `git clone -q --bare ${github.urls.web}/${REPOSITORY}.git copy`, "git-upload-pack");
  expect(await session.run("git -C copy rev-parse large")).toEqual([github.tip(REPOSITORY, "large")]);
});
