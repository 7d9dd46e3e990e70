import { changeNotFound } from "../gate/gathering.ts";
import { reviewSubjectOf } from "../gate/review-verdict.ts";
import { gitText } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";
import type { ReviewSettings } from "../policy/settings.ts";
import { reviewSettingsAt } from "../review/base-branch.ts";
import type { Purpose } from "../review/briefs.ts";
import { forkPoint, onlyAddsTo } from "../review/code.ts";
import type { Finding, ReviewSubject } from "../review/finding.ts";
import type { Report } from "../review/ledger/entries.ts";
import { ledgerKey } from "../review/ledger/ledger.ts";
import { reportOf } from "../review/ledger/passes.ts";
import type { Change, Forge, Numbered } from "../roles/forge.ts";
import { refOf } from "../roles/numbering.ts";
import type { ChangeTarget, ReviewInput, ReviewTools } from "./review-input.ts";
import { getCommits, takeCheckout } from "./steps/commits.ts";
import { openRepository, runGitOptions } from "./steps/repository.ts";
import type { Scene } from "./steps/scene.ts";
import type { RunRepository } from "./steps/sessions.ts";
import { takeUpload } from "./steps/uploads.ts";

const MOST_ISSUES = 5;

/** All that a pass is about, settled once at its start. */
export interface Case {
  repository: RunRepository;
  subject: ReviewSubject;
  /** The base branch's tip, from which settings and guidelines come. */
  tip: string;
  settings: ReviewSettings;
  purposes: Purpose[];
  startedAt: number;
  earlier: { open: Finding[]; dismissed: Finding[] };
  /** The review as it stands, if this very head has had a complete one. */
  standing?: Report;
}

type ReviewScene = Scene & { tools: ReviewTools };

export async function openCase(scene: ReviewScene, input: ReviewInput): Promise<Case> {
  const { target } = input;
  if (target.kind === "change") return changeCase(scene, target, input);
  if (target.kind === "commits") {
    const purposes = target.task ? [{ source: "The task", text: target.task }] : [];
    return { ...(await caseOf(scene, target.repository, target.base, target.head)), purposes };
  }
  const { repository, head, snapshot } = await (target.upload ? takeUpload(scene, target.upload) : ownCheckout(scene));
  const log = ["log", "--reverse", "--max-count=50", "--format=%B", head, `^${target.base.tip}`];
  const text = await gitText(log, runGitOptions(scene));
  const purposes = text ? [{ source: "The branch's commit messages", text }] : [];
  return { ...(await caseOf(scene, repository, target.base, snapshot)), purposes };
}

async function ownCheckout(scene: Scene) {
  const repository = await openRepository(scene);
  return { repository, ...(await takeCheckout(scene, repository)) };
}

async function caseOf(
  scene: Scene,
  repository: RunRepository,
  base: { branch: string; tip: string },
  head: string,
): Promise<Case> {
  const git = runGitOptions(scene);
  const [commit, settings] = await Promise.all([forkPoint(base, head, git), reviewSettingsAt(base.tip, git)]);
  return {
    ...{ repository, settings, tip: base.tip, purposes: [], startedAt: Date.now() },
    subject: { base: { branch: base.branch, commit }, head },
    earlier: { open: [], dismissed: [] },
  };
}

export function requireOpen(change: Change | undefined, on: Numbered): Change {
  if (!change) throw changeNotFound(on);
  if (change.state === "open") return change;
  const message = `${printable(on.path)}${refOf(on)} is ${change.state}, and only an open change is reviewed.`;
  throw new Failure({
    code: "not-open",
    message,
    fix: "To review its code, check it out and run purser review --base REV.",
  });
}

async function changeCase(scene: ReviewScene, target: ChangeTarget, { staffing, focus }: ReviewInput): Promise<Case> {
  const { ledger, actorOn, allowance } = scene.tools;
  const on = { path: target.path, number: target.number };
  const actor = await actorOn(target);
  const { forge } = actor;
  const startedAt = Date.now();
  const change = requireOpen(await forge.change(on), on);
  const { branch } = change.base;
  const head = change.head.commit;
  const [tip, known, purposes, repository] = await Promise.all([
    forge.branchTip(on.path, branch),
    ledger.before(actor, change),
    purposesOf(forge, change),
    openRepository(scene, forge.links.clone(on.path), head.length === 64 ? "sha256" : "sha1"),
  ]);
  if (!tip)
    throw new Failure({
      code: "no-base",
      message: `Its base, ${printable(branch)}, is gone.`,
      fix: "Retarget the change.",
    });
  await getCommits(scene, repository, [tip, head], (await allowance(staffing, repository)).identity);

  const opened = await caseOf(scene, repository, { branch, tip }, head);
  const { base: _base, head: _head, ...named } = reviewSubjectOf(change);
  const book = await ledger.read(ledgerKey(scene.owner, named));
  const last = book?.latest.result;
  const isSettled =
    known.lastReviewed?.head === head &&
    last?.outcome !== "incomplete" &&
    last?.subject.head === head &&
    last.subject.base.commit === opened.subject.base.commit;
  const covered = target.full || focus ? undefined : known.lastReviewed;
  const onlyNew = covered !== undefined && (await onlyAddsTo(covered, opened.subject, runGitOptions(scene)));
  return {
    ...{ ...opened, purposes, startedAt },
    subject: { ...opened.subject, change: named, since: onlyNew ? covered.head : undefined },
    // A pass that stays out of the ledger must find these for itself, or it would not report them.
    earlier: { open: focus && !target.post ? [] : known.open, dismissed: known.dismissed },
    standing: book && isSettled ? reportOf(book) : undefined,
  };
}

/** Only the repository's own issues: another's may be private, and what a reviewer is told can end up in public. */
async function purposesOf(forge: Forge, change: Change): Promise<Purpose[]> {
  const [description, { merging }] = await Promise.all([forge.description(change), forge.evidence(change)]);
  const linked = merging.closes.filter(({ path }) => path === change.path).slice(0, MOST_ISSUES);
  const issues = await Promise.all(linked.map((issue) => forge.issue(issue)));
  return [
    { source: "The change's description", text: `${change.title}\n\n${description}` },
    ...issues.flatMap((issue) =>
      issue ? [{ source: `Issue ${issue.number}`, text: `${issue.title}\n\n${issue.text}` }] : [],
    ),
  ];
}
