import { z } from "zod";
import { asksToStop } from "../../routing/stopping.ts";
import { defineWorkflow } from "../engine/workflow.ts";
import { HELP, stopText } from "./answers.ts";
import { carryOut, say } from "./carry-out.ts";
import { type BuiltInRun, type Order, subjectSchema } from "./subject.ts";

const WANTS_HELP = /^(?:help[.!?]*)?$/i;

/** Answers one comment that starts with the mention. */
export const commentCommand = defineWorkflow({
  name: "comment-command",
  version: 1,
  input: subjectSchema.extend({ order: z.custom<Order>() }),
  async run(run: BuiltInRun, { order, ...subject }): Promise<{ summary: string }> {
    if (asksToStop(order.words)) {
      const stopped = stopText(await run.step("stop", () => run.tools.stopAll()));
      await say(run, subject, stopped);
      return { summary: stopped };
    }
    if (!WANTS_HELP.test(order.words)) return carryOut(run, subject, order);
    await say(run, subject, HELP);
    return { summary: "Said what can be asked." };
  },
});
