import type { ReplyTap } from "../../egress/reply-tap.ts";
import { type Problem, sentenceOf } from "../../platform/failure.ts";
import type { HeaderMap } from "../../roles/provider.ts";
import { allInput, type Decoder, errorMessage } from "./dialect.ts";
import { DIALECTS } from "./dialects.ts";
import { EventStream, LARGEST_READ } from "./event-stream.ts";
import type { ModelCall, ReplyControl, ReplyEvent, ReplyListener, Usage } from "./events.ts";
import { fields, items, parseJson } from "./json.ts";

/** English has about four bytes to a token, and code and Chinese nearer three. An estimate errs towards more tokens. */
export const BYTES_PER_TOKEN = 3;

const BLANKS = Buffer.from(" \t\r\n");
const JSON_OPENERS = Buffer.from("{[");

type Ending = Extract<ReplyEvent, { type: "end" }>["how"];

export interface Tally {
  usage: Usage;
  /** What the router says that it charged. */
  usd: number | undefined;
  cachedForAnHour: number;
  /** The reply ended before the router had said what it used. */
  estimated: boolean;
}

export interface Expected {
  input: number;
  /** What to count for a reply of which nothing was seen, because it was to come in one piece. */
  unseenOutput: number;
  /** Where the router cannot be told a limit, the reply is cut at this many tokens. */
  cutAt?: { tokens: number; problem: Problem };
}

/** Reads one reply as it passes, holding none of it back, and turns it into events and a tally. */
export class ReplyReader implements ReplyTap, ReplyControl {
  readonly listeners: ReplyListener[] = [];
  readonly #call: ModelCall;
  readonly #expected: Expected;
  readonly #decoder: Decoder;
  readonly #events = new EventStream((data) => this.#decoder.event(fields(parseJson(data))));
  /** The reply so far, when it is one JSON value. */
  #whole: Buffer[] | undefined;
  #size = 0;
  #sent = false;
  #status = 0;
  #endWith: ((last: Buffer) => void) | undefined;
  #reported: Usage | undefined;
  #final = false;
  #usd: number | undefined;
  #failed = false;
  #notice: string | undefined;
  /** Set once the reply has passed `cutAt`. */
  #overran: Problem | undefined;
  #reading = false;
  #ended: Ending | undefined;

  constructor(call: ModelCall, expected: Expected) {
    this.#call = call;
    this.#expected = expected;
    this.#decoder = DIALECTS[call.protocol].decoder((event) => this.#emit(event));
  }

  sending(): void {
    this.#sent = true;
    this.#status = 0;
  }

  start(status: number, headers: HeaderMap, endWith: ((last: Buffer) => void) | undefined): void {
    this.#status = status;
    this.#endWith = status === 200 && this.#call.streamed ? endWith : undefined;
    // In a stream the header comes before the cost is known.
    const charged = this.#call.streamed ? 0 : Number(headers["x-litellm-response-cost"]);
    if (charged > 0 && Number.isFinite(charged)) this.#usd = charged;
  }

  data(chunk: Buffer): void {
    // Not every router labels its streams, and some answer a request for one with a plain error.
    if (this.#size === 0) {
      const first = chunk.find((byte) => !BLANKS.includes(byte));
      if (first === undefined) return;
      if (JSON_OPENERS.includes(first) || this.#status >= 300) this.#whole = [];
    }
    this.#size += chunk.length;
    if (this.#whole) {
      if (this.#size <= LARGEST_READ) this.#whole.push(chunk);
      return;
    }
    this.#reading = true;
    for (let at = 0; at < chunk.length && !this.#ended; ) {
      at = this.#events.read(chunk, at);
      const { cutAt } = this.#expected;
      if (cutAt && this.#decoder.written > cutAt.tokens * BYTES_PER_TOKEN) {
        this.#overran = cutAt.problem;
        this.cut(`purser: ${sentenceOf(cutAt.problem)}`);
      }
      if (this.#notice !== undefined) this.#cutAfter(chunk.subarray(0, at));
    }
    this.#reading = false;
  }

  end(): void {
    if (this.#whole && this.#status < 300) for (const body of items(this.#body())) this.#decoder.whole(body);
    else this.#events.end();
    this.#end("failed");
  }

  cut(notice: string): void {
    this.#notice ??= notice;
    if (!this.#reading) this.#cutAfter(Buffer.alloc(0));
  }

  /** Call it once the exchange is over, however that came about. Undefined when the call cost nothing. */
  close(hungUp: boolean): Tally | undefined {
    this.#end(hungUp ? "hung-up" : "failed");
    const refused = this.#status >= 300 || (this.#failed && !this.#reported && this.#decoder.written === 0);
    return this.#sent && !refused ? this.#tally() : undefined;
  }

  #body(): unknown {
    return parseJson(Buffer.concat(this.#whole?.splice(0) ?? []).toString());
  }

  #tally(): Tally {
    const { cachedForAnHour, written } = this.#decoder;
    // A router that translates for another gives zeros where it was told nothing.
    if (this.#reported && this.#final && allInput(this.#reported) > 0)
      return { usage: this.#reported, usd: this.#usd, cachedForAnHour, estimated: false };
    const known = this.#reported ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const seen = this.#call.streamed || this.#decoder.finished;
    const usage = {
      ...known,
      input: allInput(known) > 0 ? known.input : this.#expected.input,
      output: Math.max(known.output, seen ? Math.ceil(written / BYTES_PER_TOKEN) : this.#expected.unseenOutput),
    };
    return { usage, usd: undefined, cachedForAnHour, estimated: true };
  }

  /** The client may hold half an event already. The cut then waits for the other half. */
  #cutAfter(passed: Buffer): void {
    const over = this.#ended || this.#decoder.finished || this.#whole;
    if (over || !this.#endWith || !this.#events.betweenEvents) return;
    const closing = this.#decoder.closing(this.#notice ?? "", this.#tally().usage, this.#call.model);
    this.#endWith(Buffer.concat([passed, Buffer.from(closing)]));
    this.#end("cut");
  }

  /** `unfinished` is how it ended if the model had not finished. */
  #end(unfinished: Ending): void {
    if (this.#ended) return;
    if (this.#status >= 300)
      this.#emit({ type: "error", status: this.#status, message: errorMessage(items(this.#body())[0]?.error) });
    this.#ended = this.#failed ? "failed" : this.#decoder.finished ? "complete" : unfinished;
    this.#emit({ type: "end", how: this.#ended, ...(this.#ended === "cut" && { problem: this.#overran }) });
  }

  #emit(event: ReplyEvent): void {
    if (event.type === "error") this.#failed = true;
    if (event.type === "usage") {
      this.#reported = event.usage;
      this.#final = this.#decoder.finished || this.#whole !== undefined;
      this.#usd = event.usd ?? this.#usd;
    }
    for (const listener of this.listeners) listener(event);
  }
}
