const NEWLINE = 10;
const RETURN = 13;

/** A stream may start with a byte order mark. */
const DATA_FIELD = /^\ufeff?data:/;

/** No more than this is kept of one event, or of a reply that is not streamed. A larger one passes unread. */
export const LARGEST_READ = 32 * 1024 * 1024;

/** Finds server-sent events in a stream. Unlike the usual parsers it says at which byte each ends, which a cut needs. */
export class EventStream {
  readonly #onEvent: (data: string) => void;
  #line: Buffer[] = [];
  #data: string[] = [];
  /** The bytes of the event under way. */
  #size = 0;
  /** The last line ended with a carriage return, so a newline that comes next is part of that ending. */
  #afterReturn = false;

  constructor(onEvent: (data: string) => void) {
    this.#onEvent = onEvent;
  }

  get betweenEvents(): boolean {
    return this.#size === 0;
  }

  /** Reads from `from` to the end of the next event, or else of the chunk, and returns how far that is. */
  read(chunk: Buffer, from: number): number {
    for (let start = from; start < chunk.length; ) {
      const completesEnding = this.#afterReturn && chunk[start] === NEWLINE;
      this.#afterReturn = false;
      if (completesEnding) {
        start++;
        continue;
      }
      const end = endOfLine(chunk, start);
      this.#size += (end === -1 ? chunk.length : end + 1) - start;
      if (end === -1) {
        if (this.#size <= LARGEST_READ || this.#line.length === 0) this.#line.push(chunk.subarray(start));
        break;
      }
      const line =
        this.#line.length === 0
          ? chunk.toString("utf8", start, end)
          : Buffer.concat([...this.#line.splice(0), chunk.subarray(start, end)]).toString();
      start = end + 1;
      if (chunk[end] === RETURN) {
        if (chunk[start] === NEWLINE) start++;
        else this.#afterReturn = true;
      }
      if (line === "") {
        this.#dispatch();
        return start;
      }
      if (DATA_FIELD.test(line) && this.#size <= LARGEST_READ) this.#data.push(line.slice(line.indexOf(":") + 1));
    }
    return chunk.length;
  }

  /** Some servers leave out the last blank line. */
  end(): void {
    if (!this.betweenEvents) this.read(Buffer.from("\n\n"), 0);
  }

  #dispatch(): void {
    const data = this.#data.join("\n");
    this.#data = [];
    this.#size = 0;
    if (data) this.#onEvent(data);
  }
}

function endOfLine(chunk: Buffer, start: number): number {
  for (let at = start; at < chunk.length; at++) if (chunk[at] === NEWLINE || chunk[at] === RETURN) return at;
  return -1;
}
