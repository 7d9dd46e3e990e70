import { Failure } from "../../platform/failure.ts";
import type { Passage } from "../../store/runs.ts";
import { StepFailure } from "../engine/failures.ts";
import type { Outputs } from "./blocks/block.ts";
import { allSteps, type BlockStep, MOST_ROUNDS, type Step } from "./definition.ts";
import type { Scope } from "./expression.ts";
import type { Deferred } from "./fields.ts";

/** Loops nest, so their own limits bound nothing. */
const MOST_TAKEN = 2000;

/** Why a walk did not reach its end. */
export interface Stop {
  outcome: "filtered" | "blocked";
  line: number;
  why: string;
}

/** A run, or a dry run. */
export interface Walker {
  /** Undefined where only a real run could tell what comes of it. */
  perform(step: BlockStep, scope: Scope, depth: number): Promise<Outputs | undefined>;
  /** Hears of each turn that the flow takes. */
  tell?(step: Step, text: string, depth: number): void;
  /** Hears how each step went, unless it threw. */
  passed?(step: Step, outcome: Passage["outcome"], detail?: string): Promise<void>;
}

/** Takes the steps in order. It decides only from its scope and what blocks return, so it goes the same way each time. */
export async function walk(steps: Step[], start: Scope, walker: Walker): Promise<Stop | undefined> {
  let outputs: Record<string, unknown> = {};
  let taken = 0;
  const unknown = new Set<string>();

  interface Frame {
    depth: number;
    item?: { value: unknown } | "unknown";
  }

  const scopeIn = ({ item }: Frame): Scope => ({
    values: { ...start.values, steps: outputs, item: item === "unknown" ? undefined : item?.value },
    unknown: item === "unknown" ? new Set([...unknown, "item"]) : unknown,
  });

  const known = <T>(field: Deferred<T>, frame: Frame) =>
    field.isKnownIn(scopeIn(frame)) ? field.valueIn(scopeIn(frame)) : undefined;

  async function block(step: BlockStep, frame: Frame): Promise<Stop | undefined> {
    const { id, may_fail } = step.fields;
    const result = await walker.perform(step, scopeIn(frame), frame.depth).catch((error: unknown): Outputs => {
      if (may_fail && error instanceof Failure) return { stopped: error.message };
      throw error;
    });
    const { stopped, ...given } = result ?? {};
    await walker.passed?.(step, stopped === undefined ? "done" : "stopped", stopped);
    if (id && !result) unknown.add(`steps.${id}`);
    const blank = Object.fromEntries(step.block.outputs.map((name) => [name, null]));
    if (id) outputs = { ...outputs, [id]: { ...blank, ...given, ok: stopped === undefined, why: stopped ?? null } };
    return stopped === undefined || may_fail ? undefined : { outcome: "blocked", line: step.line, why: stopped };
  }

  /** A filter ends only its round. */
  async function round(steps: Step[], frame: Frame): Promise<Stop | undefined> {
    for (const step of allSteps(steps)) {
      if (step.kind !== "block" || !step.fields.id) continue;
      const { [step.fields.id]: _ofTheLastRound, ...others } = outputs;
      outputs = others;
    }
    const stop = await inOrder(steps, frame);
    return stop?.outcome === "blocked" ? stop : undefined;
  }

  async function one(step: Step, frame: Frame): Promise<Stop | undefined> {
    if (step.kind === "block") return block(step, frame);
    const { line } = step;
    const tell = (text: string) => walker.tell?.(step, text, frame.depth);
    const inner = { ...frame, depth: frame.depth + 1 };
    const blocked = async (why: string): Promise<Stop> => {
      await walker.passed?.(step, "stopped", why);
      return { outcome: "blocked", line, why };
    };

    if (step.kind === "filter" || step.kind === "if") {
      const [holds, text] = [known(step.test, frame), step.test.previewIn(start)];
      tell(`${step.kind} ${text}: ${holds ?? "known only in a real run"}`);
      if (holds !== undefined) await walker.passed?.(step, `${holds}`);
      if (step.kind === "filter") return holds === false ? { outcome: "filtered", line, why: text } : undefined;
      if (holds !== undefined) return inOrder(holds ? step.whenTrue : step.whenFalse, inner);
      await inOrder(step.whenTrue, inner);
      if (step.whenFalse.length > 0) tell("else");
      return void (await inOrder(step.whenFalse, inner));
    }

    const items =
      step.kind === "repeat" ? Array.from({ length: step.times }, (_, at) => at + 1) : known(step.items, frame);
    if (!items) {
      tell("for each item, known only in a real run");
      return round(step.steps, { ...inner, item: "unknown" });
    }
    if (items.length > MOST_ROUNDS)
      return blocked(`There are ${items.length} items, and a loop takes at most ${MOST_ROUNDS}.`);
    const until = step.kind === "repeat" ? step.until : undefined;
    for (const [index, value] of items.entries()) {
      tell(`round ${index + 1} of ${items.length}`);
      await walker.passed?.(step, "round", `${index + 1} of ${items.length}`);
      const stop = await round(step.steps, { ...inner, item: { value } });
      if (stop) return stop;
      const isOver = until ? known(until, { ...inner, item: { value } }) : false;
      if (isOver === undefined) tell(`and again until ${until?.previewIn(start)}`);
      if (isOver !== false) return void (await walker.passed?.(step, "done"));
    }
    if (until) return blocked(`${until.previewIn(start)} was still false after ${items.length} rounds.`);
    return void (await walker.passed?.(step, "done"));
  }

  async function inOrder(steps: Step[], frame: Frame): Promise<Stop | undefined> {
    for (const step of steps) {
      if (++taken > MOST_TAKEN)
        return { outcome: "blocked", line: step.line, why: `A run takes at most ${MOST_TAKEN} steps.` };
      const stop = await one(step, frame).catch((error: unknown) => Promise.reject(placed(error, step)));
      if (stop) return stop;
    }
    return undefined;
  }

  return inOrder(steps, { depth: 0 });
}

function placed(error: unknown, { line }: Step): unknown {
  if (!(error instanceof Failure) || /^Line \d+: /.test(error.message)) return error;
  const problem = { ...error.problem, message: `Line ${line}: ${error.message}`, line };
  return error instanceof StepFailure ? new StepFailure(problem, error.step) : new Failure(problem);
}

/** Whether the filters that an automation starts with turn this away. It then has no run, and supersedes none. */
export function isFilteredOut(steps: Step[], scope: Scope): boolean {
  for (const step of steps) {
    if (step.kind !== "filter") break;
    try {
      if (!step.test.valueIn(scope)) return true;
    } catch (error) {
      // The run will fail at this filter, where its owner can see why.
      if (error instanceof Failure) return false;
      throw error;
    }
  }
  return false;
}
