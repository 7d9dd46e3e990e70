import { setTimeout as pause } from "node:timers/promises";
import { errnoOf, Failure, messageOf } from "../../platform/failure.ts";

/** Long enough for a restart or a failover, and shorter than the lease on a run. */
const PATIENCE_MS = 20_000;
const LONGEST_PAUSE_MS = 500;

/** Nothing listens, or PostgreSQL is starting, stopping or full. No statement has reached it. */
const TURNED_AWAY = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|CONNECT_TIMEOUT|57P03|53300)$/;

/** The connection broke. The statement may have been carried out. */
const CUT_OFF = /^(ECONNRESET|EPIPE|ETIMEDOUT|CONNECTION_\w+|57P0[12]|25P03|08...)$/;

/** The `pg` client gives these no code. */
const CUT_OFF_WORDS = /^(Connection terminated|Client has encountered|Query read timeout|timeout exceeded when)/;

export const wasTurnedAway = (error: unknown) => TURNED_AWAY.test(errnoOf(error) ?? "");

export const isOutage = (error: unknown) =>
  wasTurnedAway(error) || CUT_OFF.test(errnoOf(error) ?? "") || CUT_OFF_WORDS.test(messageOf(error));

export function databaseFailed(error: unknown): Failure {
  // A driver's own words can name the database's host and user, which are not every caller's to know.
  const cause = errnoOf(error) ?? "the connection was lost";
  return new Failure({
    code: "store-failed",
    message: `Purser's database does not answer (${cause}).`,
    fix: "Try again shortly. If it goes on, its operator should check PostgreSQL and PURSER_DATABASE_URL.",
  });
}

/** Repeats `attempt` while the database is away, for as long as a restart may take. */
export async function patiently<T>(attempt: () => Promise<T>, mayRepeat: (error: unknown) => boolean): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (let delay = 25; ; delay = Math.min(2 * delay, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isOutage(error)) throw error;
      if (!mayRepeat(error) || performance.now() > deadline) throw databaseFailed(error);
    }
    await pause(delay);
  }
}
