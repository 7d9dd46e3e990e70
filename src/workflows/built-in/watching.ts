import { verdictOn } from "../../broker/merge/clearance.ts";
import type { Verdict } from "../../gate/verdict.ts";
import type { Evidence } from "../../roles/evidence.ts";
import { waitForever } from "../steps/paces.ts";
import { type BuiltInRun, commitTopic, type Subject } from "./subject.ts";

const MINUTE_MS = 60_000;

/** Events make it look at once. These looks are for what raises none, such as a thread being resolved. */
const PACES = {
  first: [
    { everyMs: 4000, timeoutMs: 12_000 },
    { everyMs: MINUTE_MS, timeoutMs: 5 * MINUTE_MS },
    { everyMs: 5 * MINUTE_MS, timeoutMs: 60 * MINUTE_MS },
  ],
  thenEveryMs: 30 * MINUTE_MS,
};

/** Why there is nothing left to watch. */
export type Over = { over: "switched-off" | "closed" | "moved" };

/** Judges a change at one head, again and again, until `notice` makes something of it. */
export async function watchHead<T extends object>(
  run: BuiltInRun,
  { connection, topic }: Subject,
  head: string,
  notice: (evidence: Evidence, verdict: Verdict) => Promise<T | undefined> | T | undefined,
): Promise<T | Over> {
  async function look(): Promise<T | Over | undefined> {
    if (!(await run.tools.isOn())) return { over: "switched-off" };
    const evidence = await (await run.tools.actor()).forge.evidence(topic);
    const { change } = evidence;
    if (change.state !== "open") return { over: "closed" };
    return change.head.commit === head ? notice(evidence, verdictOn(evidence, true)) : { over: "moved" };
  }
  return waitForever(run, "a new verdict", look, { ...PACES, topic: commitTopic(connection, topic.path, head) });
}
