import type { Problem } from "../../platform/failure.ts";
import type { Protocol } from "../../roles/model-router.ts";

// A model call as it passes the proxy, the same whichever protocol carries it.

export interface ToolCall {
  /** Empty where the protocol gives none. */
  id: string;
  name: string;
  /** As the model wrote them, which is usually JSON. */
  arguments: string;
}

export interface ToolResult extends ToolCall {
  /** The text of what the tool gave back. */
  result: string;
  /** False where the protocol has no way to say. */
  failed: boolean;
}

export interface ModelCall {
  session: string;
  connection: string;
  protocol: Protocol;
  model: string;
  streamed: boolean;
  /** The names of the tools that the model may call. */
  tools: string[];
  /** The calls of the model's last turn, with the results that this request is the first to carry. */
  toolResults: ToolResult[];
}

/** Tokens. No token is in two fields: `input` leaves out cached ones, and `output` takes in reasoning. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export type ReplyEvent =
  /** The next piece. */
  | { type: "text" | "reasoning"; text: string }
  /** Sent once its arguments are whole. */
  | { type: "tool-call"; call: ToolCall }
  /** The call's totals so far, which replace any earlier ones. `usd` is there when the router named its charge. */
  | { type: "usage"; usage: Usage; usd?: number }
  /** From the router: with a `status` in place of a reply, and without one inside a 200. */
  | { type: "error"; message: string; status?: number }
  /**
   * Always the last, exactly once. `failed` follows an error or a broken connection; `hung-up` is the client's doing.
   * `problem` comes with a cut that a budget called for.
   */
  | { type: "end"; how: "complete" | "failed" | "cut" | "hung-up"; problem?: Problem };

export interface ReplyControl {
  /**
   * Stops the model, and ends the reply as a finished turn whose last text is `notice`, so that the client neither
   * fails nor retries. Does nothing once the reply has ended, or when it is not streamed.
   */
  cut(notice: string): void;
}

/** Called on the proxy's thread as the reply is passed on, so it must be quick. */
export type ReplyListener = (event: ReplyEvent) => void;

export interface TrafficObserver {
  /** A reason not to send the call at all. The client is told in a form that it shows and does not retry. */
  refuses?(call: ModelCall): Problem | undefined;
  /** A call was not sent, whether for an observer's reason, a budget or what it asked for. `model` is absent if it was not read. */
  refused?(session: string, problem: Problem, model: string | undefined): void;
  /** The call is about to be sent. */
  called(call: ModelCall, reply: ReplyControl): ReplyListener | undefined;
}
