import { counted } from "../platform/text.ts";
import { diffBetween, readerOf } from "../review/code.ts";
import { type Challenged, type Decision, decide, outcomeOfRun, type Search, toChallenge } from "../review/decide.ts";
import type { Finding, ReviewResult, ReviewSubject } from "../review/finding.ts";
import type { Report } from "../review/ledger/entries.ts";
import { reportAlone } from "../review/ledger/passes.ts";
import { defineWorkflow, type RunContext } from "./engine/workflow.ts";
import { challenge, find, type Inquiry, planOf, reproduce } from "./review-agents.ts";
import { openCase } from "./review-case.ts";
import { type ChangeTarget, type ReviewOutput, type ReviewTools, reviewInput } from "./review-input.ts";
import { runGitOptions } from "./steps/repository.ts";
import { resendingOnRetry } from "./steps/resending.ts";
import { inScene } from "./steps/scene.ts";

const FINDINGS_PER_CHALLENGER = 10;

type Context = RunContext<ReviewTools>;

/** Find, challenge, decide and publish. Another workflow runs it with `context.include`. */
export const review = defineWorkflow({
  name: "review",
  version: 1,
  input: reviewInput,
  async run(context: Context, input): Promise<ReviewOutput> {
    const { target, staffing, focus } = input;
    const change = target.kind === "change" ? target : undefined;
    await context.phase("Reading the change");
    const opened = await inScene(context, "open", (scene) => openCase(scene, input));
    const standing = change?.full || focus ? undefined : opened.standing;
    if (standing) await context.note("This head has been reviewed already. --full reviews it again.");

    const passed: ReviewOutput = standing
      ? { report: standing, reruns: {} }
      : await pass(context, { ...opened, staffing, focus }, change);
    return change?.post && !passed.publication
      ? { ...passed, ...(await publish(context, change, opened.subject)) }
      : passed;
  },
});

async function pass(context: Context, inquiry: Inquiry, change: ChangeTarget | undefined): Promise<ReviewOutput> {
  const { subject, settings } = inquiry;
  const { parts, leftOut } = await inScene(context, "plan", async (scene) => {
    const plan = await planOf(scene, inquiry);
    return {
      leftOut: plan.leftOut,
      parts: plan.parts.map(({ files, probes }) => ({ files: files.length, probes: probes.length })),
    };
  });
  const earlier = await runAgain(context, inquiry);

  const searches: Search[] = [];
  for (const [index, { files, probes }] of parts.entries()) {
    if (index > 0 && (await hasMoved(context, change, subject))) return abandoned(subject);
    const part = parts.length > 1 ? ` (part ${index + 1} of ${parts.length})` : "";
    const probed = probes > 0 ? `, with ${counted(probes, "probe")}` : "";
    await context.phase(`Looking for faults in ${counted(files, "file")}${probed}${part}`);
    searches.push(await inScene(context, "find", (scene) => find(scene, inquiry, index, index === 0 ? earlier : [])));
  }

  const claims = toChallenge(searches, earlier);
  const challenged: Challenged[] = [];
  const unfinishedChallenges: string[] = [];
  for (let from = 0; from < claims.length; from += FINDINGS_PER_CHALLENGER) {
    if (await hasMoved(context, change, subject)) return abandoned(subject);
    if (from === 0) await context.phase(`Challenging ${counted(claims.length, "finding")}`);
    const some = claims.slice(from, from + FINDINGS_PER_CHALLENGER);
    const done = await inScene(context, "challenge", (scene) => challenge(scene, inquiry, some));
    challenged.push(...done.challenged);
    if (done.unfinished) unfinishedChallenges.push(done.unfinished);
  }

  const decision = decide({
    subject,
    blockAt: settings.block_at,
    leftOut,
    searches,
    earlier,
    challenged,
    unfinishedChallenges,
  });
  return {
    report: await record(context, inquiry, change, decision),
    reruns: Object.fromEntries(earlier.flatMap(({ id, reproduction }) => (reproduction ? [[id, reproduction]] : []))),
  };
}

/** Asked before each further agent starts, since a pass that is to be posted is of no use once the change has moved. */
async function hasMoved(context: Context, change: ChangeTarget | undefined, { base, head }: ReviewSubject) {
  if (!change?.post) return false;
  return context.step("look", async () => {
    const { forge } = await context.tools.actorOn(change);
    const now = await forge.change({ path: change.path, number: change.number });
    return now?.state !== "open" || now.head.commit !== head || now.base.branch !== base.branch;
  });
}

function abandoned(subject: ReviewSubject): ReviewOutput {
  const report: Report = {
    ...{
      subject,
      outcome: "incomplete",
      approves: false,
      reasons: ["The change moved or closed, so the review stopped."],
    },
    ...{ findings: [], fixed: [], dismissed: [], notes: [], invariants: [], refuted: 0 },
    coverage: { probes: [], filesReviewed: 0, leftOut: [] },
  };
  return { report, reruns: {}, publication: { outcome: "superseded" } };
}

const SAID = { passes: "now passes", fails: "still fails", unknown: "could not be run" };

/** The open findings of earlier passes, each with its reproduction as it runs on this head. */
async function runAgain(context: Context, inquiry: Inquiry): Promise<Finding[]> {
  const { open } = inquiry.earlier;
  const count = open.filter(({ reproduction }) => reproduction).length;
  if (count > 0) await context.phase(`Running ${counted(count, "reproduction")} again`);
  const findings: Finding[] = [];
  for (const finding of open) {
    const { id, reproduction: before } = finding;
    const reproduction = before && (await inScene(context, "reproduce", (scene) => reproduce(scene, inquiry, before)));
    if (reproduction) await context.note(`The reproduction of ${id} ${SAID[outcomeOfRun(reproduction)]}.`);
    findings.push({ ...finding, reproduction });
  }
  return findings;
}

function record(
  context: Context,
  inquiry: Inquiry,
  change: ChangeTarget | undefined,
  { result, fixed }: Decision,
): Promise<Report> {
  const { repository, subject, focus, standing, startedAt } = inquiry;
  return inScene(context, "record", async (scene) => {
    const [{ key }, git] = [scene.step, runGitOptions(scene)];
    const code = {
      diff: await diffBetween(subject.base.commit, subject.head, git),
      read: readerOf(subject, git),
      folders: { checkout: repository.source.root, home: context.origin.env.HOME },
    };
    const only = `Only ${focus} was reviewed.`;
    if (focus && !change?.post) return { ...(await reportAlone(result, code)), approves: false, notes: [only] };
    if (!change) return reportAlone(result, code);
    // The ledger's verdict is the one that the gate goes by.
    const partial: ReviewResult = {
      ...result,
      outcome: "incomplete",
      reasons: [...result.reasons, only],
    };
    const recorded = { id: key, startedAt, fixed, result: focus && !standing ? partial : result };
    return (await context.tools.ledger.record(context.owner, recorded, code)).report;
  });
}

async function publish(context: Context, change: ChangeTarget, subject: ReviewSubject): Promise<Partial<ReviewOutput>> {
  await context.phase("Posting the review");
  return context.step("publish", async (step) => {
    const { actorOn, publisher } = context.tools;
    const on = { path: change.path, number: change.number };
    const actor = await actorOn(change);
    const send = (again: boolean) => publisher.publish(actor, on, subject, { again });
    const publication = await resendingOnRetry(context, step, send, change.attended);
    if (publication.outcome === "superseded") return { publication };
    const { report, ...rest } = publication;
    return { report, publication: rest };
  });
}
