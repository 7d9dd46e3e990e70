import type { ReplyEvent, ToolCall, ToolResult, Usage } from "./events.ts";
import { count, type Fields, fields, numberOf, text } from "./json.ts";

/** Everything that is particular to one protocol. */
export interface Dialect {
  toolResults(request: Fields): ToolResult[];
  /** The newest thing that the user said. */
  prompt(request: Fields): string;
  /** The most output that the request allows for each answer, or 0 if it does not say. */
  outputLimit(request: Fields): number;
  /** Lowers that. False when the request cannot do with so little. */
  limitOutput(request: Fields, tokens: number): boolean;
  /** How many answers it asks for, where it can ask for several. */
  answers?(request: Fields): number;
  /** Makes a stream report its usage, where that is optional. True when the request was changed. */
  askForUsage?(request: Fields): boolean;
  decoder(emit: (event: ReplyEvent) => void): Decoder;
}

/** Reads one reply. */
export abstract class Decoder {
  /** The model has said that it is done. */
  finished = false;
  /** The bytes that the model has written, from which tokens are estimated if it never says. */
  written = 0;
  /** Of the tokens written to the cache, those that are kept for an hour, which cost more. */
  cachedForAnHour = 0;
  protected readonly emit: (event: ReplyEvent) => void;

  constructor(emit: (event: ReplyEvent) => void) {
    this.emit = emit;
  }

  /** One event of a stream. */
  abstract event(data: Fields): void;

  /** A reply that was not streamed. */
  abstract whole(body: Fields): void;

  /** The events that end the stream from where it stands, as a finished turn. */
  abstract closing(notice: string, usage: Usage, model: string): string;

  protected say(type: "text" | "reasoning", piece: unknown): void {
    if (this.wrote(piece)) this.emit({ type, text: text(piece) });
  }

  protected wrote(piece: unknown): string {
    this.written += Buffer.byteLength(text(piece));
    return text(piece);
  }

  /** Arguments that came `inPieces` have been counted already. */
  protected call(call: ToolCall, inPieces = false): void {
    if (!inPieces) this.wrote(call.arguments);
    this.emit({ type: "tool-call", call });
  }

  protected fail(error: unknown): void {
    this.emit({ type: "error", message: errorMessage(error) });
  }

  /** `reported` is the router's own record, in which it may name its charge. */
  protected used(usage: Usage, reported: Fields): void {
    const upstream = reported.is_byok ? fields(reported.cost_details).upstream_inference_cost : 0;
    const usd = numberOf(reported.cost) + numberOf(upstream ?? 0);
    this.emit({ type: "usage", usage, ...(usd > 0 && Number.isFinite(usd) && { usd }) });
  }
}

export const errorMessage = (error: unknown): string =>
  text(error) || text(fields(error).message) || "The router gave no reason.";

/** For the protocols whose count of input takes in the cached tokens. */
export function splitUsage(input: unknown, output: number, read: unknown, written?: unknown): Usage {
  const [cacheRead, cacheWrite] = [count(read), count(written)];
  return { input: Math.max(0, count(input) - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}

export const allInput = ({ input, cacheRead, cacheWrite }: Usage): number => input + cacheRead + cacheWrite;

export const namedEvents = (events: (Fields & { type: string })[]): string =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");

export const dataEvents = (events: Fields[]): string =>
  events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
