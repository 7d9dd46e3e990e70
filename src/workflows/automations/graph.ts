import type { Automation, Step } from "./definition.ts";
import { shown } from "./dry-run.ts";
import type { Scope } from "./expression.ts";
import type { Progress } from "./progress.ts";

/** A step as a picture shows it. Plain data. */
export interface GraphStep {
  line: number;
  /** The key that names it in the file, such as `if` or `run`. */
  kind: string;
  id?: string;
  /** What that key holds. */
  text: string;
  fields: Record<string, string>;
  mayFail?: boolean;
  /** An `if` has `then` and `else`, and a loop has `steps`. */
  branches: { name: "then" | "else" | "steps"; steps: GraphStep[] }[];
  progress?: Progress;
}

/** It knows nothing, so every expression is shown as it is written and none is evaluated. */
const UNREAD: Scope = { values: {}, unknown: "all" };

export function graphOf(automation: Automation, progress?: Map<Step, Progress>): GraphStep[] {
  function pictured(step: Step): GraphStep {
    const common = { line: step.line, kind: step.kind, fields: {}, branches: [], progress: progress?.get(step) };
    const branch = (name: "then" | "else" | "steps", steps: Step[]) => ({ name, steps: steps.map(pictured) });
    switch (step.kind) {
      case "block": {
        const { [step.name]: text = "", ...fields } = shown(step, UNREAD);
        return { ...common, kind: step.name, id: step.fields.id, mayFail: step.fields.may_fail, text, fields };
      }
      case "filter":
        return { ...common, text: step.test.previewIn(UNREAD) };
      case "if": {
        const branches = [branch("then", step.whenTrue), branch("else", step.whenFalse)];
        return { ...common, text: step.test.previewIn(UNREAD), branches };
      }
      case "for_each":
        return { ...common, text: step.items.previewIn(UNREAD), branches: [branch("steps", step.steps)] };
      case "repeat": {
        const fields: GraphStep["fields"] = step.until ? { until: step.until.previewIn(UNREAD) } : {};
        return { ...common, text: `${step.times} times`, fields, branches: [branch("steps", step.steps)] };
      }
    }
  }
  return automation.steps.map(pictured);
}
