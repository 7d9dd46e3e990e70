import { hashEffect } from "../../broker/effects.ts";
import { effectOf, type MergeAsk, orderFor } from "../../broker/merge/order.ts";
import { isUnderWay, type MergeReport } from "../../broker/merge/report.ts";
import type { StackAsk } from "../../broker/stack/plan.ts";
import { shortId } from "../../git/object-id.ts";
import type { Numbered } from "../../roles/forge.ts";
import { identityOf } from "../../roles/numbering.ts";
import type { MergeTerms } from "../../routing/merge-terms.ts";
import { standingOf } from "../delivery/status.ts";
import { blocked, type Delivery, done, type Ending, nameOf, type OrderedMerge, type Task } from "../delivery/task.ts";
import { awaitApproval, isFreshlyConfirmed } from "./ask.ts";
import { awaitChecks, awaitsForge, gate } from "./gate.ts";

export const mergeTopic = (id: string) => `merge ${id}`;

/** A merge that follows other work waits for the checks that the work set off. */
export function mergeAskFor({ workflow }: Pick<Task, "workflow">, terms: MergeTerms, on: Numbered): MergeAsk {
  return {
    change: identityOf(on),
    method: terms.method ?? undefined,
    whenReady: terms.when === "green" || workflow !== "merge",
    deleteBranch: terms.deleteBranch,
  };
}

export const stackAskFor = ({ method, deleteBranch }: MergeTerms): StackAsk => ({
  method: method ?? undefined,
  deleteBranch,
});

/**
 * Merges on the user's order. Their confirmation counts for the merge that they were shown, and for no other head.
 * With `head`, it merges that one or none.
 */
export async function mergeChange(
  run: Delivery,
  terms: OrderedMerge,
  change: Numbered,
  head = terms.heads?.[change.number],
): Promise<Ending> {
  const ask = { ...mergeAskFor(run.task, terms, change), head };
  await run.phase(`Merging ${nameOf(change)}`);
  for (let round = 1; ; round++) {
    const confirmed = round === 1 && (await isAsConfirmed(run, terms, ask)) ? terms.shown : undefined;
    // The driver waits for a merge that is approved. Nobody is asked about a head whose checks may yet fail.
    const waitsHere = ask.whenReady && !(confirmed && terms.when === "green");
    const verdict = await (waitsHere ? awaitChecks(run, change) : gate(run, change));
    const base = verdict.change?.base;
    if (verdict.change?.state === "merged") return done(`${nameOf(change)} has been merged already.`);
    if (terms.into && terms.into !== base) return blocked(`${nameOf(change)} goes into ${base}, not ${terms.into}.`);
    if (waitsHere && awaitsForge(verdict))
      return blocked(`${nameOf(change)} was not merged: its checks outlasted ${run.task.bounds.waitMinutes} minutes.`);
    if (waitsHere && terms.when === "now" && verdict.verdict !== "ready") return standingOf(change, verdict);

    const report = await merge(run, ask, confirmed);
    const { problem } = report;
    if (problem?.code !== "changed-since-approval" || !ask.whenReady || round > run.task.bounds.rounds)
      return logMerge(run, report);
    await run.note(problem.message);
  }
}

function isAsConfirmed(run: Delivery, { shown }: OrderedMerge, ask: MergeAsk): Promise<boolean> {
  return run.step("compare with what was confirmed", async () => {
    // One for a merge that waits lasts until the head moves.
    if (!shown || !(ask.whenReady ? run.task.confirmedAt : isFreshlyConfirmed(run))) return false;
    const { connection, forge } = await run.tools.actor();
    return shown.includes(hashEffect(effectOf(connection, orderFor(ask, await forge.evidence(ask.change)))));
  });
}

async function merge(run: Delivery, ask: MergeAsk, confirmed: string[] | undefined): Promise<MergeReport> {
  const { merges, person } = run.tools;
  const request = () =>
    run.step("merge", async () => {
      const asking = { run: run.id, confirmed: (await person.hasRetried()) ? undefined : confirmed };
      return merges.request(await run.tools.actor(), ask, asking);
    });

  let report = await request();
  for (let round = 1; report.approval && round <= run.task.bounds.rounds; round++) {
    if (!(await awaitApproval(run, report.approval.id))) return report;
    // If the head has moved since, the approval is for another merge, and this asks about the new one.
    report = await request();
  }
  return followMerge(run, report, isUnderWay);
}

/** Waits while the merge `goesOn`, and tells of its progress. */
export async function followMerge(
  run: Delivery,
  started: MergeReport,
  goesOn: (report: MergeReport) => boolean,
): Promise<MergeReport> {
  const { id } = started;
  let report = started;
  while (id && goesOn(report)) {
    const known: string | undefined = report.progress;
    if (known) await run.note(known);
    const news = async () => {
      const latest = await run.tools.driver.follow({ owner: run.owner }, id, () => false);
      return goesOn(latest) && latest.progress === known ? undefined : latest;
    };
    report = (await run.waitUntil("the merge", news, { topic: mergeTopic(id) })) ?? report;
  }
  return report;
}

/** Writes a merge into the report, and says how it ended. */
export function logMerge({ log }: Delivery, report: MergeReport): Ending {
  const { outcome, change, head, base, problem, mergeCommit, followUps = [] } = report;
  const what = `${nameOf(change)} at ${shortId(head)} into ${base}`;
  log.merge = { ...report, approval: undefined };
  if (outcome === "merged")
    log.changed(`merge ${what}${mergeCommit ? `, as ${shortId(mergeCommit)}` : ""}`, change.url);
  if (outcome === "queued") log.changed(`queue ${what}`, change.url);
  for (const { what: step, outcome: result, detail } of followUps) {
    if (result === "done") log.changed(step);
    else log.notDone(`${step}: ${detail ?? result}`);
  }
  if (problem) log.notDone(`${problem.message} ${problem.fix}`);
  if (outcome === "merged") return (problem ? blocked : done)(`Merged ${what}.`);
  if (outcome === "queued") return done(`Queued ${what}. It is not merged until the forge's queue has passed it.`);
  if (outcome === "unknown")
    return {
      outcome,
      summary: `Purser cannot tell whether ${nameOf(change)} ${problem ? "was merged" : "may merge"}.`,
    };
  const why = outcome === "needs-approval" ? "it was not approved" : problem ? "it was stopped" : "it is not ready";
  return blocked(`${nameOf(change)} was not merged: ${why}.`);
}
