import { useEffect, useReducer } from "react";
import type { RunView } from "../../../src/workflows/engine/view.ts";
import type { ReviewOutput } from "../../../src/workflows/review-input.ts";
import { capitalised, duration, plural, Status, type Tone } from "../../ui/index.ts";

const TONES: Record<string, Tone> = {
  ...{ running: "accent", waiting: "warn", paused: "warn", done: "good" },
  ...{ failed: "bad", blocked: "bad", unknown: "warn" },
};

/** A run that is done may have bad news, which says more than that it is done. */
export function RunStatus({ run: { state, result } }: { run: RunView }) {
  const outcome: unknown = Object(result).outcome;
  const word = ["blocked", "unknown", "filtered", "skipped", "joined"].find((each) => each === outcome) ?? state;
  return (
    <Status tone={TONES[word]} live={word === "running"}>
      {capitalised(word)}
    </Status>
  );
}

/** A wait's name starts with the step that it is in, which a page shows apart. */
export const awaited = (name: string) => name.replace(/^\w+ \(line \d+\)\//, "");

export function activityOf({ state, phase, waitingFor, problem, result }: RunView): string {
  if (state === "waiting") return `Waiting for ${awaited(waitingFor ?? "")}`;
  return problem?.message ?? summaryOf(result) ?? (state === "running" ? (phase ?? "") : "");
}

export function summaryOf(result: unknown): string | undefined {
  const { summary, report }: { summary?: unknown } & Partial<ReviewOutput> = Object(result);
  if (typeof summary === "string") return summary;
  if (!report?.coverage) return undefined;
  const read = `${plural(report.findings.length, "finding")} in ${plural(report.coverage.filesReviewed, "file")}`;
  return report.outcome === "incomplete" ? `The review is incomplete: ${read} so far.` : `${read}.`;
}

export const timeTaken = ({ startedAt, endedAt }: { startedAt: string; endedAt?: string | null }) =>
  duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));

/** It counts on for as long as the run has not ended. */
export function Elapsed({ run }: { run: RunView }) {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = run.endedAt === null ? setInterval(tick, 1000) : undefined;
    return () => clearInterval(timer);
  }, [run.endedAt]);
  return <span className="figures">{timeTaken(run)}</span>;
}
