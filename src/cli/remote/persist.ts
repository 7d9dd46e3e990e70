import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { DAEMON_LEAVING } from "../../server/api/protocol.ts";
import { chosen } from "./choice.ts";

/** The network, the server, its database or the session's node is gone, and may be back. */
const OUTAGES = ["daemon-lost", DAEMON_LEAVING, "store-failed", "node-unreachable"];

const LONGEST_PAUSE_MS = 2000;

/** For a call whose caller is waiting, as opposed to a terminal that is open. */
const BRIEF_PATIENCE_MS = 60_000;

/** In a row, with no answer in between. */
const MOST_RECONNECTIONS = 5;

export const isOutage = (error: unknown) => error instanceof Failure && OUTAGES.includes(error.problem.code);

interface Persisting {
  patienceMs?: number;
  signal?: AbortSignal;
}

/** Repeats a call that is safe to repeat, through an outage. Time that this machine spends asleep is not counted. */
export async function persist<T>(call: () => Promise<T>, how: Persisting = {}): Promise<T> {
  const { patienceMs = BRIEF_PATIENCE_MS, signal } = how;
  for (let waited = 0, tries = 0; ; tries++) {
    const began = performance.now();
    try {
      return await call();
    } catch (error) {
      if (!isOutage(error) || waited >= patienceMs) throw error;
      await pause(Math.min(50 * 2 ** tries, LONGEST_PAUSE_MS), undefined, { signal }).catch(() =>
        Promise.reject(error),
      );
      waited += Math.min(performance.now() - began, BRIEF_PATIENCE_MS / 4);
    }
  }
}

/** Waits on something that is stored, and so outlives a daemon or a server that restarts. `fix` says how to find it later. */
export async function awaitStored<T>(ask: () => Promise<T>, fix: string): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await (chosen.server ? persist(ask) : ask());
    } catch (error) {
      if (!(error instanceof Failure) || error.problem.code !== "daemon-lost") throw error;
      if (tries === MOST_RECONNECTIONS) throw new Failure({ ...error.problem, fix });
      await pause(100 * tries);
    }
  }
}
