import { z } from "zod";
import { awaitsOwnStatus } from "../../gate/own-status.ts";
import { shortId } from "../../git/object-id.ts";
import { defineWorkflow } from "../engine/workflow.ts";
import { carryOut, say } from "./carry-out.ts";
import { type BuiltInRun, type Order, subjectSchema } from "./subject.ts";
import { watchHead } from "./watching.ts";

/** Every Purser knows this for a label that sets off a merge, so no session can put it on without the gate and a yes. */
export const MERGE_LABEL = "merge-when-ready";

export const isTheLabel = (label: string) => label.toLowerCase() === MERGE_LABEL;

const MOVED = `This was not merged, because it has new commits since it was labelled. To have those merged, take \`${MERGE_LABEL}\` off and put it on again.`;

/** Waits until the head that was labelled is ready, then asks for its merge as a comment would have. */
export const mergeWhenReady = defineWorkflow({
  name: "merge-when-ready",
  version: 1,
  input: subjectSchema.extend({ order: z.custom<Order & { head: string }>() }),
  async run(run: BuiltInRun, { order, ...subject }): Promise<{ summary: string }> {
    await run.phase(`Waiting until ${shortId(order.head)} is ready`);
    const seen = await watchHead(run, subject, order.head, (evidence, { verdict }) => {
      if (!evidence.change.labels.some(isTheLabel)) return { isWanted: false };
      return verdict === "ready" && !awaitsOwnStatus(evidence) ? { isWanted: true } : undefined;
    });
    if (!("over" in seen)) return seen.isWanted ? carryOut(run, subject, order) : { summary: "The label was removed." };
    if (seen.over === "moved") await say(run, subject, MOVED);
    return { summary: `Nothing was merged: ${seen.over === "moved" ? "the head moved" : `it is ${seen.over}`}.` };
  },
});
