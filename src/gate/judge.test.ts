import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import {
  ATTENDED,
  check,
  comment,
  MINUTE,
  NOW,
  PUSHED,
  purserReview,
  readyChange,
  requires,
  review,
  thread,
  UNATTENDED,
} from "../../test/gate/evidence.ts";
import { describeReasons } from "./describe.ts";
import { unread } from "./gathering.ts";
import { judge } from "./judge.ts";
import { OWN_STATUS } from "./own-status.ts";
import { reviewKeyOf } from "./review-verdict.ts";

const failed = check("build", "failed");
const justPushed = { at: NOW - MINUTE, by: "developer" };
const oneApproval = { type: "approvals", count: 1 };
const behind = { value: true };
const parent = { number: 6, url: "https://forge.test/acme/widgets/pull/6" };
const owner = { name: "colleague", codeOwner: true };
const { privateKey: otherKey } = generateKeyPairSync("ed25519");

function outcome(facts, circumstances = ATTENDED) {
  const { verdict, reasons } = judge(readyChange(facts), circumstances);
  for (const { message, fix } of reasons) expect(`${message} ${fix}`).toMatch(/^\S.*\. \S.*\.$/);
  return [verdict, ...reasons.map(({ code }) => code)];
}

test.each([
  ["it is closed", { change: { state: "closed" } }, "not-open"],
  ["it is merged", { change: { state: "merged" }, mergeState: "uncomputed" }, "not-open"],
  ["it is a draft", { change: { draft: true } }, "draft"],
  ["it conflicts", { mergeState: "conflicts" }, "conflicts"],
  ["a rule demands being current", { behind, rules: [{ type: "up-to-date" }] }, "behind-base"],
  ["the forge demands being current", { mergeState: "behind" }, "behind-base"],
  [
    "a required check failed, even if the base fails it too",
    { rules: [requires("build")], checks: [failed], baseChecks: [failed] },
    "required-check-failed",
  ],
  [
    "a required check is pending",
    { rules: [requires("build")], checks: [check("build", "pending")] },
    "required-check-pending",
  ],
  ["one of two rules' checks is absent", { rules: [requires("build"), requires("lint")] }, "required-check-missing"],
  [
    "a required check came from another app",
    { rules: [requires("build", "1")], checks: [check("build", "passed", { app: "2" })] },
    "required-check-missing",
  ],
  [
    "the trial merge has checks, but not the required one",
    { rules: [requires("build")], mergeChecks: [check("lint")] },
    "required-check-missing",
  ],
  [
    "a required check failed on the trial merge",
    { rules: [requires("build")], mergeChecks: [failed] },
    "required-check-failed",
  ],
  [
    "policy tries to ignore a required check",
    { rules: [requires("build")], checks: [failed], policy: 'ignore_checks = "build"' },
    "required-check-failed",
  ],
  [
    "a required check was skipped, and policy minds",
    { rules: [requires("build")], checks: [check("build", "skipped")], policy: "block_skipped_checks = true" },
    "required-check-skipped",
  ],
  ["another check is pending", { checks: [check("build", "pending")] }, "check-pending"],
  ["another check fails here and not on the base", { checks: [failed] }, "check-failed"],
  ["a failure's origin is unknown", { checks: [failed], baseChecks: unread("refused") }, "check-failed"],
  [
    "only a namesake in another workflow fails on the base",
    { checks: [failed], baseChecks: [check("build", "failed", { workflow: "Nightly" })] },
    "check-failed",
  ],
  [
    "a job fails behind a passing namesake",
    { checks: [check("build", "failed", { workflow: "Docs" }), check("build")] },
    "check-failed",
  ],
  ["the base has checks and the head none yet", { checks: [], lastPush: justPushed }, "checks-not-started"],
  [
    "only Purser's own status is there yet",
    { checks: [check(OWN_STATUS)], lastPush: justPushed },
    "checks-not-started",
  ],
  ["an approval is missing", { rules: [oneApproval] }, "approvals-missing"],
  [
    "the stricter of two rules is unmet",
    { rules: [oneApproval, { type: "approvals", count: 2 }], reviews: [review("approved"), review("approved")] },
    "approvals-missing",
  ],
  [
    "an outsider approved",
    { rules: [oneApproval], reviews: [review("approved", { counts: false })] },
    "approvals-missing",
  ],
  [
    "the approval was dismissed",
    { rules: [oneApproval], reviews: [review("approved"), review("dismissed")] },
    "approvals-missing",
  ],
  ["the forge wants a review", { reviewDecision: "required" }, "approvals-missing"],
  [
    "the approval is stale",
    { rules: [oneApproval, { type: "fresh-approvals" }], reviews: [review("approved", { stale: true })] },
    "approvals-stale",
  ],
  [
    "a code owner has not reviewed",
    { rules: [{ type: "code-owners" }], awaitedReviewers: [owner] },
    "code-owner-review",
  ],
  [
    "a requested review is outstanding",
    { rules: [{ type: "requested-reviews" }], awaitedReviewers: [{ ...owner, codeOwner: false }] },
    "requested-review",
  ],
  [
    "the pusher approved their own push",
    { rules: [{ type: "last-push-approval" }], reviews: [review("approved", { author: "Developer" })] },
    "last-push-unapproved",
  ],
  [
    "changes were requested, then commented on",
    { reviews: [review("changes-requested"), review("commented")] },
    "changes-requested",
  ],
  ["the forge says that changes were requested", { reviewDecision: "changes-requested" }, "changes-requested"],
  ["a thread is unresolved", { threads: [thread(true), thread(false)] }, "unresolved-thread"],
  ["its parent is open", { parents: [parent] }, "open-parent"],
  ["it lacks its parent's tip", { parents: [parent], behind }, "behind-parent", "open-parent"],
  ["policy requires Purser's review", { policy: "require_review = true" }, "purser-review-missing"],
  ["there is a doubt as well", { mergeState: "conflicts", rules: unread("refused") }, "conflicts", "unreadable"],
])("blocked when %s", (_when, facts, ...codes) => {
  expect(outcome(facts)).toEqual(["blocked", ...codes]);
});

test.each([
  ...["rules", "checks", "mergeChecks", "reviews", "threads", "parents"].map((source) => [
    `${source} are unreadable`,
    { [source]: unread("refused") },
    "unreadable",
  ]),
  ["the checks are cut short", { checks: { items: [check("build")], total: 2, unreadable: null } }, "unreadable"],
  ["nothing says whether to expect checks", { checks: [], baseChecks: unread("refused") }, "unreadable"],
  [
    "being behind matters and is unreadable",
    { rules: [{ type: "up-to-date" }], behind: { unreadable: "refused" } },
    "unreadable",
  ],
  ["the policy is unreadable", { policyFile: { unreadable: "refused" } }, "unreadable"],
  ["the policy is misspelt", { policy: "require_reviews = true" }, "policy-invalid"],
  ["mergeability is uncomputed", { mergeState: "uncomputed" }, "mergeability-uncomputed"],
  ["the merge state is new", { mergeState: "unrecognised" }, "unrecognised"],
  ["a rule is new", { rules: [{ type: "unrecognised", name: "moon_phase" }] }, "unrecognised"],
  ["a check's result is new", { checks: [check("build", "unrecognised")] }, "unrecognised"],
  ["a review's state is new", { reviews: [review("unrecognised")] }, "unrecognised"],
  ["the forge blocks without explanation", { mergeState: "blocked" }, "forge-blocks"],
  [
    "the forge blocks although Purser's status passed",
    { mergeState: "blocked", rules: [requires(OWN_STATUS)], checks: [check("build"), check(OWN_STATUS)] },
    "forge-blocks",
  ],
  ["the head kept moving", { steady: false }, "head-moving"],
  ["it is behind under hidden rules", { rules: [{ type: "hidden" }], behind }, "rules-hidden"],
  [
    "an approval is stale under hidden rules",
    { rules: [{ type: "hidden" }, oneApproval], reviews: [review("approved", { stale: true })] },
    "rules-hidden",
  ],
])("promise 6: unknown when %s", (_when, facts, code) => {
  expect(outcome(facts)).toEqual(["unknown", code]);
});

test.each([
  ["all is in order", {}],
  ["it is behind and no rule minds", { behind }],
  ["hidden rules have nothing to object to", { rules: [{ type: "hidden" }] }],
  [
    "a documented rule is the forge's to judge",
    { rules: [{ type: "left-to-forge", name: "required_linear_history" }] },
  ],
  ["an approval says LGTM", { rules: [oneApproval], reviews: [review("approved", { text: "LGTM" })] }],
  ["an old approval is good enough", { rules: [oneApproval], reviews: [review("approved", { stale: true })] }],
  ["an objection became an approval", { reviews: [review("changes-requested"), review("approved")] }],
  [
    "one of two code owners approved",
    { rules: [{ type: "code-owners" }], awaitedReviewers: [owner], reviewDecision: "approved" },
  ],
  ["someone else approved the last push", { rules: [{ type: "last-push-approval" }], reviews: [review("approved")] }],
  ["the right app reported", { rules: [requires("build", "1")], checks: [check("build", "passed", { app: "1" })] }],
  [
    "only Purser's own status holds the forge back",
    { mergeState: "blocked", rules: [requires(OWN_STATUS)], checks: [check("build"), check(OWN_STATUS, "failed")] },
  ],
  ["another table of purser.toml is wrong", { policyFile: { value: "mode = 3" } }],
  ["Purser's review approves", { policy: "require_review = true", comments: [purserReview()] }],
  ["a maintainer commented before the push", { comments: [comment("Wait", { changedAt: PUSHED - 1 })] }],
  ["there is no CI", { checks: [], baseChecks: [], lastPush: justPushed }, "no-checks"],
  ["no check started in 5 minutes", { checks: [] }, "no-checks"],
  ["a check fails on the base too", { checks: [failed], baseChecks: [failed] }, "check-fails-on-base"],
  ["policy ignores a failing check", { checks: [failed], policy: 'ignore_checks = ["build"]' }, "check-ignored"],
  [
    "a required check was skipped",
    { rules: [requires("build")], checks: [check("build", "skipped")] },
    "checks-skipped",
    "required-check-skipped",
  ],
  ["a maintainer commented after the push", { comments: [comment("Wait")] }, "maintainer-comment"],
  [
    "an outsider requested changes",
    { reviews: [review("changes-requested", { counts: false, byMaintainer: false })] },
    "outsider-requested-changes",
  ],
  ["the comments are unreadable", { comments: unread("refused") }, "comments-unread"],
  ["nobody can tell whether auto-merge is on", { change: { pendingMerge: "unknown" } }, "auto-merge-unread"],
  [
    "a label will make a bot merge it",
    { change: { labels: ["Ship"] }, policy: 'merge_labels = ["ship"]' },
    "merge-label",
  ],
])("ready when %s", (_when, facts, ...notes) => {
  expect(outcome(facts)).toEqual(["ready"]);
  expect(judge(readyChange(facts), ATTENDED).notes.map(({ code }) => code)).toEqual(notes);
});

describe("with no person's approval", () => {
  const reviewed = (facts) => ({ comments: [purserReview()], ...facts });
  const lint = check("lint");
  const { text } = purserReview();

  test.each([
    ["no check passed", { checks: [], baseChecks: [] }, "no-passing-check"],
    ["a check fails on the base too", { checks: [lint, failed], baseChecks: [failed] }, "check-failed"],
    [
      "a required check was skipped",
      { rules: [requires("build")], checks: [lint, check("build", "skipped")] },
      "required-check-skipped",
    ],
    ["a maintainer commented", { comments: [purserReview(), comment("Wait")] }, "maintainer-comment"],
    [
      "a maintainer left a review that only comments",
      { reviews: [review("commented", { text: "Wait" })] },
      "maintainer-comment",
    ],
    [
      "a maintainer's words carry a copied seal",
      { comments: [purserReview(), comment(`Wait\n${text}`)] },
      "maintainer-comment",
    ],
    ["there is no review", { comments: [] }, "purser-review-missing"],
    ["the review is of another head", { comments: [purserReview({ head: "b".repeat(40) })] }, "purser-review-missing"],
    ["the review is of another base", { comments: [purserReview({ base: "release" })] }, "purser-review-missing"],
    ["the review was copied from another change", { comments: [purserReview({ change: 8 })] }, "purser-review-missing"],
    [
      "the review was copied from another host",
      { comments: [purserReview({ repository: "other.test/acme/widgets" })] },
      "purser-review-missing",
    ],
    [
      "the review's key is unknown",
      { comments: [{ ...purserReview({ key: otherKey }), byMaintainer: false }] },
      "purser-review-missing",
    ],
    [
      "an old approval was posted again",
      { comments: [purserReview({ approves: false }), purserReview({ signedAt: NOW - 1 })] },
      "purser-review-objects",
    ],
  ])("blocked when %s", (_when, facts, code) => {
    expect(outcome(reviewed(facts), UNATTENDED)).toEqual(["blocked", code]);
  });

  test.each([
    ["this installation reviewed it", {}],
    [
      "a key that the base lists reviewed it",
      { comments: [purserReview({ key: otherKey })], policy: `review_keys = ["${reviewKeyOf(otherKey)}"]` },
    ],
    ["an approval says LGTM", { reviews: [review("approved", { text: "LGTM" })] }],
    ["an outsider commented", { comments: [purserReview(), comment("+1", { byMaintainer: false })] }],
  ])("ready when %s", (_when, facts) => {
    expect(outcome(reviewed(facts), UNATTENDED)).toEqual(["ready"]);
  });

  test("unknown when a comment may be missing", () => {
    const comments = { items: [purserReview()], total: 2, unreadable: null };
    expect(outcome({ comments }, UNATTENDED)).toEqual(["unknown", "unreadable"]);
  });
});

test("labels each failure's origin, and shows skipped apart from passed", () => {
  const checks = [...["a", "b", "c"].map((name) => check(name, "failed")), check("d", "skipped"), check("e")];
  const verdict = judge(readyChange({ checks, baseChecks: [check("a"), check("b", "failed")] }), ATTENDED);
  expect(verdict.checks.map(({ state, origin }) => origin ?? state)).toEqual([
    "fix-in-change",
    "fails-on-base",
    "origin-unknown",
    "skipped",
    "passed",
  ]);
  expect(verdict.satisfied).toContain("1 check passed");
});

test("an open parent does not explain the forge's block, since a stack's merge sets it aside", () => {
  expect(outcome({ parents: [parent], mergeState: "blocked" })).toEqual(["blocked", "open-parent", "forge-blocks"]);
});

test("a refusal's reasons stay one short line of plain text", () => {
  const checks = Array.from({ length: 500 }, (_, index) => check(`\u001b[2Jjob\n${index}`, "failed"));
  const text = describeReasons(judge(readyChange({ checks }), ATTENDED));
  expect(text).not.toMatch(/\p{Cc}/u);
  expect(text).toMatch(/^Check .{300,1500} purser gate lists 492 more\.$/);
});
