import { expect, test } from "vitest";
import { FORK_POINT, OWN_KEY, purserReview, readyChange } from "../../test/gate/evidence.ts";
import { withForkPoint } from "./fork-point.ts";
import { judge } from "./judge.ts";
import { reviewKeyOf } from "./review-verdict.ts";

const installation = { reviewKey: reviewKeyOf(OWN_KEY), objectedAt: null };
const reviewed = readyChange({ comments: [purserReview()], installation, forkPoint: undefined });
const verdictOn = (evidence) => judge(evidence, { unattended: true }).verdict;

test.each([
  ["stands where it did", FORK_POINT, false, "ready"],
  ["has moved on", "b".repeat(40), true, "ready"],
  ["has lost commits to a force push", "b".repeat(40), false, "blocked"],
])("an approving review, where the base %s", async (_how, tip, isAncestor, verdict) => {
  const forge = { branchTip: async () => tip, isAncestor: async () => isAncestor };
  expect(verdictOn(await withForkPoint(reviewed, forge))).toBe(verdict);
});

test("an approving review does not count until the base has been looked at", () => {
  expect(verdictOn(reviewed)).toBe("unknown");
});
