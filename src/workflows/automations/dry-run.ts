import { Failure } from "../../platform/failure.ts";
import { type Mode, modeCovers } from "../../policy/modes.ts";
import type { Automation, BlockStep } from "./definition.ts";
import type { Scope, Variables } from "./expression.ts";
import { asText, Deferred } from "./fields.ts";
import { type Walker, walk } from "./walk.ts";

export interface Rehearsal {
  steps: { line: number; depth: number; text: string; fields: Record<string, string> }[];
  outcome: "done" | "filtered" | "blocked" | "failed";
  summary: string;
}

/** What a run would do, with every value that is known beforehand filled in. It reads and writes nothing. */
export async function rehearse(automation: Automation, values: Variables, mode: Mode): Promise<Rehearsal> {
  const steps: Rehearsal["steps"] = [];
  const walker: Walker = {
    tell: ({ line }, text, depth) => void steps.push({ line, depth, text, fields: {} }),
    async perform(step, scope, depth) {
      const { [step.name]: main, ...fields } = shown(step, scope);
      steps.push({ line: step.line, depth, text: `${step.name}: ${main}`, fields });
      const needed = step.block.mode?.(step.fields) ?? mode;
      if (modeCovers(mode, needed)) return undefined;
      return { stopped: `It needs ${needed} mode, and the profile allows only ${mode}.` };
    },
  };
  try {
    const stop = await walk(automation.steps, { values }, walker);
    if (!stop) return { steps, outcome: "done", summary: "It would take these steps." };
    const what = stop.outcome === "filtered" ? "be filtered out" : "stop";
    return { steps, outcome: stop.outcome, summary: `It would ${what} at line ${stop.line}: ${stop.why}` };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { steps, outcome: "failed", summary: `It would fail. ${error.message} ${error.problem.fix}` };
  }
}

/** A block's fields as text. What the scope does not know is left as it is written. */
export function shown(
  { fields: { id: _id, may_fail: _mayFail, ...fields } }: BlockStep,
  scope: Scope,
): Record<string, string> {
  const entries = Object.entries(fields).map(([name, written]) => {
    const field = typeof written === "object" && written !== null && "test" in written ? written.test : written;
    if (!(field instanceof Deferred)) return [name, Array.isArray(field) ? field.join(", ") : asText(field)];
    // A value that does not fit its field fails here as it would in a run.
    if (field === written && field.isKnownIn(scope)) field.valueIn(scope);
    return [name, field.previewIn(scope)];
  });
  return Object.fromEntries(entries.filter(([name, text]) => text || fields[name ?? ""] instanceof Deferred));
}
