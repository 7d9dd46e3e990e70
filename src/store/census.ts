import type { Database } from "./schema.ts";

export type Census = Awaited<ReturnType<typeof takeCensus>>;

/** How much is under way, by state. Nothing that has ended is counted, so it stays quick however large the store is. */
export async function takeCensus(db: Database) {
  const counted = db.fn.countAll<number>().as("count");
  const of = async (query: { executeTakeFirstOrThrow(): Promise<{ count: number }> }) =>
    (await query.executeTakeFirstOrThrow()).count;
  const runs = (state: "running" | "waiting") => of(db.selectFrom("runs").select(counted).where("state", "=", state));
  const events = (state: "pending" | "set-aside") =>
    of(db.selectFrom("inbox").select(counted).where("state", "=", state));
  const approvals = db.selectFrom("approvals").select(counted).where("pending_key", "is not", null);
  return {
    sessions: { running: await of(db.selectFrom("sessions").select(counted).where("state", "=", "running")) },
    runs: { running: await runs("running"), waiting: await runs("waiting") },
    approvals: { pending: await of(approvals.where("expires_at", ">", Date.now())) },
    merges: { active: await of(db.selectFrom("merges").select(counted).where("active_key", "is not", null)) },
    events: { pending: await events("pending"), "set-aside": await events("set-aside") },
  };
}
