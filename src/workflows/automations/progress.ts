import type { RunEvent } from "../../store/runs.ts";
import type { RunView } from "../engine/view.ts";
import { type Automation, allSteps, type Step } from "./definition.ts";

/** How far a run has come with one step. In a loop, that is in the latest round. */
export interface Progress {
  /** `tolerated` is a step that may fail, and did. `filtered` is a filter that did not hold. */
  state: "pending" | "running" | "waiting" | "done" | "filtered" | "tolerated" | "failed" | "cancelled" | "skipped";
  /** Why it did not go well, what it waits for, or a loop's round. */
  detail?: string;
  /** What an `if` or a filter found. */
  held?: boolean;
  startedAt?: string;
  endedAt?: string;
  /** The names of those that it started. */
  sessions?: string[];
}

type Standing = Pick<RunView, "state" | "waitingFor" | "problem" | "endedAt">;

const inside = (step: Step) => allSteps([step]).slice(1);

/** For each of `allSteps`, from what the run has told. */
export function progressOf(automation: Automation, run: Standing, events: RunEvent[]): Map<Step, Progress> {
  const steps = allSteps(automation.steps);
  const told = new Map<Step, Progress>();
  let current: Step | undefined;

  for (const event of events) {
    const step = "step" in event && typeof event.step === "number" ? steps[event.step] : undefined;
    const ofCurrent = current && told.get(current);
    if (event.type === "session" && ofCurrent) ofCurrent.sessions = [...new Set(ofCurrent.sessions).add(event.name)];
    if (!step) continue;
    if (event.type === "phase") {
      // Only a retry that took another way leaves a step behind with no word of its end.
      if (current) told.delete(current);
      current = step;
      told.set(step, { state: "running", startedAt: event.time });
    }
    if (event.type !== "passage") continue;
    if (step === current) current = undefined;
    const { outcome, detail, time } = event;
    const before = { startedAt: time, ...told.get(step) };
    if (outcome === "round") {
      for (const inner of inside(step)) told.delete(inner);
      told.set(step, { ...before, state: "running", detail: `round ${detail}` });
    } else if (outcome === "true" || outcome === "false") {
      const held = outcome === "true";
      told.set(step, { state: held || step.kind === "if" ? "done" : "filtered", held });
      for (const other of step.kind === "if" ? allSteps(held ? step.whenFalse : step.whenTrue) : [])
        told.set(other, { state: "skipped" });
    } else {
      const stopped = step.kind === "block" && step.fields.may_fail ? "tolerated" : "failed";
      const kept = step.kind === "block" ? undefined : before.detail;
      told.set(step, {
        ...before,
        state: outcome === "done" ? outcome : stopped,
        detail: detail ?? kept,
        endedAt: time,
      });
      for (const inner of inside(step)) if (!told.has(inner)) told.set(inner, { state: "skipped" });
    }
  }

  // An expression can fail in a test or a loop's list, which no phase has announced.
  const culprit = current ?? steps.findLast(({ line }) => line === run.problem?.line);
  return new Map(steps.map((step) => [step, asOf(run, told.get(step), step === culprit)]));
}

function asOf(run: Standing, told: Progress | undefined, isAtIt: boolean): Progress {
  const { state, waitingFor, problem, endedAt } = run;
  if (endedAt === null) {
    if (isAtIt && state === "waiting") return { ...told, state, detail: waitingFor ?? undefined };
    return told ?? { state: "pending" };
  }
  if (isAtIt && state === "failed")
    return { ...told, state, detail: problem?.message.replace(/^Line \d+: /, ""), endedAt };
  if (told?.state !== "running") return told ?? { state: state === "done" ? "skipped" : "pending" };
  return { ...told, state: state === "cancelled" || state === "superseded" ? "cancelled" : "failed", endedAt };
}
