import { setTimeout as pause } from "node:timers/promises";
import type { Store } from "../../store/open.ts";

/** The store waits out a restart of its database, and a probe cannot. */
const ANSWER_WITHIN_MS = 900;

export function databaseAnswers(store: Store): Promise<boolean> {
  const answer = store.members.organisations().then(
    () => true,
    () => false,
  );
  return Promise.race([answer, pause(ANSWER_WITHIN_MS, false, { ref: false })]);
}
