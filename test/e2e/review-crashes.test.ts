import { expect, test } from "vitest";
import { serveActor } from "../support/acting.ts";
import {
  BUGGY,
  FALSE,
  FIXED,
  finish,
  isChallenge,
  REAL,
  REPRODUCTION,
  reviewCart,
  reviewingOnGitHub,
} from "../support/reviewing.ts";
import { daemonsOf, processesRunning, sessionFolders, sessionStates } from "../support/sessions.ts";

const posting =
  (ending: string) =>
  ({ method, url }) =>
    method === "POST" && url.endsWith(ending);

async function crashing() {
  const [actor, world] = await Promise.all([serveActor(), reviewingOnGitHub()]);
  actor.play = reviewCart;
  const kills: string[] = [];
  function kill(phase: string) {
    kills.push(phase);
    for (const pid of daemonsOf(world.user)) process.kill(pid, "SIGKILL");
  }
  return {
    ...{ ...world, actor, kills, kill },
    change: world.open(BUGGY),
    /** Kills the daemon once the forge has served such a request, and before it has answered. */
    killAt: (phase: string, match) =>
      world.github.intercept(match, (_request, proceed) => Promise.resolve(proceed()).then(() => kill(phase)), {
        times: 1,
      }),
  };
}

test("promise 8: killed in every phase, a review still ends with one review and one status comment", async () => {
  const { actor, user, change, json, posted, kills, kill, killAt } = await crashing();
  killAt("fetching", posting("upload-pack"));
  killAt("posting the review", posting("/reviews"));
  killAt("posting the status", posting(`/issues/${change}/comments`));
  const slow = { ...REPRODUCTION, command: `sleep 1.234; ${REPRODUCTION.command}` };
  const confirmed = {
    finding: 1,
    conclusion: "confirmed",
    reason: "Ran it, and read what came back.",
    reproduction: slow,
  };
  const never = new Promise(() => {});
  // Each is what the model does with the next prompt. What was reported before a kill is not reported again.
  const turns = [
    (cue) =>
      cue
        .call("report_finding", REAL)
        .then(() => kill("finding"))
        .then(() => never),
    (cue) => cue.call("report_finding", FALSE).then(() => finish(cue)),
    (cue) =>
      cue
        .call("conclude", { finding: 2, conclusion: "refuted", reason: "Line 2 starts the sum at 0." })
        .then(() => kill("challenging"))
        .then(() => never),
    async (cue) => {
      void cue.call("conclude", confirmed);
      await expect.poll(() => processesRunning("sleep 1.234"), { timeout: 60_000 }).not.toEqual([]);
      kill("reproducing");
      return never;
    },
    (cue) => cue.call("conclude", confirmed),
  ];
  actor.play = (cue) => turns.shift()(cue);

  const result = await json(["review", change, "--post"]);
  expect(kills, result.stderr).toEqual([
    "fetching",
    "finding",
    "challenging",
    "reproducing",
    "posting the review",
    "posting the status",
  ]);
  expect(result, result.stderr).toMatchObject({
    code: 1,
    json: { refuted: 1, findings: [{ title: REAL.title, reproduction: { exitCode: 1 } }] },
  });
  expect(await posted(change)).toMatchObject({ reviews: [{}], inline: [{}], comments: [{}] });
  expect(actor.cues.map(isChallenge)).toEqual([false, false, true, true, true]);
  expect([actor.errors, await sessionStates(user), sessionFolders(user)]).toEqual([[], {}, []]);
});

test("a write that a crash left in doubt is sent again only when a person says so", async () => {
  const { user, github, change, json, posted, kill } = await crashing();
  github.intercept(posting("/reviews"), () => kill("before the forge has it"), { times: 1 });
  const cut = await json(["review", change, "--post"]);
  expect([cut.code, await posted(change)], cut.stderr).toMatchObject([1, { reviews: [], comments: [] }]);

  const [{ id }] = (await json(["runs"])).json;
  await user.purser(["runs", "retry", id]);
  const followed = await user.purser(["runs", "follow", id]);
  expect(followed, followed.stderr).toMatchObject({ code: 1, stdout: expect.stringContaining(REAL.title) });
  expect(await posted(change)).toMatchObject({ reviews: [{}], inline: [{}], comments: [{}] });
});

test("a review that is cancelled leaves no session and posts nothing, and can be retried", async () => {
  const { actor, user, change, push, json, writes } = await crashing();
  push(FIXED);
  actor.play = () => new Promise(() => {});
  const following = json(["review", change, "--post"]);
  await expect.poll(() => actor.cues.length, { timeout: 60_000 }).toBe(1);
  const [{ id }] = (await json(["runs"])).json;
  await user.purser(["runs", "cancel", id]);
  expect([(await following).code, writes(), await sessionStates(user)]).toEqual([1, [], {}]);

  actor.play = reviewCart;
  await user.purser(["runs", "retry", id]);
  await user.purser(["runs", "follow", id]);
  expect((await json(["gate", change])).json.verdict).toBe("ready");
});
