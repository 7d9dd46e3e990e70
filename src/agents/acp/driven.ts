import type { Problem } from "../../platform/failure.ts";

// An agent that Purser drives, as the rest of Purser sees it. Every string that comes from the agent has been bounded,
// and holds no control character but tabs and line feeds.

export type Outcome =
  /** `reply` is what the agent said after its last tool call. */
  | { kind: "completed"; reply: string }
  | { kind: "cancelled" }
  /** Purser or the user ended it: a limit, the watchdog, `purser stop`. */
  | { kind: "stopped"; problem: Problem }
  /** The agent, its model or its sign-in gave out. */
  | { kind: "failed"; problem: Problem };

export interface Tool {
  id: string;
  title: string;
  /** ACP's kind, such as `read`, `edit` or `execute`. */
  kind: string;
  /** Its arguments as JSON, which may have been cut short. */
  input: string;
  paths: string[];
}

export interface PlanStep {
  text: string;
  status: "pending" | "in_progress" | "completed";
}

export type AgentEvent =
  /** The agent is ready. `reloaded` says that it has its earlier conversation back. */
  | { type: "started"; agent: string; model: string | null; router: string | null; reloaded: boolean }
  /** Begins a turn. */
  | { type: "prompt"; text: string; from: "user" | "nudge" }
  /** The next piece. */
  | { type: "text" | "thought"; text: string }
  | { type: "tool-started"; tool: Tool }
  | { type: "tool-finished"; tool: Tool; failed: boolean; output: string }
  | { type: "permission"; tool: Tool; allowed: boolean }
  /** The whole plan, which replaces any earlier one. */
  | { type: "plan"; steps: PlanStep[] }
  /** From Purser. */
  | { type: "notice"; text: string }
  /** One for each `prompt`, unless the daemon dies first. */
  | { type: "turn-ended"; outcome: Outcome }
  /** The agent's process is gone. Only resuming the session adds more. */
  | { type: "ended"; outcome: Outcome };

/** Sequence numbers start at 1, have no gaps, and carry on when a session is resumed. */
export type StoredEvent = AgentEvent & { sequence: number; time: number };

export interface DrivenAgent {
  /** The session's id. */
  readonly session: string;
  /** The last sequence number from before this start of the agent. */
  readonly startsAfter: number;
  /** Resolves, and never rejects, once the `ended` event is stored. */
  readonly ended: Promise<Outcome>;
  /** The stored events past a sequence number, then each new one once it is stored, as far as this start's `ended`. */
  events(after: number, signal?: AbortSignal): AsyncIterable<StoredEvent>;
  /** Takes its turn after those already asked for. Throws a `Failure` if the agent is ending. */
  prompt(text: string): Promise<Outcome>;
  /**
   * Breaks into the running turn to say this. Whoever waits for that turn gets the outcome of what follows the nudge.
   * Does nothing when no turn is running. `evenIfDone` is for a turn that was cut, and so only seems to finish.
   */
  nudge(text: string, evenIfDone?: boolean): void;
  /** Puts a line of Purser's own in the transcript. The agent does not see it. */
  notice(text: string): void;
  /** Cancels the running turn, and those that wait. An agent that takes no notice is ended. */
  cancel(): void;
  /** Ends the session, with its work kept. The first reason given is the one recorded. */
  stop(problem: Problem): Promise<Outcome>;
}
