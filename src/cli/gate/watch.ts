import { setTimeout as pause } from "node:timers/promises";
import { canBecomeReady, onlyConflicts } from "../../gate/prospects.ts";
import type { Verdict } from "../../gate/verdict.ts";
import { shortId } from "../../git/object-id.ts";
import { printable, shorten } from "../../platform/text.ts";
import { isPassingTrouble } from "../../roles/forge.ts";
import type { Judged, Subject } from "./subject.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;

/** A pulse misses some things, such as a resolved thread or time running out. */
const LONGEST_UNJUDGED_MS = 60_000;

/** For a doubt to clear or a forge to come back. A running check has no limit. */
const PATIENCE_MS = 120_000;

const CONFLICT_PATIENCE_MS = 4000;

/** Waiting cannot make it ready, or has nothing left to show. */
function isFinal(verdict: Verdict, conflictedMs: number): boolean {
  if (onlyConflicts(verdict)) return conflictedMs >= CONFLICT_PATIENCE_MS;
  return !canBecomeReady(verdict) || verdict.reasons.every(({ waitsFor }) => waitsFor !== "forge");
}

function awaitsChecks({ reasons }: Verdict): boolean {
  return reasons.some(({ effect, waitsFor }) => effect === "blocks" && waitsFor === "forge");
}

function progressOf({ head, checks, reasons }: Verdict): string {
  const pending = checks.filter(({ state, ignored }) => state === "pending" && !ignored).map(({ name }) => name);
  const text =
    pending.length > 0
      ? `${checks.length - pending.length} of ${checks.length} checks done; waiting for ${pending.join(", ")}`
      : (reasons.find(({ waitsFor }) => waitsFor === "forge")?.message ?? "seeing whether the conflict lasts");
  return printable(`${shortId(head)}: ${shorten(text, 140)}`);
}

/** Follows a change for as long as the forge is all that it waits for. `tell` gets each line of progress once. */
export async function watch(
  subject: Subject,
  tell: (line: string) => void,
  wait: (ms: number) => Promise<unknown> = pause,
): Promise<Judged> {
  let latest = await subject.judge();
  let [pulse, told] = ["", ""];
  let [pauseMs, unjudgedMs, stuckMs, conflictedMs] = [FIRST_PAUSE_MS, 0, 0, 0];
  const say = (line: string) => {
    if (line !== told) tell(line);
    told = line;
  };

  while (!isFinal(latest.verdict, conflictedMs) && stuckMs < PATIENCE_MS) {
    if (stuckMs === 0) say(progressOf(latest.verdict));
    await wait(pauseMs);
    unjudgedMs += pauseMs;
    stuckMs += pauseMs;
    const conflicted = onlyConflicts(latest.verdict);
    conflictedMs = conflicted ? conflictedMs + pauseMs : 0;
    pauseMs = Math.min(pauseMs * 1.25, LONGEST_PAUSE_MS);
    try {
      // The pulse comes first, so that anything that the verdict misses changes the next one.
      const beat = await subject.pulse(latest.verdict.head);
      if (beat !== pulse || unjudgedMs >= LONGEST_UNJUDGED_MS || conflicted || !awaitsChecks(latest.verdict)) {
        latest = await subject.judge();
        [pulse, unjudgedMs] = [beat, 0];
      }
      if (awaitsChecks(latest.verdict)) stuckMs = 0;
    } catch (error) {
      if (!isPassingTrouble(error) || stuckMs >= PATIENCE_MS) throw error;
      say(`${error.message} Still trying.`);
    }
  }
  return latest;
}
