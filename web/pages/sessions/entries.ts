import type { Outcome, PlanStep, StoredEvent, Tool } from "../../../src/agents/acp/driven.ts";

export type ToolState = "running" | "done" | "failed" | "refused" | "cut";

/** One thing in a transcript, as a person reads it. `id` is the sequence number of its first event. */
export type Entry = { id: number; time: number } & (
  | { kind: "prompt"; text: string; from: "user" | "nudge" }
  | { kind: "text" | "thought" | "notice"; text: string }
  | { kind: "tool"; tool: Tool; state: ToolState; output: string; endedAt?: number }
  | { kind: "plan"; steps: PlanStep[] }
  | { kind: "outcome"; outcome: Outcome }
);

export interface Transcript {
  entries: Entry[];
  /** The last sequence number. */
  read: number;
  /** A turn has begun, and not ended. */
  busy: boolean;
}

export const EMPTY: Transcript = { entries: [], read: 0, busy: false };

/** An entry that no event touches stays the same object, so that only what changed is drawn again. */
export function withEvents(before: Transcript, events: StoredEvent[]): Transcript {
  const transcript = { ...before, entries: [...before.entries] };
  for (const event of events) {
    if (event.sequence <= transcript.read) continue;
    transcript.read = event.sequence;
    add(transcript, event);
  }
  return transcript;
}

function add(transcript: Transcript, event: StoredEvent): void {
  const { entries } = transcript;
  const place = { id: event.sequence, time: event.time };
  const last = entries.at(-1);
  switch (event.type) {
    case "started": {
      const { agent, model, router, reloaded } = event;
      const how = `${model ? ` with ${model}` : ""}${router ? ` through ${router}` : ""}`;
      return void entries.push({
        ...place,
        kind: "notice",
        text: `${agent} ${reloaded ? "carries on" : "starts"}${how}`,
      });
    }
    case "prompt":
      transcript.busy = true;
      return void entries.push({ ...place, kind: "prompt", text: event.text, from: event.from });
    case "text":
    case "thought":
      if (last?.kind === event.type) entries[entries.length - 1] = { ...last, text: last.text + event.text };
      else entries.push({ ...place, kind: event.type, text: event.text });
      return;
    case "notice":
      return void entries.push({ ...place, kind: "notice", text: event.text });
    case "plan": {
      const at = inThisTurn(entries, ({ kind }) => kind === "plan");
      const { id, time } = entries[at] ?? place;
      entries[at] = { id, time, kind: "plan", steps: event.steps };
      return;
    }
    case "tool-started":
    case "tool-finished":
    case "permission": {
      const at = inThisTurn(entries, (entry) => entry.kind === "tool" && entry.tool.id === event.tool.id);
      const known = entries[at];
      const call: Entry =
        known?.kind === "tool" ? known : { ...place, kind: "tool", tool: event.tool, state: "running", output: "" };
      if (event.type === "tool-finished") {
        const state = call.state === "refused" ? "refused" : event.failed ? "failed" : "done";
        entries[at] = { ...call, tool: event.tool, state, output: event.output, endedAt: event.time };
      } else entries[at] = event.type === "permission" && !event.allowed ? { ...call, state: "refused" } : call;
      return;
    }
    case "turn-ended":
    case "ended": {
      for (let at = entries.length - 1; at >= 0 && entries[at]?.kind !== "outcome"; at--) {
        const entry = entries[at];
        if (entry?.kind === "tool" && entry.state === "running") entries[at] = { ...entry, state: "cut" };
      }
      transcript.busy = false;
      // An agent that ends with its turn says the same thing twice.
      const isRepeat = last?.kind === "outcome" && last.outcome.kind === event.outcome.kind;
      if (!isRepeat) entries.push({ ...place, kind: "outcome", outcome: event.outcome });
    }
  }
}

/** How far back an entry is looked for, so that a long turn costs no more for each event than a short one. */
const LOOK_BACK = 500;

/** Where the entry is, or else the end, where a new one goes. */
function inThisTurn(entries: Entry[], matches: (entry: Entry) => boolean): number {
  for (let at = entries.length - 1; at >= Math.max(0, entries.length - LOOK_BACK); at--) {
    const entry = entries[at];
    if (!entry || entry.kind === "prompt") break;
    if (matches(entry)) return at;
  }
  return entries.length;
}
