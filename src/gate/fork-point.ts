import type { Evidence } from "../roles/evidence.ts";
import type { ForgeReads } from "../roles/forge.ts";
import { reading } from "./gathering.ts";
import { reviewKeysOf } from "./judge.ts";
import { latestReview } from "./rules/feedback.ts";

/** Adds what the gate must know to count an approving review. Without one, the forge is asked nothing. */
export async function withForkPoint(evidence: Evidence, forge: ForgeReads): Promise<Evidence> {
  const review = latestReview(evidence, reviewKeysOf(evidence));
  const { path, base, state } = evidence.change;
  if (!review?.approves || state !== "open") return evidence;
  const commit = review.forkPoint;
  const inBase = forge
    .branchTip(path, base.branch)
    .then((tip) => tip === commit || (tip !== undefined && forge.isAncestor(path, commit, tip)));
  return { ...evidence, forkPoint: { commit, inBase: await reading(inBase) } };
}
