import { counted } from "../../platform/text.ts";
import type { Evidence, SubmittedReview } from "../../roles/evidence.ts";
import {
  blocks,
  type Case,
  doubts,
  type Finding,
  gapsIn,
  hasRule,
  isWhole,
  nameOf,
  note,
  unrecognised,
} from "../findings.ts";

/** Each reviewer's last word. A review that only comments changes nothing, and a dismissed one withdraws it. */
function standingReviews({ reviews }: Evidence): SubmittedReview[] {
  const opinions = reviews.items.filter(({ state }) => state !== "commented");
  const byReviewer = Map.groupBy(opinions, ({ author, id }) => author ?? `deleted ${id}`);
  // Forges count in whole seconds, and give later reviews higher ids.
  const newestFirst = (a: SubmittedReview, b: SubmittedReview) =>
    b.submittedAt - a.submittedAt || b.id.localeCompare(a.id, "en", { numeric: true });
  return [...byReviewer.values()].flatMap((own) => own.toSorted(newestFirst).slice(0, 1));
}

function judgeObjections(evidence: Evidence, standing: SubmittedReview[]): Finding[] {
  const code = "changes-requested";
  const fix = "Address the review, then ask for another.";
  const findings = standing.flatMap((review) => {
    const { state, url } = review;
    if (state === "unrecognised") return [unrecognised(`the state of a review by ${nameOf(review)}`, url)];
    if (state !== "changes-requested") return [];
    const message = `${nameOf(review)} requested changes`;
    if (review.counts || review.byMaintainer) return [blocks("people", { code, message: `${message}.`, fix, url })];
    return [note("outsider-requested-changes", `${message}, but has no say in this repository.`, url)];
  });
  if (evidence.reviewDecision === code && !findings.some((finding) => "reason" in finding)) {
    findings.push(blocks("people", { code, message: "The forge says that changes were requested.", fix }));
  }
  return findings;
}

function judgeCount(evidence: Evidence, approvals: SubmittedReview[]): Finding[] {
  const needed = Math.max(0, ...evidence.rules.items.map((rule) => (rule.type === "approvals" ? rule.count : 0)));
  const fresh = approvals.filter(({ stale }) => !stale).length;
  const again = "Ask the reviewers to approve this head.";
  if (approvals.length < needed) {
    const message = `The change has ${approvals.length} of the ${counted(needed, "approval")} that it needs.`;
    return [blocks("people", { code: "approvals-missing", message, fix: "Ask for a review." })];
  }
  if (fresh >= needed) return [];
  const message = `${counted(approvals.length - fresh, "approval")} came before the last push`;
  if (hasRule(evidence, "fresh-approvals")) {
    return [
      blocks("people", { code: "approvals-stale", message: `${message}, which the rules do not accept.`, fix: again }),
    ];
  }
  if (!hasRule(evidence, "hidden")) return [];
  const hidden = `${message}, and only an admin may read whether the rules accept that.`;
  return [doubts("people", { code: "rules-hidden", message: hidden, fix: again })];
}

function judgeLastPush(evidence: Evidence, approvals: SubmittedReview[]): Finding[] {
  if (!hasRule(evidence, "last-push-approval")) return [];
  const pusher = evidence.lastPush?.by?.toLowerCase();
  // Where the pusher is not known, only the forge can tell.
  const byAnother = (author: string | null) =>
    pusher === undefined ? evidence.reviewDecision === "approved" : author?.toLowerCase() !== pusher;
  if (approvals.some(({ stale, author }) => !stale && byAnother(author))) return [];
  const message = "The last push needs approval from someone other than who pushed it.";
  return [blocks("people", { code: "last-push-unapproved", message, fix: "Ask another person to approve this head." })];
}

function judgeAwaited(evidence: Evidence, approvals: SubmittedReview[]): Finding[] {
  const { awaitedReviewers, reviewDecision, mergeState } = evidence;
  // One of a file's owners is enough, and the others stay listed, so the forge's word on it comes first.
  const ownersContent = reviewDecision === "approved" || (mergeState === "clean" && approvals.length > 0);
  const owners = hasRule(evidence, "code-owners") && !ownersContent;
  const everyone = hasRule(evidence, "requested-reviews");
  if (!owners && !everyone) return [];
  const awaited = awaitedReviewers.items.filter(({ codeOwner }) => everyone || codeOwner);
  return [
    ...gapsIn(awaitedReviewers, "who was asked for a review"),
    ...awaited.map(({ name, codeOwner }) =>
      blocks("people", {
        code: codeOwner ? "code-owner-review" : "requested-review",
        message: `The rules demand a review from ${name}, who ${codeOwner ? "owns some of this code" : "was asked for one"}.`,
        fix: `Ask ${name} to review it.`,
      }),
    ),
  ];
}

export function judgeApprovals({ evidence }: Case): Finding[] {
  const standing = standingReviews(evidence);
  const approvals = standing.filter(({ state, counts }) => state === "approved" && counts);
  const lacking = isWhole(evidence.reviews)
    ? [judgeCount, judgeLastPush, judgeAwaited].flatMap((rule) => rule(evidence, approvals))
    : [];
  if (evidence.reviewDecision === "required" && lacking.length === 0) {
    const message = "The forge says that a required review is missing.";
    lacking.push(blocks("people", { code: "approvals-missing", message, fix: "Ask for a review." }));
  }
  const approvers = approvals.map(nameOf).sort().join(", ");
  return [
    ...gapsIn(evidence.reviews, "the reviews"),
    ...(evidence.reviewDecision === "unrecognised" ? [unrecognised("the forge's summary of the reviews")] : []),
    ...judgeObjections(evidence, standing),
    ...lacking,
    ...(approvers && lacking.length === 0 ? [{ satisfied: `Approved by ${approvers}` }] : []),
  ];
}
