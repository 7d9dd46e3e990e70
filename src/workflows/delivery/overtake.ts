import { gitText } from "../../git/run.ts";
import { modeCovers } from "../../policy/modes.ts";
import { ForgeFailure } from "../../roles/forge.ts";
import { identityOf, refOf } from "../../roles/numbering.ts";
import { catchUp } from "../changes/catch-up.ts";
import { requestItem } from "../changes/feedback.ts";
import { gatherFeedback } from "../changes/gather.ts";
import { changeOf, type Opened, openChange } from "../changes/open.ts";
import { fixRound, type Settled } from "../changes/round.ts";
import { closesOthers } from "../issues/closing.ts";
import { type Berth, berthFor, destinationOf, opening } from "../issues/proposal.ts";
import finishing from "../prompts/overtake.md" with { type: "text" };
import { awaitChecks } from "../steps/gate.ts";
import { runGitOptions } from "../steps/repository.ts";
import { inScene } from "../steps/scene.ts";
import { write } from "../steps/write.ts";
import { conclude, fix, fixUntilQuiet, lasting, MOST_ITEMS, reviewFixes } from "./fix.ts";
import { blocked, type Delivery, done, type Ending, nameOf, type Work } from "./task.ts";

/** Finishes someone else's change on top of their commits: on their branch if that can be pushed to, or else on a new one. */
export const overtake: Work = async (run) => {
  const theirs = await openChange(run, changeOf(run), true);
  if ("outcome" in theirs) return theirs;
  if (theirs.isOwn) return fix(run);
  const { change, site } = theirs;
  const berth = (await canPushTo(run, theirs)) ? undefined : await berthFor(run, `overtake-${change.number}`);
  if (!modeCovers(run.task.mode, "review"))
    return done(
      `${nameOf(change)} would be finished on ${berth?.branch ?? site.branch}. The request allows no changes.`,
    );
  if (berth?.earlier) {
    if (!berth.earlier.isOwn) return blocked(`Someone else continues ${nameOf(change)} in ${nameOf(berth.earlier)}.`);
    run.log.found(`${nameOf(berth.earlier)} already continues ${nameOf(change)}.`, berth.earlier.url);
    run.log.change = { ...identityOf(change), number: berth.earlier.number };
    return carryOn(run, []);
  }

  const opened: Opened = berth
    ? { ...theirs, withheld: undefined, site: { ...site, branch: berth.branch }, to: destinationOf(berth) }
    : theirs;
  const items = [requestItem("what was left unfinished"), ...(await gatherFeedback(run, theirs)).items];
  const round = await fixRound(run, { opened, items: items.slice(0, MOST_ITEMS), further: finishing });
  const stopped = round.ending ?? (berth && (await propose(run, theirs, berth)));
  if (stopped) return conclude(run, round.settled, stopped);
  return carryOn(run, lasting(round), round.pushed && !berth ? site.start : undefined);
};

/** A token may be able to push and not to read permissions. Then the push itself shows whether it may. */
function unlessUntold(error: unknown): true {
  if (error instanceof ForgeFailure && error.problem.code === "scope-missing") return true;
  throw error;
}

/** A fork is outside the run's reach, whatever its owner allows. */
function canPushTo(run: Delivery, { change: { path, head } }: Opened): Promise<boolean> {
  return run.step("look at the branch", async () => {
    const { forge, login, standingOf } = await run.tools.actor();
    if (head.path !== path || (login && !(await forge.hasSay(path, login).catch(unlessUntold)))) return false;
    const { defaultBranch } = await run.tools.describe(path);
    return head.branch !== defaultBranch && (await standingOf(path, head.branch)) !== "protected";
  });
}

/** An abandoned change has often fallen behind, and checks do not run on one that conflicts. */
async function carryOn(run: Delivery, settled: Settled[], stale?: string): Promise<Ending> {
  const on = changeOf(run);
  await reviewFixes(run, settled, stale);
  await run.phase("Waiting for checks");
  const { reasons, head } = await awaitChecks(run, on, stale);
  if (reasons.some(({ code }) => code === "conflicts")) {
    const opened = await openChange(run, on, true);
    const ending = "outcome" in opened ? opened : await catchUp(run, opened);
    if (ending) return conclude(run, settled, ending);
    await awaitChecks(run, on, head);
  }
  return conclude(run, settled, await fixUntilQuiet(run, settled, true));
}

/** A stranger's words are about to stand under the user's name, where a forge would obey them. */
const closesNothing = (text: string) => !closesOthers(text, undefined);

/** The trailers keep the authors' credit through a squash. Theirs is left open, with a link, for them to close. */
async function propose(run: Delivery, { change, site }: Opened, berth: Berth): Promise<Ending | undefined> {
  const text = await inScene(run, "gather the credit", async (scene) => {
    const { closes } = (await (await run.tools.actor()).forge.evidence(change)).merging;
    const log = ["log", "--no-merges", "--format=Co-authored-by: %an <%ae>", site.start, `^${site.base.tip}`];
    const authors = new Set((await gitText(log, runGitOptions(scene))).split("\n").filter(closesNothing));
    const by = change.author.login ? ` by @${change.author.login}` : "";
    const issues = closes.filter(({ path }) => path === change.path).map(({ number }) => `Closes #${number}`);
    const parts = [`Continues ${change.url}${by}, with its commits as they were.`, ...issues, [...authors].join("\n")];
    return parts.join("\n\n");
  });
  const title = closesNothing(change.title) ? change.title : `Continue ${refOf(change)}`;
  const opened = await write(run, opening(site, berth, { title, text }, run.task.draft));
  if (opened.outcome !== "done" || !opened.number)
    return blocked(`The work is on ${berth.branch}, and no change was opened for it.`);
  run.log.change = { ...identityOf(change), number: opened.number };
  await write(run, {
    ...{ tool: "comment", on: { kind: "change", number: change.number }, what: `link ${nameOf(change)} to its sequel` },
    input: { text: `This work continues in ${opened.url}, which keeps its commits and their authors.` },
  });
  return undefined;
}
