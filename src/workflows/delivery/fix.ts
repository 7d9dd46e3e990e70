import { shortId } from "../../git/object-id.ts";
import { counted } from "../../platform/text.ts";
import { modeCovers } from "../../policy/modes.ts";
import { asksForMore, type Item, requestItem } from "../changes/feedback.ts";
import { gatherFeedback } from "../changes/gather.ts";
import { changeOf, openChange } from "../changes/open.ts";
import { reply } from "../changes/replies.ts";
import { awaitBuiltInReview, reviewPushed } from "../changes/review-again.ts";
import { fixRound, type Round, type Settled } from "../changes/round.ts";
import { awaitChecks, awaitsForge } from "../steps/gate.ts";
import { reReview } from "./reviews.ts";
import { blocked, type Delivery, done, type Ending, nameOf, type Work } from "./task.ts";

export const MOST_ITEMS = 40;

/** Fix, push, wait for checks and fix again. Then each comment gets its reply. It works on `log.change`. */
export const fix: Work = async (run) => {
  const settled: Settled[] = [];
  return conclude(run, settled, await fixUntilQuiet(run, settled));
};

/** Adds to `settled`. Undefined once there is nothing new to settle and the checks have finished. */
export async function fixUntilQuiet(run: Delivery, settled: Settled[], overtaken = false): Promise<Ending | undefined> {
  const { task, log } = run;
  const on = changeOf(run);
  const mentioned = new Set<string>();
  let hasWaited = false;
  for (let rounds = 0; ; ) {
    const opened = await openChange(run, on, overtaken);
    if ("outcome" in opened) return opened;
    const feedback = await gatherFeedback(run, opened);
    for (const name of new Set(feedback.inherited).difference(mentioned)) {
      mentioned.add(name);
      log.notDone(`the check ${name}: it fails on ${opened.site.base.branch} too, so it was left alone.`);
    }
    const isTheTask = ["fix", "prepare-and-merge"].includes(task.workflow) && rounds === 0 && asksForMore(task.request);
    withdrawFailedFixes(run, settled, feedback.items);
    const items = feedback.items.filter(({ key }) => !settled.some(({ item }) => item.key === key));
    if (isTheTask) items.unshift(requestItem("the request"));

    if (!modeCovers(task.mode, "review")) {
      for (const { name, url } of items) log.found(`To settle: ${name}`, url);
      return done(`${nameOf(on)} has ${counted(items.length, "item")} to settle. The request allows no changes.`);
    }
    if (items.length === 0 && (hasWaited || !feedback.pending)) return undefined;
    if (items.length > 0 && rounds++ === task.bounds.rounds) {
      for (const { name, url } of items) log.notDone(`${name}: the rounds were used up.`, url);
      return blocked(`${nameOf(on)} still needs work after ${counted(task.bounds.rounds, "round")} (max_rounds).`);
    }

    const round = items.length > 0 ? await fixRound(run, { opened, items: items.slice(0, MOST_ITEMS) }) : undefined;
    settled.push(...(round ? lasting(round) : []));
    if (round?.ending) return round.ending;
    const stale = round?.pushed ? opened.site.start : undefined;
    await reviewFixes(run, round?.settled ?? [], stale);
    await run.phase("Waiting for checks");
    if (awaitsForge(await awaitChecks(run, on, stale)))
      return blocked(`The checks of ${nameOf(on)} have not finished within max_wait_minutes.`);
    hasWaited = true;
  }
}

/** Only a review closes a finding. `stale` is the head that a push has replaced, if there was one. */
export async function reviewFixes(run: Delivery, settled: Settled[], stale: string | undefined): Promise<void> {
  if (!stale || !settled.some(({ item, outcome }) => item.kind === "finding" && outcome === "fixed")) return;
  if (run.task.isReviewedAnyway) run.log.found(await awaitBuiltInReview(run, changeOf(run), stale));
  else run.log.found((await reviewPushed(run, reReview, changeOf(run), stale)).summary);
}

/** A check that still fails, or a finding that its review left open, was not fixed, whatever the agent said. */
function withdrawFailedFixes({ log }: Delivery, settled: Settled[], open: Item[]): void {
  const persists = ({ kind, key, name }: Item) =>
    open.some(
      (now) => now.kind === kind && (kind === "check" ? now.name === name : kind === "finding" && now.key === key),
    );
  for (const each of settled.filter(({ item, outcome }) => outcome === "fixed" && persists(item))) {
    settled.splice(settled.indexOf(each), 1);
    log.found(`After ${shortId(each.commit ?? "")}, ${each.item.name} still stands.`, each.item.url);
  }
}

/** A push starts the checks afresh, so one that was left failing gets its outcome on the new head. */
export const lasting = ({ settled, pushed }: Round): Settled[] =>
  settled.filter(({ item, outcome }) => !pushed || item.kind !== "check" || outcome === "fixed");

/** Reports each item's outcome, and replies. `ending` is how the work stopped short, if it did. */
export async function conclude(run: Delivery, all: Settled[], ending: Ending | undefined): Promise<Ending> {
  const { task, log } = run;
  const settled = all.filter(({ item, outcome }) => item.kind !== "request" || outcome !== "asks-nothing");
  const name = nameOf(changeOf(run));
  for (const { item, outcome, commit = "", text, delivered } of settled) {
    const where = `${shortId(commit)}${delivered ? "" : ", which is not pushed"}`;
    if (outcome === "needs-user") log.notDone(`${item.name} needs you: ${text}`, item.url);
    else if (outcome === "fixed") log.found(`Fixed ${item.name} in ${where}: ${text}`, item.url);
    else log.found(`Declined ${item.name}: ${text}`, item.url);
  }
  const replied = modeCovers(task.mode, "maintainer") && task.mayReply ? await reply(run, settled) : true;
  if (ending) return ending;
  if (settled.length === 0) return done(`${name} has nothing to fix.`);

  const stands = ({ item, outcome }: Settled) => outcome === "needs-user" || (outcome === "declined" && item.binding);
  const [fixed, left] = [settled.filter(({ outcome }) => outcome === "fixed").length, settled.filter(stands).length];
  const counts = `${name}: ${fixed} fixed, ${settled.length - fixed - left} declined, ${left} for you`;
  if (!replied) return blocked(`${counts}, and not every reply was posted.`);
  return (left > 0 ? blocked : done)(`${counts}.`);
}
