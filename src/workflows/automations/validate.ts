import type { Automation, BlockStep, Step } from "./definition.ts";
import { fieldsOfEvents } from "./event-names.ts";
import { Deferred } from "./fields.ts";
import { invalid, parse } from "./parse.ts";

type Fault = [complaint: string, fix: string];

/** A complaint about a field of a step or of the file, from someone who knows more than the file: its name, then the fault. */
export type FurtherCheck = (automation: Automation, step?: BlockStep) => [field: string, ...Fault] | undefined;

const oneOf = (names: string[], none: string) => (names.length > 0 ? `Use one of ${names.join(", ")}.` : none);

/** Reads a file, and checks all that can be known before it runs. Each complaint names the line and the fix. */
export function validate(file: string, source: string, further: FurtherCheck = () => undefined): Automation {
  const { automation, lineOf, pathOf } = parse(file, source);
  const outputs = new Map<string, readonly string[]>();
  const sessions = new Set<unknown>();

  function fail(step: Step | undefined, field: string, ...[complaint, fix]: Fault): never {
    throw invalid(file, lineOf([...((step && pathOf.get(step)) ?? []), field]), `${field}: ${complaint}`, fix);
  }

  function checkField(step: Step | undefined, field: string, value: unknown, hasItem: boolean): void {
    for (const reference of value instanceof Deferred ? value.expressions.flatMap((each) => each.references) : []) {
      const fault = faultIn(reference, automation, outputs, hasItem);
      if (fault) fail(step, field, ...fault);
    }
  }

  function checkBlock(step: BlockStep, inLoop: boolean): void {
    const { name, block, fields } = step;
    for (const [field, value] of Object.entries(fields)) {
      const isTest = typeof value === "object" && value !== null && "test" in value;
      checkField(step, field, isTest ? value.test : value, inLoop || isTest);
    }
    if (fields.change && fields.issue) fail(step, "issue", "cannot go with change", "Keep one of them.");
    if (fields.in && !sessions.has(fields.in))
      fail(step, "in", `no session ${fields.in} is started before this`, `Add the step session: ${fields.in}.`);
    if (fields.keep && (!automation.concurrency || automation.concurrency.key))
      fail(step, "keep", "two runs could use the session at once", "Add concurrency: queue, with no key.");
    if (fields.id && outputs.has(fields.id)) fail(step, "id", `another step is called ${fields.id}`, "Rename one.");
    const fault = further(automation, step);
    if (fault) fail(step, ...fault);
    if (name === "session") sessions.add(fields.session);
    if (fields.id) outputs.set(fields.id, ["ok", "why", ...block.outputs]);
  }

  function checkSteps(steps: Step[], inLoop: boolean): void {
    for (const step of steps) {
      if (step.kind === "block") checkBlock(step, inLoop);
      if ("test" in step) checkField(step, step.kind, step.test, inLoop);
      if (step.kind === "if") checkSteps([...step.whenTrue, ...step.whenFalse], inLoop);
      if (step.kind === "for_each") checkField(step, step.kind, step.items, inLoop);
      if ("steps" in step) checkSteps(step.steps, true);
      if (step.kind === "repeat") checkField(step, "until", step.until, true);
    }
  }

  checkField(undefined, "concurrency", automation.concurrency?.key, false);
  const fault = further(automation);
  if (fault) fail(undefined, ...fault);
  checkSteps(automation.steps, false);
  return automation;
}

function faultIn(
  [root, first, second]: string[],
  automation: Automation,
  outputs: Map<string, readonly string[]>,
  hasItem: boolean,
): Fault | undefined {
  if (root === "item" && !hasItem) return ["there is no item outside a loop", "Move the step into a for_each."];
  if (root === "event" && automation.on.events.length === 0)
    return ["no event starts this automation", "Use inputs, repository or number."];
  if (first === undefined) return undefined;
  if (root === "inputs" && !Object.hasOwn(automation.inputs, first))
    return [`there is no input ${first}`, oneOf(Object.keys(automation.inputs), "Declare it under inputs.")];

  const events = root === "event" ? fieldsOfEvents(automation.on.events) : undefined;
  const known = root === "steps" ? outputs : events && new Map(Object.entries(events));
  if (!known) return undefined;
  const fields = known.get(first);
  if (!fields && root === "event") return [`the event has no ${first}`, oneOf([...known.keys()], "")];
  if (!fields) return [`no earlier step has the id ${first}`, oneOf([...known.keys()], "Give the step an id.")];
  if (second === undefined || fields.includes(second)) return undefined;
  return [`${root}.${first} has no ${second}`, oneOf([...fields], `Write ${root}.${first} alone.`)];
}
