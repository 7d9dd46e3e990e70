import { z } from "zod";
import { Logbook, type Report } from "../delivery/logbook.ts";
import { defineWorkflow, type RunContext, turnTopic } from "../engine/workflow.ts";
import type { Performance } from "./blocks/block.ts";
import { type Automation, allSteps, awaitedEvents, type BlockStep } from "./definition.ts";
import { nameOfEvent } from "./event-names.ts";
import type { Scope } from "./expression.ts";
import { resolved } from "./fields.ts";
import { type AutomationTools, type Occasion, variablesOf } from "./occasion.ts";
import { automationIn } from "./parse.ts";
import { type Stop, walk } from "./walk.ts";

/** A wake that a crash lost is made up for after this long. */
const LOOK_EVERY_MS = 10 * 60_000;

export interface AutomationReport extends Pick<Report, "summary" | "found" | "changed" | "ran" | "notDone"> {
  automation: string;
  version: number;
  outcome: "done" | Stop["outcome"] | "skipped" | "joined";
  /** The run that was under way, if this one was skipped or joined it. */
  other?: string;
}

type Context = RunContext<AutomationTools>;

export async function perform(context: Context, occasion: Occasion): Promise<AutomationReport> {
  const automation = automationIn(occasion.source);
  const { name, concurrency } = automation;
  const log = new Logbook();
  const ending = (outcome: AutomationReport["outcome"], summary: string, other?: string) => ({
    ...{ automation: name, version: occasion.version, outcome, summary, other },
    ...log.entries,
  });

  const other = concurrency && (await awaitTurn(context, automation, occasion));
  if (other && concurrency.policy === "skip") return ending("skipped", `Skipped: run ${other} was under way.`, other);
  if (other) return ending("joined", `Joined run ${other}, which was under way.`, other);

  const run = { name, occasion, log, joins: concurrency?.policy === "join", sessions: new Map() };
  const inOrder = allSteps(automation.steps);
  const stop = await walk(
    automation.steps,
    { values: variablesOf(occasion) },
    {
      perform: (step, scope) => performStep(context, run, step, inOrder.indexOf(step), scope),
      passed: (step, outcome, detail) => context.passed({ step: inOrder.indexOf(step), outcome, detail }),
    },
  );
  if (!stop) return ending("done", `${name} is done.`);
  if (stop.outcome === "filtered") return ending("filtered", `Filtered out at line ${stop.line}: ${stop.why}`);
  return ending("blocked", `${name} stopped at line ${stop.line}. ${stop.why}`);
}

/** Each block's steps are kept apart from the others', so a retry that takes another branch reads none of theirs. */
async function performStep(
  context: Context,
  run: Omit<Performance, keyof Context | "scope">,
  { name, line, block, fields }: BlockStep,
  index: number,
  scope: Scope,
) {
  const label = `${fields.id ?? name} (line ${line})`;
  await context.phase(label, index);
  const part = defineWorkflow({
    ...{ name, version: 1, input: z.null() },
    run: (inner: Context) => block.perform({ ...inner, ...run, scope, tools: context.tools }, resolved(fields, scope)),
  });
  return context.include(label, part, null);
}

/** Undefined once this run has the lane. Otherwise the run that it gives way to. */
async function awaitTurn({ id, tools, waitUntil }: Context, automation: Automation, { event }: Occasion) {
  const policy = automation.concurrency?.policy;
  // Until the run under way has really received the event, this one stays ready to act on it.
  const isAwaited = policy === "join" && event !== undefined && awaitedEvents(automation).includes(nameOfEvent(event));
  async function look() {
    const taker = isAwaited ? await tools.lane.takerOf(event.key) : undefined;
    const holder = taker ?? (await tools.lane.claim());
    if (holder === id) return {};
    const givesWay = taker !== undefined || policy === "skip" || (policy === "join" && !isAwaited);
    return holder !== undefined && givesWay ? { other: holder } : undefined;
  }
  return (await waitUntil("its turn", look, { topic: turnTopic(id), everyMs: LOOK_EVERY_MS }))?.other;
}
