import { RunStore } from "../runs.ts";
import type { Database } from "../schema.ts";
import type { Restoring } from "./tables.ts";

/** They lapse, which whatever waits for one already understands. */
export function voidApprovals(db: Database, { now }: Restoring) {
  return db
    .updateTable("approvals")
    .set({ expires_at: now, pending_key: null })
    .where("expires_at", ">", now)
    .execute();
}

/** A merge under way carries its approval with it, so it must not be taken up again. */
export async function stopMerges(db: Database): Promise<void> {
  const problem = {
    code: "restored",
    message: "This merge was under way in a backup that has been restored. It may have happened since.",
    fix: "Look on the forge, and repeat the command if it has not.",
  };
  for (const { id, report } of await db
    .selectFrom("merges")
    .selectAll()
    .where("active_key", "is not", null)
    .execute()) {
    const stopped = JSON.stringify({ ...JSON.parse(report), outcome: "unknown", progress: undefined, problem });
    await db.updateTable("merges").set({ active_key: null, report: stopped }).where("id", "=", id).execute();
  }
}

export async function pauseRuns(db: Database): Promise<void> {
  const runs = new RunStore(db);
  for (const { id } of await runs.unfinished({})) {
    const message = `Run ${id} was paused by a restore. What it did after the backup was made is not on record.`;
    const fix = `Look on the forge. Then purser runs resume ${id} carries on from its last recorded step, or purser runs cancel ${id} ends it.`;
    await runs.end({ id }, { state: "paused", problem: { code: "run-paused", message, fix } });
  }
}

/** A node that still runs one gets no lease for it, so it ends the session and keeps its work. */
export function interruptSessions(db: Database, { now, node = "" }: Restoring) {
  return db
    .updateTable("sessions")
    .set({ state: "interrupted", ended_at: now })
    .where("state", "=", "running")
    .where("node", "!=", node)
    .execute();
}
