import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundle } from "../../scripts/bundle.ts";
import { employActor, serveActor } from "../support/acting.ts";
import { developer } from "../support/developer.ts";
import { CHECKOUT, stagedPaths } from "../support/namespace/layout.ts";
import { filesIn, finish } from "../support/reviewing.ts";
import { sessionStates } from "../support/sessions.ts";

/** A build whose daemon runs test/workflows/composed.ts. Returns the folder of its `purser`. */
async function buildComposed(): Promise<string> {
  const root = mkdtempSync("/tmp/composed-");
  cpSync(stagedPaths().source, root, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
  symlinkSync(join(CHECKOUT, "node_modules"), join(root, "node_modules"));
  symlinkSync("purser.cjs", join(root, "bin/purser"));
  const list = join(root, "src/server/workflows.ts");
  writeFileSync(list, readFileSync(list, "utf8").replace("../workflows/review.ts", "../../test/workflows/composed.ts"));
  await bundle(root, join(root, "dist"));
  return join(root, "bin");
}

test("another workflow works in a session, runs commands on that work, and reviews it unpushed", async () => {
  const [actor, bin] = await Promise.all([serveActor(), buildComposed()]);
  const user = developer({ env: { PATH: `${bin}:${process.env.PATH}` } });
  await user.repository();
  user.write("project/mine.txt", "Not the run's\n");
  await employActor(user, "review");
  const scripts = {
    "First.": "echo one > first.txt && git add -A && git commit -qm 'Add one' && git branch --show-current",
    "Second.": "echo two > second.txt; cat first.txt",
    "Nothing.": "ls",
  };
  actor.play = async (cue) =>
    scripts[cue.prompt] ? cue.call("done", { summary: await cue.sh(scripts[cue.prompt]) }) : finish(cue);

  const { code, stdout, stderr } = await user.purser(["review", "--json"], { cwd: "project" });
  expect([code, actor.errors], stderr).toEqual([0, []]);
  const { turns, work, commands, subject } = JSON.parse(stdout);
  expect(turns.map(({ reports }) => reports.done)).toEqual(
    ["work\n", "one\n", "README.md\n"].map((summary) => [{ summary }]),
  );
  expect(actor.cues[0].tools).toEqual(expect.arrayContaining(["gate", "done"]));
  expect(commands).toMatchObject([
    {
      commit: work.snapshot,
      exitCode: 3,
      output: expect.stringMatching(/^one\ntwo\n1\n.*characters left out.*\n100000\n$/s),
    },
    {
      exitCode: null,
      output: expect.stringMatching(/no network\n.*setup failed.*\npurser: packages.example.com is not in/),
    },
    { exitCode: null, output: expect.stringContaining("[stopped after") },
  ]);

  expect(work.snapshot).not.toBe(work.head);
  const reviewing = actor.cues.at(-1);
  expect([subject.head, filesIn(reviewing)]).toEqual([work.snapshot, ["first.txt", "second.txt"]]);
  expect(reviewing.prompt).toMatch(/Report only security findings.*Write two files/s);

  const kept = turns[0].session;
  expect(await sessionStates(user)).toEqual({ [kept]: "ended" });
  expect(stderr).toContain(`${kept} holds work`);
  await user.purser(["apply", kept], { cwd: "project" });
  expect((await user.git(["show", "work:first.txt"], { cwd: "project" })).trim()).toBe("one");
});
