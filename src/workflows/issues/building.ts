import { badReport, type Reports, reportingTool } from "../../agents/tools/reporting.ts";
import { shortId } from "../../git/object-id.ts";
import { gitText } from "../../git/run.ts";
import { counted } from "../../platform/text.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { outcomeOfRun } from "../../review/decide.ts";
import type { Finding } from "../../review/finding.ts";
import { labelOf, placeOf, verdictOf } from "../../review/render/words.ts";
import { told } from "../../review/tools.ts";
import type { Delivery } from "../delivery/task.ts";
import first from "../prompts/implement.md" with { type: "text" };
import again from "../prompts/implement-again.md" with { type: "text" };
import { review } from "../review.ts";
import { filesChanged } from "../steps/history.ts";
import { type NewTest, type Proof, proveFix } from "../steps/proof.ts";
import { runGitOptions } from "../steps/repository.ts";
import { inScene, type Scene } from "../steps/scene.ts";
import type { Validation } from "../steps/validation-result.ts";
import { grantsAt, type Made, workUntilValid } from "../steps/work.ts";
import { closesOthers } from "./closing.ts";
import { briefOf, reproduceIn, threadEvidence } from "./consult.ts";
import type { Ground, Thread } from "./ground.ts";
import { type ChangeAccount, changeReport, givingUpReport } from "./reports.ts";

// The work of `implement` up to its push: build, prove, validate and review, and again while a grave finding stands.

export interface Assignment {
  /** On the new branch. */
  site: Ground;
  issue: Thread | undefined;
  isBug: boolean;
  /** What the research found, as it would be published. */
  research: string;
}

export interface Built {
  account: ChangeAccount;
  validation: Validation;
  proof?: Proof;
  /** Those that the last review left, none of them grave. */
  findings: Finding[];
}

export interface Building {
  made: Made;
  /** Absent when `made` says why it stopped. */
  built?: Built;
}

const CLOSES_OTHERS = "would close an issue that you were not asked to";

const toolsFor = ({ issue, isBug }: Assignment) => ({
  report_change: reportingTool({
    description: "Describes what you have committed. A later call replaces an earlier one.",
    input: changeReport,
    answer({ title, description, test, untestable }) {
      if (isBug && !test && !untestable) throw badReport("A bug's fix takes a test.", "Give the one that you wrote.");
      if (closesOthers(`${title}\n${description}`, issue?.number))
        throw badReport(`That ${CLOSES_OTHERS}.`, "Reword it.");
      return "Recorded. Commit anything that is left, and end your turn.";
    },
  }),
  give_up: reportingTool({ description: "Says why the work cannot or should not be done.", input: givingUpReport }),
});

type Turned = { head: string; reports: Reports<ReturnType<typeof toolsFor>> };

/** The work as the last review saw it. */
interface Reviewed {
  account?: ChangeAccount;
  head?: string;
  grave: Finding[];
}

const isGrave = ({ severity, kind, challenge }: Finding) =>
  kind !== "design" && (severity === "critical" || severity === "high") && challenge?.conclusion === "confirmed";

export async function build(run: Delivery, assignment: Assignment): Promise<Building> {
  const { site, issue, isBug, research } = assignment;
  const { rounds } = run.task.bounds;
  let prompt = joined([first, briefOf(run, { ...threadEvidence(issue), "What the research found": research })]);
  let last: Reviewed = { grave: [] };
  const validations: Validation[] = [];

  for (let round = 1; ; round++) {
    await run.phase(round === 1 ? "Implementing it" : `Fixing what the review found (round ${round} of ${rounds})`);
    const { reports, ...worked } = await workUntilValid(run, site, {
      ...{ session: "implement", prompt, tools: toolsFor(assignment), turns: rounds },
      objections: (scene, turned) => objectionsTo(scene, assignment, turned, last),
    });
    validations.push(...worked.validations);
    const made = { ...worked, validations };
    const stop = (stopped: string) => ({ made: { ...made, stopped } });
    const { head } = worked;
    const [account, validation] = [reports.report_change.at(-1) ?? last.account, validations.at(-1)];
    const [givenUp] = reports.give_up;
    if (givenUp) return stop(`The agent gave up: ${givenUp.reason}`);
    const proof = isBug && account?.test ? await loggedProof(run, site, head, account.test) : undefined;
    if (worked.stopped || !account || !validation) return stop(worked.stopped ?? "The diff is empty.");
    if (proof?.objection) return stop("The test proves nothing.");

    const { findings, outcome, reasons } = await loggedReview(run, assignment, head);
    const grave = findings.filter(isGrave);
    if (grave.length === 0 && outcome === "incomplete") return stop(`The review is incomplete. ${reasons.join(" ")}`);
    if (grave.length === 0) return { made, built: { account, validation, proof, findings } };
    if (round >= rounds) return stop(`The review still confirms ${counted(grave.length, "high finding")}.`);
    last = { account, head, grave };
    prompt = joined([again, fencing()("The findings", grave.map(findingBrief).join("\n\n"))]);
  }
}

/** Its commands were run when the work was inspected, so this is answered from the record. */
async function loggedProof(run: Delivery, site: Ground, head: string, test: NewTest): Promise<Proof> {
  const proof = await inScene(run, "prove", (scene) => prove(scene, site, head, test));
  for (const command of proof.runs) run.log.ran(command);
  const unfixed = !proof.objection && proof.runs[0]?.commit;
  if (unfixed)
    run.log.found(`The new test fails without the fix (${shortId(unfixed)}), and passes on ${shortId(head)}.`);
  return proof;
}

async function loggedReview(run: Delivery, { site, issue }: Assignment, head: string) {
  const task = joined([run.task.request, issue?.title, issue?.text]);
  const target = { kind: "commits", repository: site.repository, base: site.base, head, task } as const;
  const { report } = await run.include("review", review, { target, staffing: site.staffing });
  const lines = report.findings.map((each) => `${placeOf(each)}, ${labelOf(each)}: ${each.title}`);
  run.log.found([`Reviewed ${shortId(head)}. ${verdictOf(report)}.`, ...lines].join("\n"));
  for (const { reproduction } of report.findings) if (reproduction) run.log.ran(reproduction);
  return report;
}

const findingBrief = ({ reproduction, ...finding }: Finding) =>
  joined([`${placeOf(finding)}: ${finding.title}`, finding.explanation, reproduction && JSON.stringify(reproduction)]);

async function prove(scene: Scene, site: Ground, head: string, test: NewTest): Promise<Proof> {
  return proveFix(scene, { ...site, head, test, grant: (await grantsAt(scene, site)).command });
}

async function objectionsTo(
  scene: Scene,
  { site, issue, isBug }: Assignment,
  { head, reports }: Turned,
  last: Reviewed,
): Promise<string[]> {
  if (reports.give_up.length > 0) return [];
  if ((await filesChanged(site.start, head, runGitOptions(scene))).length === 0)
    return ["The diff is empty. Commit the work, or call give_up."];
  if (head === last.head) return ["Nothing has been committed since the review. Fix its findings, or call give_up."];
  const account = reports.report_change.at(-1) ?? last.account;
  if (!account) return ["Call report_change."];
  const messages = await gitText(["log", "--format=%B", head, `^${site.start}`, "--"], runGitOptions(scene));
  if (closesOthers(messages, issue?.number)) return [`A message of your own commits ${CLOSES_OTHERS}. Reword it.`];

  const objections = [isBug && account.test && (await prove(scene, site, head, account.test)).objection];
  // The next review starts afresh and could miss a fault, which its reproduction cannot.
  for (const { title, reproduction } of last.grave) {
    const ran = reproduction && (await reproduceIn(scene, site, head, reproduction));
    if (ran && outcomeOfRun(ran) !== "passes")
      objections.push(`A finding's reproduction does not pass yet.\n\n${fencing()("It", `${title}\n${told(ran)}`)}`);
  }
  return objections.flatMap((objection) => objection || []);
}
