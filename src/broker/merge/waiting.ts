import { setTimeout as pause } from "node:timers/promises";
import { describeReasons } from "../../gate/describe.ts";
import type { Problem } from "../../platform/failure.ts";
import type { Evidence } from "../../roles/evidence.ts";
import { ForgeFailure } from "../../roles/forge.ts";
import { mayGoUnattended, nextStep } from "./clearance.ts";
import { backingOff, type Mandate, type WaitingParts } from "./job.ts";
import { type MergeReport, reportOn, stoppedBy } from "./report.ts";

/** A pulse can miss a change, so a full snapshot is taken this often regardless. */
const RECAPTURE_MS = 120_000;

const CONFLICT_RECHECK_MS = 5000;

/** Resolves to the snapshot that the write may rest on, or to the report of why there will be no write. */
export async function clear(mandate: Mandate, parts: WaitingParts, seen?: Evidence): Promise<Evidence | MergeReport> {
  const { order } = mandate;
  const { actor, signal } = parts;
  const tell = (report: Parameters<typeof reportOn>[1]) => parts.tell(reportOn(order, report));
  let earlier = seen;
  let pulse: string | undefined;
  for (;;) {
    signal.throwIfAborted();
    const latest = await actor.forge.evidence(order.change).catch((error: unknown) => {
      if (order.whenReady && error instanceof ForgeFailure && error.persistence !== "permanent") return undefined;
      throw error;
    });
    const step = latest && nextStep(order, mandate.approval !== undefined, earlier, latest);
    if (step?.next === "stop")
      return reportOn(order, { outcome: stoppedBy(step.verdict), verdict: step.verdict, problem: step.problem });
    const withdrawn = await lostAuthority(mandate, parts, step?.next === "settle" ? step.ms : 0);
    if (withdrawn) return reportOn(order, { outcome: "blocked", problem: withdrawn });

    if (!latest || !step) {
      earlier = undefined;
      await tell({ outcome: "waiting", progress: "the forge cannot be reached" });
      pulse = await watch(mandate, parts, pulse);
    } else if (step.next === "write") {
      await tell({ outcome: "merging" });
      signal.throwIfAborted();
      return latest;
    } else if (step.next === "settle") {
      earlier = latest;
      if (step.ms === 0) continue;
      const progress = `letting it settle for ${Math.ceil(step.ms / 1000)} s, since it changed recently`;
      await tell({ outcome: "merging", progress });
      await waitOrWithdrawn(mandate, parts, step.ms);
    } else if (step.next === "recheck") {
      if (earlier?.mergeState !== "conflicts") earlier = latest;
      await tell({ outcome: "waiting", verdict: step.verdict, progress: "seeing whether the conflict lasts" });
      await waitOrWithdrawn(mandate, parts, CONFLICT_RECHECK_MS);
    } else {
      earlier = undefined;
      await tell({ outcome: "waiting", verdict: step.verdict, progress: describeReasons(step.verdict) });
      pulse = await watch(mandate, parts, pulse);
    }
  }
}

/** Why the mandate will not hold in `ms`, if it will not. */
async function lostAuthority(
  { order, approval, deadline }: Mandate,
  { approvals, authority, actor }: WaitingParts,
  ms: number,
): Promise<Problem | undefined> {
  const state = approval && (await approvals.find(actor.owner, approval)).state;
  if (state === "denied") {
    return {
      code: "approval-denied",
      message: `Approval ${approval} was taken back, so nothing was merged.`,
      fix: "Ask again if you want it after all.",
    };
  }
  // A person's approval outlasts the session that asked for it. What was allowed to a session ends with it.
  if (!approval && (await actor.hasEnded())) {
    return {
      code: "session-ended",
      message: "The session that asked for this merge has ended.",
      fix: "Use purser merge.",
    };
  }
  if (!approval && !mayGoUnattended(order, await authority(actor.owner), actor.grant)) {
    return {
      code: "authority-raised",
      message: "The authority setting was raised while this merge waited, so it now takes a person's approval.",
      fix: "Repeat the command.",
    };
  }
  if (state !== "lapsed" && Date.now() + ms < deadline) return undefined;
  return {
    code: "approval-lapsed",
    message: "The approval does not last until the change is ready and quiet.",
    fix: "Repeat the command later, or with --when-ready.",
  };
}

/** Waits, but no longer than until an approval is decided, since that may be this one being taken back. */
async function waitOrWithdrawn(
  { approval }: Mandate,
  { approvals, signal }: WaitingParts,
  ms: number,
): Promise<boolean> {
  const withdrawn = new AbortController();
  const notice = (id: string) => id === approval && withdrawn.abort();
  approvals.on("answered", notice);
  await pause(ms, undefined, { signal: AbortSignal.any([signal, withdrawn.signal]) }).catch(() => {});
  approvals.off("answered", notice);
  signal.throwIfAborted();
  return withdrawn.signal.aborted;
}

/** Resolves, once a new snapshot is worth taking, to the pulse that will have come before it. */
async function watch(mandate: Mandate, parts: WaitingParts, known: string | undefined): Promise<string | undefined> {
  for (const delay of backingOff(500, RECAPTURE_MS)) {
    if (await waitOrWithdrawn(mandate, parts, delay)) break;
    const pulse = await parts.actor.forge.pulse(mandate.order.change, mandate.order.head).catch(() => known);
    if (pulse !== known) return pulse;
  }
  return known;
}
