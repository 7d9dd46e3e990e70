import { Failure } from "../../platform/failure.ts";
import type { Step } from "../engine/workflow.ts";
import { journalOf } from "./records.ts";
import type { RunTrace } from "./scene.ts";

/**
 * Tells a step's writes whether one whose outcome is unknown may be sent again. That takes a person's retry of the run,
 * and each retry counts once. A step that is repeated after a crash or on another server has nobody's say.
 * `attended` is for the first try, when a person has just asked for the very write.
 */
export async function resendingOnRetry<T>(
  run: RunTrace,
  { key, retries }: Pick<Step, "key" | "retries">,
  send: (again: boolean) => Promise<T>,
  attended = false,
): Promise<T> {
  const journal = journalOf<{ retries: number; ended?: "unknown" }>(run, key);
  const tries = await journal.read();
  const latest = Math.max(...tries.map((each) => each.retries));
  const wasInDoubt = tries.some((each) => each.retries === latest && each.ended === "unknown");
  const again = tries.length === 0 ? attended : wasInDoubt && latest < retries;
  if (again) await journal.add({ retries });
  return send(again).catch(async (error: unknown) => {
    if (error instanceof Failure && error.problem.code === "outcome-unknown")
      await journal.add({ retries, ended: "unknown" });
    throw error;
  });
}
