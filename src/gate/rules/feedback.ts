import { isDeepStrictEqual } from "node:util";
import { counted } from "../../platform/text.ts";
import type { Evidence, Remark } from "../../roles/evidence.ts";
import { blocks, type Case, type Finding, gapsIn, isWhole, nameOf, note } from "../findings.ts";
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

export function judgePurserReview({ evidence, policy, unattended, reviewKeys }: Case): Finding[] {
  if (!unattended && !policy.require_review) return [];
  const gaps = gapsIn(evidence.comments, "the comments");
  if (gaps.length > 0) return gaps;

  const subject = reviewSubjectOf(evidence.change);
  const verdicts = remarksOn(evidence).flatMap(({ text, url }) => {
    const verdict = readReviewVerdict(text, reviewKeys);
    return verdict && isDeepStrictEqual(verdict.subject, subject) ? [{ ...verdict, url }] : [];
  });
  // By the signed time, so that posting an old approval again does not bring it back. A tie goes to the objection.
  const [latest] = verdicts.toSorted(
    (a, b) => b.signedAt - a.signedAt || Number(a.approves) - Number(b.approves) || a.url.localeCompare(b.url),
  );
  const objectedAt = evidence.installation?.objectedAt ?? 0;
  if (latest?.approves && latest.signedAt > objectedAt) return [{ satisfied: "Purser's review approves this head" }];
  if (latest || objectedAt) {
    const message = "Purser's latest review of this head does not approve it.";
    const fix = "Address its findings, or review it again if it was incomplete.";
    const url = latest?.approves ? undefined : latest?.url;
    return [blocks("new-commits", { code: "purser-review-objects", message, fix, url })];
  }
  const [demand, fix] = policy.require_review
    ? [
        "gate.require_review demands one",
        `Run purser review ${subject.change} --post, on a machine whose review key the gate accepts.`,
      ]
    : ["a merge that no person approves needs one", "Have a person approve the merge."];
  const message = `This head has no approving Purser review, and ${demand}.`;
  return [blocks("people", { code: "purser-review-missing", message, fix })];
}
