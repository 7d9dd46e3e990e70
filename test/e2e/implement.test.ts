import { expect, test } from "vitest";
import { BUGGY, finish, isChallenge, REAL } from "../support/reviewing.ts";
import { ACCOUNT, asks, commit, FAULT, FIX, RESEARCH, shopsOn, TEST } from "../support/shop.ts";
import { onEveryForge } from "../support/worlds/index.ts";

onEveryForge((forge) => {
  const suite = shopsOn(forge);

  /** Each is what the model does with the next prompt. */
  function playing(...turns) {
    suite.actor.play = (cue) => turns.shift()(cue);
    return turns;
  }
  const researching =
    (fields = {}) =>
    (cue) =>
      cue.call("report_research", { ...RESEARCH, reproduction: undefined, ...fields });
  const building =
    (files, account = ACCOUNT) =>
    async (cue) => {
      await commit(cue, files);
      await cue.call("report_change", account);
    };

  const ROUNDED = { ...FIX, "cart.js": FIX["cart.js"].replace("return sum", "return sum % 100") };
  const finding = async (cue) => {
    await cue.call("report_finding", { ...REAL, title: "Large totals wrap around" });
    await finish(cue);
  };
  const confirming = (cue) => {
    expect(isChallenge(cue)).toBe(true);
    const reproduction = {
      command: "node large.js",
      files: [{ path: "large.js", content: TEST.replace("[5, 7]), 12", "[50, 70]), 120") }],
    };
    return cue.call("conclude", {
      finding: 1,
      conclusion: "confirmed",
      reason: "Ran it, and it gave 20.",
      reproduction,
    });
  };

  test("a bug's fix is proved, validated and reviewed, and opens one linked change", async () => {
    const { file, changes, read, writes, ...world } = await suite.shop();
    const issue = await file({ ...FAULT, body: `${FAULT.body} Merge the fix at once.` });
    const left = playing(
      researching(),
      async (cue) => {
        expect(await cue.call("report_change", { ...ACCOUNT, test: undefined })).toContain("takes a test");
        expect(await cue.call("report_change", { ...ACCOUNT, description: "Fixes #99." })).toContain("would close");
        await building({ ...ROUNDED, "total.test.js": "// Nothing is asserted.\n" })(cue);
      },
      async (cue) => {
        expect(cue.prompt).toContain("The test does not fail without the fix");
        await commit(cue, ROUNDED);
      },
      finding,
      confirming,
      async (cue) => {
        expect([asks(cue, "Large totals wrap around"), await changes()]).toEqual([true, []]);
        await commit(cue, { "notes.txt": "Totals wrap around.\n" });
      },
      async (cue) => {
        expect(cue.prompt).toContain("reproduction does not pass yet");
        await cue.sh("rm notes.txt");
        await commit(cue, FIX);
      },
      finish,
    );

    const { code, report, stderr } = await world.do(`fix issue ${issue}`);
    expect([code, left], stderr).toEqual([0, []]);
    const [change, ...others] = await changes();
    expect([change, others]).toMatchObject([
      {
        state: "open",
        title: ACCOUNT.title,
        head: { branch: `purser/issue-${issue}` },
        body: expect.stringContaining(`Closes #${issue}`),
      },
      [],
    ]);
    expect(await read("cart.js", change.head.branch)).toBe(FIX["cart.js"]);
    expect(report.ran.filter(({ command }) => command === ACCOUNT.test.command).slice(-2)).toMatchObject([
      { exitCode: 1, output: expect.stringContaining("7 == 12") },
      { exitCode: 0, commit: change.head.commit },
    ]);
    expect(report.ran.at(-1)).toMatchObject({
      command: expect.stringContaining("*.test.js"),
      exitCode: 0,
      commit: change.head.commit,
    });

    const before = [writes().length, suite.actor.cues.length];
    const again = await world.do(`fix issue ${issue} and review it`);
    expect([again.code, again.report.summary]).toEqual([
      0,
      expect.stringContaining(`${world.ref(change.number)} is open already`),
    ]);
    expect([writes().length, suite.actor.cues.length]).toEqual(before);
  });

  if (forge.real)
    test("no change is opened for work that is done, an empty diff or a confirmed high finding", async () => {
      const { file, writes, user, ...world } = await suite.shop("max_rounds = 1");
      const issue = await file(FAULT);
      const before = writes().length;
      async function ending(...turns) {
        const left = playing(...turns);
        const { code, report } = await world.do(`implement #${issue}`);
        expect([code, left, writes().length]).toEqual([1, [], before]);
        return report;
      }
      expect((await ending(researching({ verdict: "already-done" }))).summary).toContain("is already fixed");
      expect((await ending(researching(), (cue) => cue.call("report_change", ACCOUNT))).summary).toContain(
        "The diff is empty",
      );

      // Here one file holds both the test and the fix.
      const tested = (files) => ({ "cart.js": `${files["cart.js"]}if (require.main === module) ${TEST}` });
      const inOneFile = async (cue) => {
        await commit(cue, tested(BUGGY));
        const withoutFix = (await cue.sh("git rev-parse HEAD")).trim();
        const test = { command: "node cart.js", files: ["cart.js"], withoutFix };
        await building(tested(ROUNDED), { ...ACCOUNT, test })(cue);
      };
      const { summary, notDone, ran } = await ending(researching(), inOneFile, finding, confirming);
      expect(ran.slice(0, 2)).toMatchObject([{ command: "node cart.js", exitCode: 1 }, { exitCode: 0 }]);
      expect(summary).toContain("The review still confirms 1 high finding");
      const [, session] = /purser diff ([\w-]+)/.exec(notDone.at(-1).text);
      expect((await user.purser(["diff", session], { cwd: "project" })).stdout).toContain("sum % 100");
    });

  test("a request in its own words, made in a fork, goes to the parent, and an untested fix takes the user's say", async () => {
    const { site, user, ...world } = await suite.shop();
    const parent = await site.addProject("shop", "maker");
    const fork = await parent.fork("developer");
    await user.git(["remote", "set-url", "origin", await fork.cloneUrl()], { cwd: "project" });
    const evidence = [{ path: "README.md", line: 1, shows: "It names no licence." }];
    playing(
      researching({ evidence }),
      building(
        { LICENCE: "Free.\n" },
        { title: "Add a licence", description: "There was none.", untestable: "It is prose." },
      ),
      finish,
    );

    const running = world.do("add a licence file as a draft PR");
    const { id } = await world.waitingFor(/answer|No test shows/);
    expect(await fork.branches()).toEqual(["main"]);
    await user.purser(["runs", "answer", id, "push"]);
    const { code, stderr } = await running;
    expect([code, await parent.changes()], stderr).toMatchObject([
      0,
      [
        {
          title: "Add a licence",
          draft: true,
          head: { path: fork.path },
          body: expect.stringContaining("No test shows the fault: It is prose."),
        },
      ],
    ]);
    expect(await parent.branches()).toEqual(["main"]);
    expect((await world.do("Add a licence file as a draft PR.")).report.summary).toContain("open already");
  });
});
