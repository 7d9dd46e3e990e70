import { materialDifferences } from "../../gate/compare.ts";
import { judge } from "../../gate/judge.ts";
import { canBecomeReady, onlyConflicts } from "../../gate/prospects.ts";
import { settlesInMs } from "../../gate/settle.ts";
import type { Verdict } from "../../gate/verdict.ts";
import type { Problem } from "../../platform/failure.ts";
import type { ActionName } from "../../policy/actions.ts";
import { type Authority, allowedBeforehand } from "../../policy/authority.ts";
import type { Grant } from "../../policy/grant.ts";
import type { Evidence } from "../../roles/evidence.ts";
import type { Numbered } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import { departure, type Order } from "./order.ts";

/** How long a conflict must last before a merge that is waiting gives up on it. */
const CONFLICT_PATIENCE_MS = 60_000;

/** What to do next about an approved merge. */
export type Step =
  | { next: "write" }
  /** Take another snapshot after this long, and compare. */
  | { next: "settle"; ms: number }
  | { next: "watch"; verdict: Verdict }
  /** Look again soon, to see whether the conflict lasts. */
  | { next: "recheck"; verdict: Verdict }
  | { next: "stop"; verdict?: Verdict; problem?: Problem };

export function verdictOn(evidence: Evidence, attended: boolean): Verdict {
  return judge(evidence, { unattended: !attended });
}

/** Whether the user has allowed, beforehand, everything in the order: leave to merge is not leave for its extras. */
export function mayGoUnattended(order: Order, authority: Authority, grant: Grant): boolean {
  const needs: ActionName[] = ["merge"];
  if (order.deleteBranch) needs.push("push-other-branch");
  // Its words could come from another repository, which may be private.
  if ((order.title || order.message || order.thank) && grant.repositories.length > 1) needs.push("write-public");
  return needs.every((name) => allowedBeforehand(name, { authority, grant, leased: false }));
}

function mergedMeanwhile(change: Numbered): Problem {
  return {
    code: "already-merged",
    message: `${refOf(change)} has been merged some other way, so Purser wrote nothing.`,
    fix: "The change's page says by whom.",
  };
}

export function changedSinceApproval(change: Numbered, how: string): Problem {
  return {
    code: "changed-since-approval",
    message: `${refOf(change)} was not merged, because it is not as it was approved: ${how}.`,
    fix: "Look at it again, then repeat the command.",
  };
}

/** The write comes only after two ready snapshots that agree, of which the later is of a change that has been quiet. */
export function nextStep(order: Order, attended: boolean, earlier: Evidence | undefined, latest: Evidence): Step {
  const { change } = order;
  if (latest.change.state === "merged") return { next: "stop", problem: mergedMeanwhile(change) };
  const departed = departure(order, latest);
  if (departed) return { next: "stop", problem: changedSinceApproval(change, departed) };

  const verdict = verdictOn(latest, attended);
  if (verdict.verdict !== "ready") {
    if (!order.whenReady) return { next: "stop", verdict };
    if (canBecomeReady(verdict)) return { next: "watch", verdict };
    const lastedMs = earlier?.mergeState === "conflicts" ? latest.capturedAt - earlier.capturedAt : 0;
    return { next: onlyConflicts(verdict) && lastedMs < CONFLICT_PATIENCE_MS ? "recheck" : "stop", verdict };
  }
  if (latest.merging.below.length > 0) {
    const message = `Merging ${refOf(change)} would also merge #${latest.merging.below.join(", #")}, whose heads the forge cannot pin.`;
    return { next: "stop", problem: { code: "stack-below", message, fix: "Use purser stack merge." } };
  }

  const differences = earlier ? materialDifferences(earlier, latest) : [];
  if (differences.length > 0 && !order.whenReady)
    return { next: "stop", problem: changedSinceApproval(change, differences.join("; ")) };
  const ms = settlesInMs(latest, order.settleMs);
  const agreed = earlier !== undefined && differences.length === 0 && verdictOn(earlier, attended).verdict === "ready";
  return agreed && ms === 0 ? { next: "write" } : { next: "settle", ms };
}
