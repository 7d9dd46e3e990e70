import { reveal } from "../../../src/platform/reveal.ts";
import { ACTIONS } from "../../../src/policy/actions.ts";
import type { Item } from "../../api/paged.ts";
import { commandLine } from "../../ui/command-line.ts";

export type Request = Item<"get /sessions/{name}/requests">;

/** Requests that follow each other and are shown as one. The newest is first. */
export type Streak = [Request, ...Request[]];

const WITHOUT_EFFECT = new Set([
  ...Object.entries(ACTIONS).flatMap(([name, { hasEffect }]) => (hasEffect ? [] : name)),
  ...["connect", "resolve"],
]);

/** It was allowed, and is known to have changed nothing. */
export const isRoutine = ({ decision, action }: Request) => decision === "allow" && WITHOUT_EFFECT.has(action);

/** Folds routine requests, and a refusal that is repeated word for word. A write always stands alone. */
export function streaksOf(requests: Request[]): Streak[] {
  const streaks: Streak[] = [];
  for (const request of requests) {
    const last = streaks.at(-1);
    if (last && belongTogether(last[0], request)) last.push(request);
    else streaks.push([request]);
  }
  return streaks;
}

function belongTogether(one: Request, other: Request): boolean {
  if (one.decision === "allow") return isRoutine(one) && isRoutine(other);
  return (["decision", "action", "target", "reason"] as const).every((field) => one[field] === other[field]);
}

/** The flags that `purser allow` takes. */
const WIDENING = /^--(allow|repo|branch|use|mode|capability|model-feature) \S+$/;

/** A flag holds part of the session's request, so it must neither hide anything nor act on the terminal that it is pasted into. */
export function remedyFor({ flag }: Request, { name, state }: { name: string; state: string }, server: string | null) {
  if (!flag || !WIDENING.test(flag) || reveal(flag) !== flag || state !== "running") return undefined;
  return commandLine(["allow", name, ...flag.split(" ")], server);
}

export type Slot = Record<Request["decision"], number>;

/** How many were decided each way, in equal stretches of time from the oldest to the newest. */
export function slotsOf(requests: Request[], count: number): Slot[] {
  const slots = Array.from({ length: count }, () => ({ allow: 0, ask: 0, refuse: 0 }));
  const [from, to] = [requests.at(-1), requests[0]].map((request) => Date.parse(request?.time ?? "")) as [
    number,
    number,
  ];
  for (const { time, decision } of requests) {
    const slot = slots[Math.floor(((Date.parse(time) - from) * count) / (to - from + 1))];
    if (slot) slot[decision]++;
  }
  return slots;
}
