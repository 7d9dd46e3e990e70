import { existsSync, readdirSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import type { startGitHub } from "../fakes/github/serve.ts";
import type { Developer } from "../support/developer.ts";
import { auditOf, withToken } from "../support/github-user.ts";
import { peer } from "../support/peers.ts";
import { outputOf } from "../support/processes.ts";
import { inSession, sessionStates } from "../support/sessions.ts";
import { AT_ONCE, BRANCHES, stackOn } from "../support/stacking.ts";
import { openTerminal } from "../support/terminal.ts";
import { startGitHubSite } from "../support/worlds/github.ts";

describe("on the test GitHub", () => {
  let github: Awaited<ReturnType<typeof startGitHub>>;
  let user: Developer;
  let site: object;

  beforeAll(async () => {
    site = await startGitHubSite();
    github = site.github;
    user = await withToken(github);
  });

  const states = (pulls) => pulls.map(({ state }) => state);
  const moveMain = (path, files = { "other.txt": "other\n" }) => github.commit(path, { files });
  const mergeCalls = (path) =>
    github.requests.filter(({ method, url }) => method === "PUT" && url.includes(`${path}/`));

  async function newStack() {
    const stack = await stackOn(user, site);
    github.addCollaborator(stack.path, "colleague");
    return { ...stack, pulls: stack.numbers.map((number) => github.issue(stack.path, number)) };
  }

  test("shows the line through a change, without a fork's namesake, and where it branches", async () => {
    const { json, stack, path, pulls } = await newStack();
    const fork = github.fork(path, "colleague");
    github.commit(fork, { branch: "one", files: { "fork.txt": "fork\n" } });
    github.addPullRequest(path, { head: "colleague:one", title: "Namesake", author: "colleague" });
    github.commit(path, { branch: "two", files: { "late.txt": "late\n" } });
    expect((await json("2")).layers).toMatchObject([
      { number: 1, inTurn: "ready", needsRestack: false, verdict: { verdict: "ready" } },
      { number: 2, inTurn: "ready", needsRestack: false, verdict: { verdict: "blocked" } },
      { number: 3, inTurn: "blocked", needsRestack: true },
    ]);
    expect((await json("4")).layers).toMatchObject([{ number: 4 }]);

    github.commit(path, { branch: "side", from: "one", files: { "side.txt": "side\n" } });
    github.addPullRequest(path, { head: "side", base: "one", title: "Side" });
    expect((await stack("1")).stdout).toContain("It branches above #1, into #2, #5.");
    github.retarget(pulls[0], "three");
    expect(await json("2")).toMatchObject({ code: 1, error: { code: "stack-cycle" } });
    expect((await stack("2", "--method", "squash")).code).toBe(64);
  });

  test("promises 4 and 7: a restack is audited, asks first, and runs no hook, filter or driver", async () => {
    const { json, sh, tips, path, cwd } = await newStack();
    const ran = user.path(`${cwd}.ran`);
    const program = `#!/bin/sh\ntouch ${ran}\ncat\n`;
    moveMain(path, { ".gitattributes": "* filter=spy merge=spy\n", "purser.toml": 'branch = "main"\n' });
    for (const hook of ["pre-push", "pre-rebase", "post-checkout", "post-rewrite", "reference-transaction"])
      user.write(`${cwd}/.git/hooks/${hook}`, program, 0o755);
    const spy = user.write(`${cwd}.spy`, program, 0o755);
    await sh(`for key in filter.spy.smudge filter.spy.clean merge.spy.driver; do git config $key ${spy}; done`);
    const before = await tips();

    expect(await json("restack", "1", "--dry-run")).toMatchObject({ code: 0, outcome: "planned", moves: [{}, {}, {}] });
    expect(await sh("git for-each-ref refs/purser")).toBe("");
    expect(await json("restack", "1")).toMatchObject({ code: 1, error: { code: "not-confirmed" } });
    await sh("git config remote.twin.url $(git config remote.origin.url)");
    expect(await json("restack", "1", "--yes")).toMatchObject({ code: 1, error: { code: "push-remote" } });
    expect(await tips()).toEqual(before);

    await sh("git config remote.pushDefault twin");
    const { moves } = await json("restack", "1", "--yes");
    expect(moves).toMatchObject(BRANCHES.map((branch) => ({ branch, remote: "twin", local: { state: "moved" } })));
    expect(await sh("git rev-parse twin/three three")).toBe(`${github.tip(path, "three")}\n${moves[2].to}`);
    expect(existsSync(ran)).toBe(false);
    const pushes = (await auditOf(user)).filter(({ action, target }) => action === "push" && target.includes(path));
    expect(pushes.map(({ decision }) => decision)).toEqual(["allow", "allow", "allow"]);
    expect(await sessionStates(user)).toEqual({});
    expect(readdirSync(user.path(`${cwd}/.git/purser`))).toEqual(["rr-cache"]);
  });

  test("a conflict pushes nothing, and its resolution is used again after the base moves on", async () => {
    const { json, sh, tips, log, path } = await newStack();
    await sh("git checkout -q three; git commit -q --amend -m '#3 Add three'; publish three; git checkout -q main");
    moveMain(path, { "three.txt": "theirs\n" });
    const before = await tips();
    const { error } = await json("restack", "3", "--yes");
    expect(error).toMatchObject({ code: "restack-conflict", message: expect.stringContaining("three.txt") });
    expect((await json("restack", "3", "--yes")).error.message).toContain("not finished");
    expect(await tips()).toEqual(before);
    expect(await sh(`${error.fix.split("\n")[1]}; cat story.txt`)).toBe("two");

    await sh(
      `export GIT_EDITOR=true\n${error.fix.split("\n").slice(1, 4).join("\n").replace(/#.*/, "echo both > three.txt")}`,
    );
    moveMain(path);
    expect(await json("restack", "3", "--yes")).toMatchObject({ code: 0, outcome: "restacked" });
    expect(github.readFile(path, "three.txt", "three")).toBe("both\n");
    expect(await log("two", "three")).toEqual(["#3 Add three"]);
  });

  test("drops the old copy of a commit that was amended below, and keeps one that was moved up", async () => {
    const { json, sh, log } = await newStack();
    await sh(
      `git checkout -q one~; echo note > note.txt; git add .; git commit -q --amend --no-edit; publish HEAD:one`,
    );
    const { moves } = await json("restack", "2", "--yes");
    expect(moves[0].dropped).toMatchObject([{ subject: "Draft the story" }]);
    expect(await log("one", "two")).toEqual(["Finish the story", "Retell the story"]);
  });

  test("someone else's layer is pushed only with an approval, and a merge commit's own edits are never lost", async () => {
    const { json, sh, tips, path, pulls } = await newStack();
    pulls[2].author = github.account("colleague");
    moveMain(path);
    expect(await json("restack", "1", "--yes")).toMatchObject({
      code: 0,
      moves: [{ own: true }, { own: true }, { own: false }],
    });
    const approvals = (await auditOf(user)).filter(
      (entry) => entry.action === "approve" && entry.target.includes(path),
    );
    expect(approvals).toHaveLength(1);

    moveMain(path, { "second.txt": "second\n" });
    await sh(
      `fetch; git checkout -q one; git merge -q --no-commit origin/main 2>&1; save extra.txt extra Merge; publish one`,
    );
    moveMain(path, { "third.txt": "third\n" });
    const before = await tips();
    expect(await json("restack", "1", "--yes")).toMatchObject({ code: 1, error: { code: "restack-by-hand" } });
    expect(await tips()).toEqual(before);
  });

  test("where the base demands being up to date, a restacked layer's checks are waited for", async () => {
    const { path, pulls, cwd } = await newStack();
    github.protectBranch(path, "main", { required_status_checks: { strict: true, contexts: ["build"] } });
    for (const branch of BRANCHES) github.addCheckRun(path, branch, { name: "build", conclusion: "success" });
    const merging = user.start(["purser", "stack", "merge", "2", "--method", "merge", ...AT_ONCE], { cwd });
    await merging.waitFor(/restacked #2, #3[\s\S]*build/);
    expect(states(pulls)).toEqual(["MERGED", "OPEN", "OPEN"]);
    github.addCheckRun(path, "two", { name: "build", conclusion: "success" });
    expect(await merging.done).toMatchObject({ code: 0 });
    expect(states(pulls)).toEqual(["MERGED", "MERGED", "OPEN"]);
  });

  test("a push during a restack fails the lease, and no branch moves", async () => {
    const { json, path } = await newStack();
    moveMain(path);
    const before = github.tip(path, "one");
    const held = github.hold(`${path}.git/info/refs?service=git-receive-pack`);
    const restacking = json("restack", "1", "--yes");
    await held.arrived;
    const pushed = github.commit(path, { branch: "three", files: { "late.txt": "late\n" }, author: "colleague" });
    held.release();
    expect(await restacking).toMatchObject({ code: 1, error: { code: "branch-moved" } });
    expect([github.tip(path, "one"), github.tip(path, "three")]).toEqual([before, pushed]);
  });

  test.each(["merge", "squash"])(
    "promise 5: a layer pushed to during a %s stops it, and a rerun goes on",
    async (method) => {
      const { json, stack, sh, path, pulls } = await newStack();
      const held = github.hold(`${path}/pulls/1/merge-async`);
      const merging = stack("merge", "3", "--method", method, ...AT_ONCE);
      await held.arrived;
      github.commit(path, { branch: "two", files: { "late.txt": "late\n" }, author: "colleague" });
      held.release();
      const stopped = await merging;
      expect(stopped).toMatchObject({ code: 1, stdout: expect.stringContaining("#1 landed, and #2, #3 did not.") });
      expect(stopped.stdout).toContain("its head moved");
      expect(states(pulls)).toEqual(["MERGED", "OPEN", "OPEN"]);

      if (method === "merge") await outputOf(stack("restack", "3", "--yes"));
      expect(await json("merge", "3", "--method", method, ...AT_ONCE)).toMatchObject({ code: 0, outcome: "merged" });
      expect(await sh("fetch; git show origin/main:story.txt origin/main:late.txt")).toBe("two\nlate");
    },
  );

  test("merges the ready layers below a failing one, and writes nothing on a dry run or without a yes", async () => {
    const { json, path, pulls } = await newStack();
    github.addCheckRun(path, "three", { name: "build", conclusion: "failure" });
    const { plan } = await json("merge", "2", "--method", "merge", "--dry-run");
    expect(plan.effects).toMatchObject(
      ["one", "two"].map((head) => ({ base: "main", heads: [github.tip(path, head)] })),
    );
    expect(await json("merge", "2")).toMatchObject({ code: 1, error: { code: "needs-approval" } });
    expect(mergeCalls(path)).toEqual([]);
    const result = await json("merge", "3", "--method", "merge", ...AT_ONCE);
    expect(result).toMatchObject({
      code: 1,
      outcome: "stopped",
      unmerged: [3],
      stop: { verdict: { verdict: "blocked" } },
    });
    expect(states(pulls)).toEqual(["MERGED", "MERGED", "OPEN"]);
  });

  test("a native stack merges whole or not at all, by pinned background merges that are seen to end", async () => {
    const { json, path, pulls, cwd } = await newStack();
    github.addStack(path, pulls);
    github.addCheckRun(path, "three", { name: "build", conclusion: "success" });
    const check = github.addCheckRun(path, "two", { name: "build", conclusion: "failure" });
    expect(await json("merge", "3", ...AT_ONCE)).toMatchObject({
      code: 1,
      merged: [],
      stop: { problem: { code: "run-not-ready" } },
    });
    expect(mergeCalls(path)).toEqual([]);

    github.updateCheckRun(check, { conclusion: "success" });
    github.holdMerges(path);
    const merging = user.start(["purser", "stack", "merge", "3", "--method", "merge", ...AT_ONCE], { cwd });
    const polled = () => github.requests.some(({ url }) => url.includes(`${path}/pulls/1/merge-async/`));
    await expect.poll(() => polled() || merging.output, { timeout: 40_000 }).toBe(true);
    expect(merging.output.stdout + merging.output.stderr).not.toMatch(/merged/i);
    github.releaseMerges(path);
    expect(await merging.done).toMatchObject({ code: 0 });
    expect(states(pulls)).toEqual(["MERGED", "MERGED", "MERGED"]);
    expect(mergeCalls(path).map(({ url, body }) => [url.split("/pulls/")[1], body.sha])).toEqual(
      pulls.map(({ number, headSha }) => [`${number}/merge-async`, headSha]),
    );
  });

  test("a merge queue gets one layer at a time, and one that it drops is not reported as merged", async () => {
    const { json, path, pulls, log } = await newStack();
    github.requireMergeQueue(path, { method: "squash" });
    const queued = () => github.repository(path).queue.map(({ pullRequest }) => pullRequest.number);
    const merging = json("merge", "3", ...AT_ONCE);
    await expect.poll(queued, { timeout: 40_000 }).toEqual([1]);
    github.advanceQueue(path);
    await expect.poll(queued, { timeout: 40_000 }).toEqual([2]);
    github.failQueue(path);
    expect(await merging).toMatchObject({
      code: 1,
      unmerged: [2, 3],
      stop: { merge: { problem: { code: "left-queue" } } },
    });
    expect(states(pulls)).toEqual(["MERGED", "OPEN", "OPEN"]);
    expect(await log("main", "two")).toEqual(["Retell the story"]);
  });

  test("in a session, a restack and a merge stay within the grant and wait for the user", async () => {
    const { path, pulls, cwd } = await newStack();
    moveMain(path);
    const before = github.tip(path, "one");
    const readOnly = await inSession(user, "purser stack restack 3; purser stack merge 3 --yes", {
      cwd,
      flags: ["--mode", "review"],
    });
    expect(readOnly.stderr).toMatch(/may not push[\s\S]*may not merge/);
    expect(github.tip(path, "one")).toBe(before);

    // A session cannot pass --settle, and each retarget would start the settling time again.
    user.write(`${user.purserHome}/config.toml`, "settle_seconds = 0\n");
    const twice = (command) => `${command} 2>/tmp/said && exit 9
      id=$(grep -o 'approvals wait [0-9a-f]*' /tmp/said | cut -d' ' -f3); echo "asked $id;"; purser approvals wait $id && ${command}`;
    const script = `${twice("purser stack restack 3 --yes")} || exit; read -r; ${twice("purser stack merge 3 --method merge --yes")}`;
    const session = user.start(["purser", "run", "--", "bash", "-c", script], { cwd });
    const approve = async (nth) => {
      const asked = () => [...session.output.stdout.matchAll(/asked (\w+);/g)][nth]?.[1];
      await expect.poll(asked, { timeout: 40_000 }).toBeDefined();
      expect(states(pulls)).toEqual(["OPEN", "OPEN", "OPEN"]);
      await outputOf(user.purser(["approve", asked(), "--yes"]));
    };
    await approve(0);
    await session.waitFor("Restacked:");
    session.child.stdin.write("\n");
    await approve(1);
    const result = await session.done;
    expect(result, result.stderr).toMatchObject({ code: 0 });
    expect(states(pulls)).toEqual(["MERGED", "MERGED", "MERGED"]);
  });

  test.skipIf(!peer("tmux"))("on a terminal, a restacked head is asked about again, and no is no", async () => {
    const { cwd, path, pulls } = await newStack();
    const terminal = await openTerminal(user, { cwd, rows: 150 });
    await terminal.enter("purser stack 2; purser stack merge 3 --method squash --settle 0");
    await terminal.waitFor("Approve this?");
    await terminal.type("y");
    await terminal.waitFor(/restacked #2, #3[\s\S]*Approve this\?/);
    expect(await terminal.screen()).toContain(github.tip(path, "two"));
    await terminal.type("n");
    await terminal.waitFor("#1 landed, and #2, #3 did not.");
    expect(states(pulls)).toEqual(["MERGED", "OPEN", "OPEN"]);
  });
});
