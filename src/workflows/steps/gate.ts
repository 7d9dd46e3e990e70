import { verdictOn } from "../../broker/merge/clearance.ts";
import { onlyConflicts } from "../../gate/prospects.ts";
import type { Verdict } from "../../gate/verdict.ts";
import type { Change, Numbered } from "../../roles/forge.ts";
import type { Delivery } from "../delivery/task.ts";
import { waitAtPaces } from "./paces.ts";

/** Many checks are quick, so the first looks come sooner. */
const PACES = {
  first: [
    { everyMs: 1000, timeoutMs: 15_000 },
    { everyMs: 5000, timeoutMs: 105_000 },
  ],
  thenEveryMs: 20_000,
};

const CONFLICT_PATIENCE_MS = 4000;

async function freshVerdict({ tools }: Delivery, { path, number }: Numbered): Promise<Verdict> {
  return verdictOn(await (await tools.actor()).forge.evidence({ path, number }), true);
}

export function gate(run: Delivery, change: Numbered): Promise<Verdict> {
  return run.step("gate", () => freshVerdict(run, change));
}

export const awaitsForge = ({ reasons }: Verdict) => reasons.some(({ waitsFor }) => waitsFor === "forge");

/** Looks at the forge until `look` gives something. Undefined when the profile's longest wait has passed first. */
export function lookUntil<T>(run: Delivery, name: string, look: () => Promise<T | undefined>): Promise<T | undefined> {
  return waitAtPaces(run, name, look, { ...PACES, timeoutMs: run.task.bounds.waitMinutes * 60_000 });
}

/**
 * The verdict once nothing in it waits for the forge. If the wait runs out, `awaitsForge` is still true of it. After a
 * push, give the head that it replaced as `stale`: a forge may go on showing that for a moment.
 */
export async function awaitChecks(run: Delivery, change: Numbered, stale?: string): Promise<Verdict> {
  const look = async () => {
    const verdict = await freshVerdict(run, change);
    const isOver = verdict.change?.state !== "open" || (verdict.head !== stale && !awaitsForge(verdict));
    return isOver ? verdict : undefined;
  };
  const settled = async () => (await lookUntil(run, "checks", look)) ?? gate(run, change);
  const verdict = await settled();
  if (!onlyConflicts(verdict)) return verdict;
  // Some forges report a conflict while they are still looking.
  await run.sleep("whether the conflict lasts", CONFLICT_PATIENCE_MS);
  return settled();
}

/** Waits until the forge no longer shows the change at the head that a push replaced. */
export function awaitPush(run: Delivery, { path, number }: Numbered, stale: string): Promise<Change | undefined> {
  return lookUntil(run, "the new head", async () => {
    const change = await (await run.tools.actor()).forge.change({ path, number });
    return change?.head.commit === stale && change.state === "open" ? undefined : change;
  });
}
