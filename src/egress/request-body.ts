import { createReadStream, createWriteStream } from "node:fs";
import type { IncomingMessage } from "node:http";
import { pipeline } from "node:stream/promises";
import { Failure } from "../platform/failure.ts";

/** A spooled body this small stays in memory too. */
const HELD_WHEN_SPOOLED = 256 * 1024;

/** A spooled body is written and read in pieces this large, since each costs a trip to the thread pool. */
export const SPOOL_PIECE = 1024 * 1024;

/** A request's body. What has been read in order to judge it is kept, and forwarded ahead of the rest. */
export class RequestBody {
  readonly present: boolean;
  /** Undefined when it is sent in chunks. */
  readonly length: number | undefined;
  readonly #message: IncomingMessage;
  #source: AsyncIterator<Buffer> | undefined;
  #read: Buffer[] = [];
  #size = 0;
  #ended: boolean;
  #spooled: string | undefined;

  constructor(message: IncomingMessage) {
    this.#message = message;
    this.length = message.headers["transfer-encoding"] ? undefined : Number(message.headers["content-length"] ?? 0);
    this.present = this.length !== 0;
    this.#ended = !this.present;
  }

  async whole(limit: number): Promise<Buffer> {
    this.#refuseEncoded();
    return this.encoded(limit);
  }

  /** The whole body as it was sent, which may be compressed. */
  async encoded(limit: number): Promise<Buffer> {
    if ((this.length ?? 0) > limit || !(await this.buffer(limit))) throw tooLarge(limit);
    return this.#joined();
  }

  async start<T>(limit: number, parse: (start: Buffer) => T | undefined): Promise<T> {
    this.#refuseEncoded();
    for (;;) {
      // Doubling keeps the work linear however small the chunks are.
      await this.buffer(Math.min(2 * this.#size, limit));
      const parsed = parse(this.#joined());
      if (parsed !== undefined) return parsed;
      if (this.#size > limit) throw tooLarge(limit);
      if (this.#ended)
        throw new Failure({ code: "body-cut-short", message: "The request stops short.", fix: "Send it again." });
    }
  }

  /** Reads until the end, or past `limit` bytes. True when the whole body is held, and is within the limit. */
  async buffer(limit: number): Promise<boolean> {
    while (!this.#ended && this.#size <= limit) {
      const chunk = await this.#next();
      if (chunk) this.#read.push(chunk);
      this.#size += chunk?.length ?? 0;
    }
    return this.#size <= limit;
  }

  /** Writes all of it to a new file, from which it is then forwarded. Gives its size, or undefined past `limit`. */
  async spool(file: string, limit: number): Promise<number | undefined> {
    if ((this.length ?? 0) > limit) return undefined;
    const held = await this.buffer(HELD_WHEN_SPOOLED);
    if (!held) this.#spooled = file;
    const sink = createWriteStream(file, { flags: "wx", mode: 0o600, highWaterMark: SPOOL_PIECE });
    await pipeline(held ? [this.#joined()] : this.#upTo(limit), sink);
    return this.#size > limit ? undefined : this.#size;
  }

  /** A buffer if all of it has been read, and otherwise a stream that can be used once. */
  outgoing(): Buffer | AsyncIterable<Buffer> | undefined {
    if (!this.present) return undefined;
    if (this.#spooled) return replay(this.#spooled);
    return this.#ended ? this.#joined() : this.#stream();
  }

  /** Many clients read no reply until they have sent everything. */
  async discard(): Promise<void> {
    this.#read = [];
    while (!this.#ended) await this.#next();
  }

  async *#stream(): AsyncIterable<Buffer> {
    yield* this.#read.splice(0);
    for (let chunk = await this.#next(); chunk; chunk = await this.#next()) yield chunk;
  }

  async *#upTo(limit: number): AsyncIterable<Buffer> {
    this.#size = 0;
    for await (const chunk of this.#stream()) {
      this.#size += chunk.length;
      if (this.#size > limit) return;
      yield chunk;
    }
  }

  /** The iterator is never closed early, because that would close the connection before the reply. */
  async #next(): Promise<Buffer | undefined> {
    this.#source ??= this.#message[Symbol.asyncIterator]();
    const { done, value } = await this.#source.next();
    this.#ended ||= done === true;
    return done ? undefined : value;
  }

  #joined(): Buffer {
    const joined = this.#read.length === 1 && this.#read[0] ? this.#read[0] : Buffer.concat(this.#read);
    this.#read = [joined];
    return joined;
  }

  #refuseEncoded(): void {
    if ((this.#message.headers["content-encoding"] ?? "identity") === "identity") return;
    throw new Failure({
      code: "body-encoded",
      message: "Purser must read this request's body, and it is compressed.",
      fix: "Send it without Content-Encoding.",
    });
  }
}

/** Opens the file only once somebody reads. */
async function* replay(file: string): AsyncIterable<Buffer> {
  yield* createReadStream(file, { highWaterMark: SPOOL_PIECE });
}

function tooLarge(limit: number): Failure {
  return new Failure({
    code: "body-too-large",
    message: `Purser must read this request's body, and reads at most ${Math.round(limit / 1024)} KB of one like it.`,
    fix: "Split it into smaller requests.",
  });
}
