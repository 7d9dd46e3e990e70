import type { Problem } from "../../platform/failure.ts";
import type { RunRow, RunState } from "../../store/runs.ts";
import type { Spending } from "../../store/usage.ts";

export interface RunView<Result = unknown> {
  id: string;
  workflow: string;
  version: number;
  title: string;
  state: RunState;
  phase: string | null;
  /** The name of the wait or sleep, while its state is `waiting`. */
  waitingFor: string | null;
  startedAt: string;
  endedAt: string | null;
  /** Summed over its sessions and their children. Null until one has used a model. */
  spending: Spending | null;
  /** Null unless it is `done`, or is `failed` and its workflow said how far it had come. */
  result: Result | null;
  /** Why it is `failed`, `cancelled` or `superseded`. */
  problem: Problem | null;
  failedStep: string | null;
}

export function viewOf(run: RunRow, spending: Spending | null = null): RunView {
  const { id, workflow, version, title, state, phase } = run;
  return {
    ...{ id, workflow, version, title, state, phase, spending },
    waitingFor: run.waiting_for,
    startedAt: new Date(run.started_at).toISOString(),
    endedAt: run.ended_at === null ? null : new Date(run.ended_at).toISOString(),
    result: JSON.parse(run.result ?? "null"),
    problem: JSON.parse(run.problem ?? "null"),
    failedStep: run.failed_step,
  };
}
