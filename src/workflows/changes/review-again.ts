import type { Numbered } from "../../roles/forge.ts";
import type { Delivery, Ending, Work } from "../delivery/task.ts";
import { endedTopic } from "../engine/workflow.ts";
import { awaitPush } from "../steps/gate.ts";
import { waitForever } from "../steps/paces.ts";

/** Runs one of the reviews on a change that this run has pushed to, once the forge no longer shows it at `stale`. */
export async function reviewPushed(run: Delivery, review: Work, on: Numbered, stale: string): Promise<Ending> {
  await awaitPush(run, on, stale);
  return review(run);
}

/** Waits for the review that the push has set off, and says what that found. */
export async function awaitBuiltInReview(run: Delivery, on: Numbered, stale: string): Promise<string> {
  await awaitPush(run, on, stale);
  const { builtInReview } = run.tools;
  const id = await run.step("join the review", () => builtInReview.join(on));
  const paces = { first: [], thenEveryMs: 60_000, topic: endedTopic(id) };
  return waitForever(run, `the review in run ${id}`, () => builtInReview.read(id), paces);
}
