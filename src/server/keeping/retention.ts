import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { SPEAKING } from "../../review/ledger/dismissals.ts";
import type { Period } from "../../store/keeping/tables.ts";
import type { Services } from "../api/context.ts";
import { tidyEndedRuns } from "../run-leftovers.ts";

const DAY_MS = 86_400_000;

/** Between two pieces of work, for everybody else who needs the store. */
const BREATH_MS = 2;

export interface Expired {
  sessions: number;
  runs: number;
  auditEntries: number;
  /** Sessions that are past their time, but hold work, are needed, or are on a node that cannot be asked. */
  sessionsKept: number;
}

/** Removes what `[retention]` no longer keeps. It is safe to cut short, and for two servers to do at once. */
export async function expire(services: Services, now = Date.now()): Promise<Expired> {
  const { store, config } = services.accounts;
  // Not `lastGood`, whose fallback is the defaults: a slip in the file must not shorten a period that it sets.
  const { retention } = config.read();
  const before = (period: Period) => {
    const days = retention[`${period}_days`];
    return days === "forever" ? 0 : now - days * DAY_MS;
  };
  const sessions = await expireSessions(services, before("sessions"));
  await tidyEndedRuns(services);
  const runs = await total(store.retention.runs(before("runs"), (legs) => services.runs.forget(legs)));
  // A review tells an agent's comment from a person's by these entries, however old the comment is.
  const auditEntries = await total(store.retention.audit(before("audit"), SPEAKING));
  for (const period of ["sessions", "runs", "audit"] as const)
    await total(store.retention.others(period, before(period)));
  return { ...sessions, runs, auditEntries };
}

/** Newest first, so that a child goes before its parent is looked at. */
async function expireSessions({ accounts: { store }, hosts, log }: Services, before: number) {
  const counts = { sessions: 0, sessionsKept: 0 };
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await store.sessions.page({
      owner: undefined,
      until: before,
      limit: 200,
      cursor: cursor ?? undefined,
    });
    cursor = page.next;
    for (const { id } of page.items) {
      const [record] = await store.sessions.where({ id });
      if (!record || record.state === "running" || (record.endedAt ?? 0) >= before) continue;
      try {
        const host = (await store.retention.isNeeded(record)) ? undefined : await hosts.reachable(record);
        // Its own node takes a fresh look at its files, and refuses if any work exists only there.
        await host?.remove(id, false);
        counts[host ? "sessions" : "sessionsKept"]++;
      } catch (err) {
        if (!(err instanceof Failure)) log.error({ err, session: id }, "an old session was not removed");
        counts.sessionsKept++;
      }
    }
  }
  return counts;
}

async function total(pieces: AsyncIterable<number>): Promise<number> {
  let sum = 0;
  for await (const removed of pieces) {
    sum += removed;
    await pause(BREATH_MS);
  }
  return sum;
}
