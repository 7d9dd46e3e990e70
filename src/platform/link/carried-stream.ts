import { Duplex, type Readable } from "node:stream";
import type { Reference } from "./values.ts";

/** What a stream may have on its way, or unread at the far end, before its writer waits. */
const WINDOW = 512 * 1024;

/** Small enough that a keystroke does not wait behind a download. */
const LARGEST_PIECE = 64 * 1024;

export type StreamMessage = "data" | "taken" | "end" | "gone";

/** Sends one message about this stream, and returns its size. */
type Tell = (kind: StreamMessage, value?: unknown) => number;

/** One end of a stream that crosses a link. A reader that stops holds up its own writer, and nothing else. */
export class CarriedStream extends Duplex {
  readonly #tell: Tell;
  #untaken = 0;
  #resume: (() => void) | undefined;
  #unreported = 0;
  #farEnded = false;
  #farGone = false;

  /** `lends` is for the end that has the real stream. */
  constructor(kind: Reference["kind"], lends: boolean, tell: Tell) {
    const bothWays = kind === "duplex";
    // Node takes these two options, though its types lack them.
    const sides = { readable: bothWays || !lends, writable: bothWays || lends };
    super({ objectMode: kind === "objects", ...sides });
    this.#tell = tell;
    // A link can drop before anybody has begun to listen. Whoever reads later still gets the error.
    this.on("error", () => {});
  }

  hear(kind: StreamMessage, value: unknown, size: number): void {
    if (kind === "data") this.#arrive(value, size);
    else if (kind === "taken") this.#release(Number(value));
    else if (kind === "end") {
      this.#farEnded = true;
      this.push(null);
    } else this.lose(value instanceof Error ? value : undefined);
  }

  /** The far end is no more. What it had finished sending can still be read. */
  lose(error: Error | undefined): void {
    this.#farGone = true;
    if (!this.#farEnded || this.readableEnded) this.destroy(error);
    else {
      this.once("end", () => this.destroy(error));
      this.#release(this.#untaken);
    }
  }

  override _read(): void {
    if (this.#unreported < WINDOW / 4 || this.#farGone) return;
    this.#tell("taken", this.#unreported);
    this.#unreported = 0;
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: (error?: Error) => void): void {
    if (this.#farGone) return void done();
    const rest = !this.writableObjectMode && chunk.length > LARGEST_PIECE ? chunk.subarray(LARGEST_PIECE) : undefined;
    try {
      this.#untaken += this.#tell("data", rest ? chunk.subarray(0, LARGEST_PIECE) : chunk);
    } catch (error) {
      return void done(error as Error);
    }
    const next = rest ? () => this._write(rest, encoding, done) : done;
    if (this.#untaken < WINDOW) next();
    else this.#resume = next;
  }

  override _final(done: () => void): void {
    this.#tell("end");
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#tell("gone", error?.name === "AbortError" ? undefined : (error ?? undefined));
    done(error);
  }

  #arrive(value: unknown, size: number): void {
    if (this.#unreported >= WINDOW) throw new Error("a stream was sent more than it had room for");
    this.#unreported += size;
    if (this.push(value)) this._read();
  }

  #release(size: number): void {
    this.#untaken -= size;
    const resume = this.#resume;
    if (this.#untaken >= WINDOW || !resume) return;
    this.#resume = undefined;
    resume();
  }
}

/** Makes what happens to `from` happen to `to`: its data, its end, and its closing once that data has been written. */
export function feed(from: Readable, to: Duplex): void {
  from.on("error", () => {}).pipe(to);
  const closed = () => {
    if (from.readableEnded && !to.writableFinished) to.once("finish", () => to.destroy());
    else to.destroy(from.errored ?? undefined);
  };
  if (from.closed) queueMicrotask(closed);
  else from.once("close", closed);
}
