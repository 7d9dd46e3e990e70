import { shellQuote } from "../../platform/text.ts";
import type { RunEvent } from "../../store/runs.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import { briefSpending, describeSpending } from "../spending.ts";

/** As a stopwatch shows it: 0:07, 12:30, 1:02:03. */
export function clock(milliseconds: number): string {
  const all = Math.max(0, Math.floor(milliseconds / 1000));
  const [hours, minutes, seconds] = [Math.floor(all / 3600), Math.floor(all / 60) % 60, all % 60];
  const two = (amount: number) => String(amount).padStart(2, "0");
  return hours > 0 ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

export function timeTaken({ startedAt, endedAt }: RunView): string {
  return clock((endedAt === null ? Date.now() : Date.parse(endedAt)) - Date.parse(startedAt));
}

export function activityOf({ phase, waitingFor, state }: RunView): string {
  if (waitingFor === null) return phase ?? state;
  return phase === null ? `waiting: ${waitingFor}` : `${phase} (waiting: ${waitingFor})`;
}

/** Phase, time and cost on one line. What changes fastest comes first, so a narrow terminal keeps it. */
export function statusOf(run: RunView): string {
  return [timeTaken(run), run.spending && briefSpending(run.spending), activityOf(run)].filter(Boolean).join(" · ");
}

type Told = Exclude<RunEvent, { type: "passage" }>;

/** A passage is for the dashboard's picture of a run, and the phases already say as much. */
export const isTold = (event: RunEvent): event is Told => event.type !== "passage";

export function describeEvent({ id, startedAt }: RunView, event: Told): string {
  return `${clock(Date.parse(event.time) - Date.parse(startedAt))} ${wordsFor(id, event)}`;
}

function wordsFor(run: string, event: Told): string {
  switch (event.type) {
    case "phase":
      return event.text;
    case "note":
      return `  ${event.text}`;
    case "session":
      return `  session ${event.name} started`;
    case "approval":
      return `  waiting for you to ${event.summary}. Answer with purser approve ${event.id} or purser deny ${event.id}.`;
    case "question": {
      const answer = event.choices.length > 0 ? event.choices.map(shellQuote).join(", or ") : "TEXT";
      return `  waiting for you: ${event.text} Answer with purser runs answer ${run} ${answer}`;
    }
    case "answer":
      return `  you answered: ${event.text}`;
    case "setback":
      return `  trying "${event.step}" again: ${event.problem.message}`;
    case "resumed":
      return "Carrying on after the daemon stopped";
    case "retried":
      return "Retried";
    case "ended":
      return {
        done: "Done",
        failed: "Failed",
        cancelled: "Cancelled",
        superseded: "Superseded",
        paused: "Paused by a restore",
      }[event.state];
  }
}

export function describeRun(run: RunView, events: RunEvent[]): string[] {
  const { id, title, workflow, version, state, spending, problem, failedStep, waitingFor } = run;
  const facts = [
    ["State", failedStep ? `${state} at "${failedStep}"` : waitingFor ? `${state}: ${waitingFor}` : state],
    ["Workflow", `${workflow}, version ${version}`],
    ["Started", run.startedAt],
    ["Time", timeTaken(run)],
    ["Cost", spending ? describeSpending(spending) : "none"],
  ];
  return [
    `Run ${id}: ${title}`,
    ...facts.map(([label = "", value]) => `  ${label.padEnd(9)} ${value}`),
    ...(events.length > 0 ? ["", ...events.filter(isTold).map((event) => `  ${describeEvent(run, event)}`)] : []),
    ...(spending ? ["", "purser transcript SESSION replays what an agent did."] : []),
    ...(problem ? ["", ...`${problem.message}\n${fixFor(run)}`.split("\n")] : []),
  ];
}

export function fixFor({ id, state, problem }: RunView): string {
  const retry = `purser runs retry ${id}`;
  const fix = problem?.fix ?? "";
  return state === "failed" && !fix.includes(retry)
    ? `${fix}\nThen ${retry} carries on from the step that failed.`
    : fix;
}
