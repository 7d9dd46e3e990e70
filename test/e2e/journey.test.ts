import { dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { serveActor } from "../support/acting.ts";
import { doing } from "../support/doing.ts";
import { mergingOnGitHub, REPOSITORY } from "../support/merging.ts";
import { peer } from "../support/peers.ts";
import { finish } from "../support/reviewing.ts";
import { daemonsOf, sessionStates } from "../support/sessions.ts";
import { ACCOUNT, asks, commit, FAULT, FIX, RESEARCH, SHOP } from "../support/shop.ts";

const PATIENCE = { timeout: 150_000, interval: 100 };

test.skipIf(!peer("claude-acp"))(
  "Claude Code takes an issue through a failed check, a review and an approval to the merge, past a killed daemon",
  async () => {
    const actor = await serveActor();
    const world = await doing(await mergingOnGitHub(), { agent: true });
    const { github, user, tip, check, pull } = world;
    user.env.PATH = `${dirname(peer("claude-acp"))}:${user.env.PATH}`;
    github.commit(REPOSITORY, { branch: "main", files: SHOP });
    check("main", "success");
    const issue = github.addIssue(REPOSITORY, { ...FAULT, author: "colleague" }).number;
    const [branch, change, start] = [`purser/issue-${issue}`, issue + 1, tip("main")];

    const phases = [];
    actor.play = async (cue) => {
      const phase = ["researching", "implementing", "reviewing"].find((each) => asks(cue, `You are ${each}`));
      phases.push(phase ?? "fixing");
      if (phase === "researching") return cue.call("report_research", RESEARCH);
      if (phase === "reviewing") return finish(cue);
      if (phase === "implementing") return commit(cue, FIX).then(() => cue.call("report_change", ACCOUNT));
      expect(cue.prompt).toContain("build");
      await commit(cue, { "CHANGELOG.md": "Totals count the first price.\n" }, "Add the changelog entry");
      const added = (await cue.sh("git rev-parse HEAD")).trim();
      await cue.call("settle", { item: 1, outcome: "fixed", commit: added, text: "The changelog lacked an entry." });
    };

    // The forge opens the change, and the daemon dies before it hears so.
    const killed = [];
    github.intercept(
      ({ method, url }) => method === "POST" && url.endsWith("/pulls"),
      async (_request, proceed) => {
        await proceed();
        for (const pid of daemonsOf(user)) killed.push(process.kill(pid, "SIGKILL"));
      },
      { times: 1 },
    );

    const running = world.do(`fix issue ${issue} and merge it when green`, "--agent", "claude", "--model", "priced");
    const until = (condition) =>
      Promise.race([
        vi.waitUntil(condition, PATIENCE),
        running.then(({ stderr, stdout }) => expect.fail(stderr + stdout)),
      ]);
    await until(() => killed.length > 0);
    const first = tip(branch);
    check(branch, "failure");
    await until(() => tip(branch) !== first);
    check(branch, "success");

    await until(async () => (await world.pending()).length > 0);
    const head = tip(branch);
    expect([tip("main"), world.stateOf(issue)]).toEqual([start, "open"]);
    world.quiet();
    expect(JSON.stringify(await world.decide("approve"))).toContain(head);

    const { code, report, stderr } = await running;
    expect([code, actor.errors, killed], stderr).toEqual([0, [], [true]]);
    expect(phases).toEqual(["researching", "implementing", "reviewing", "fixing", "reviewing"]);
    expect([world.stateOf(change), world.stateOf(issue)]).toEqual(["merged", "closed"]);
    expect(pull(change).body).toContain(`Closes #${issue}`);
    expect(world.commentsOn(change)).toEqual([expect.stringContaining("purser-status")]);
    expect(world.writes().filter(({ url }) => url.endsWith("/pulls"))).toHaveLength(1);
    expect(report).toMatchObject({ workflow: "implement", merge: { outcome: "merged", head }, notDone: [] });
    expect(report.ran.filter(({ command }) => command === ACCOUNT.test.command)).toMatchObject([
      { exitCode: 1 },
      { exitCode: 0, commit: first },
    ]);
    expect(report.spending.tokens).toBeGreaterThan(0);
    expect(await sessionStates(user)).toEqual({});
  },
);
