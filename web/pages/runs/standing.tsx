import type { RunView } from "../../../src/workflows/engine/view.ts";
import { capitalised, duration, Status, type Tone } from "../../ui/index.ts";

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
  const summary: unknown = Object(result).summary;
  return problem?.message ?? (typeof summary === "string" ? summary : state === "running" ? (phase ?? "") : "");
}

export const timeTaken = ({ startedAt, endedAt }: { startedAt: string; endedAt?: string | null }) =>
  duration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
