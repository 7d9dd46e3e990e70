import { isDeepStrictEqual } from "node:util";
import { counted } from "../../platform/text.ts";
import type { Evidence, Remark } from "../../roles/evidence.ts";
import { blocks, type Case, type Finding, gapsIn, isWhole, nameOf, note, unreadable } from "../findings.ts";
import { isPursers } from "../own-words.ts";
import { isClosedByPurser, readReviewVerdict, reviewSubjectOf } from "../review-verdict.ts";

export function judgeThreads({ evidence: { threads, change }, reviewKeys }: Case): Finding[] {
  const open = threads.items.filter((thread) => !thread.resolved && !isClosedByPurser(change, thread, reviewKeys));
  const allResolved = open.length === 0 && threads.total > 0 && isWhole(threads);
  return [
    ...gapsIn(threads, "the review threads"),
    ...(allResolved ? [{ satisfied: `${counted(threads.total, "review thread")} resolved` }] : []),
    ...open.map(({ file, url }) =>
      blocks("people", {
        code: "unresolved-thread",
        message: `A review thread on ${file} is unresolved.`,
        fix: "Address it, then have it resolved.",
        url,
      }),
    ),
  ];
}

/** The text of an approval is part of the approval, so it is not among these. */
function remarksOn({ comments, reviews }: Evidence): Remark[] {
  return [...comments.items, ...reviews.items.filter(({ state, text }) => state === "commented" && text.trim() !== "")];
}

export function judgeComments({ evidence, unattended, reviewKeys }: Case): Finding[] {
  const since = evidence.lastPush?.at ?? 0;
  const late = remarksOn(evidence).filter(
    ({ byMaintainer, changedAt, text }) => byMaintainer && changedAt >= since && !isPursers(text, reviewKeys),
  );
  const findings = [...Map.groupBy(late, nameOf)].map(([name, remarks]) => {
    const [latest] = remarks.toSorted((a, b) => b.changedAt - a.changedAt || b.url.localeCompare(a.url));
    const code = "maintainer-comment";
    const message = `${name}, a maintainer, commented${evidence.lastPush ? " after the last push" : ""}.`;
    if (!unattended) return note(code, message, latest?.url);
    return blocks("people", { code, message, fix: "Have a person read it and approve the merge.", url: latest?.url });
  });
  if (unattended) return [...findings, ...gapsIn(evidence.comments, "the comments")];
  return isWhole(evidence.comments)
    ? findings
    : [...findings, note("comments-unread", "Not every comment could be read.")];
}

export function latestReview(evidence: Evidence, reviewKeys: string[]) {
  const subject = reviewSubjectOf(evidence.change);
  const verdicts = remarksOn(evidence).flatMap(({ text, url }) => {
    const verdict = readReviewVerdict(text, reviewKeys);
    return verdict && isDeepStrictEqual(verdict.subject, subject) ? [{ ...verdict, url }] : [];
  });
  // By the signed time, so that posting an old approval again does not bring it back. A tie goes to the objection.
  const [latest] = verdicts.toSorted(
    (a, b) => b.signedAt - a.signedAt || Number(a.approves) - Number(b.approves) || a.url.localeCompare(b.url),
  );
  return latest;
}

/** Commits that a force push takes out of the base become the change's own, and no review has read them. */
function judgeForkPoint({ forkPoint, change }: Evidence, reviewed: string, url: string): Finding {
  const inBase = forkPoint?.commit === reviewed ? forkPoint.inBase : { unreadable: "it was not asked" };
  if ("unreadable" in inBase) return unreadable("whether the base is as it was reviewed", inBase.unreadable);
  if (inBase.value) return { satisfied: "Purser's review approves this head" };
  const message = `${change.base.branch} has lost commits since Purser's review, and this change would bring them back unread.`;
  const fix = `Rebase it, or run purser review ${change.number} --post.`;
  return blocks("people", { code: "purser-review-missing", message, fix, url });
}

export function judgePurserReview({ evidence, policy, unattended, reviewKeys }: Case): Finding[] {
  if (!unattended && !policy.require_review) return [];
  const gaps = gapsIn(evidence.comments, "the comments");
  if (gaps.length > 0) return gaps;

  const latest = latestReview(evidence, reviewKeys);
  const objectedAt = evidence.installation?.objectedAt ?? 0;
  if (latest?.approves && latest.signedAt > objectedAt) return [judgeForkPoint(evidence, latest.forkPoint, latest.url)];
  if (latest || objectedAt) {
    const message = "Purser's latest review of this head does not approve it.";
    const fix = "Address its findings, or review it again if it was incomplete.";
    const url = latest?.approves ? undefined : latest?.url;
    return [blocks("new-commits", { code: "purser-review-objects", message, fix, url })];
  }
  const [demand, fix] = policy.require_review
    ? [
        "gate.require_review demands one",
        `Run purser review ${evidence.change.number} --post, on a machine whose review key the gate accepts.`,
      ]
    : ["a merge that no person approves needs one", "Have a person approve the merge."];
  const message = `This head has no approving Purser review, and ${demand}.`;
  return [blocks("people", { code: "purser-review-missing", message, fix })];
}
