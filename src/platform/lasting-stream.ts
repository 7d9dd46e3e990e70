import { Duplex } from "node:stream";
import { type FrameKind, readFrames, writeFrame } from "./frames.ts";

/** How much may be on its way, or waiting for a connection, before the writer is held back. */
export const WINDOW_BYTES = 4 * 1024 * 1024;
const PIECE_BYTES = 64 * 1024;
const POSITION_BYTES = 6;

export const BEAT_MS = 3000;

/** Counted in beats, so that a machine that wakes from sleep does not take its own absence for the other end's. */
const SILENT_BEATS = 4;

/** How long either end goes on expecting the other. */
export const PATIENCE_MS = 10 * 60_000;

/**
 * A stream of bytes that outlasts its connection. Each end keeps what it has sent until the other has taken it, and sends
 * it again on the next connection. Every piece says where it belongs, so what arrives twice is dropped.
 *
 * It emits `away` when it has no connection, and `stalled` when its writer is then held back. It ends only by `destroy`.
 */
export class LastingStream extends Duplex {
  #wire: Duplex | undefined;
  #beat: NodeJS.Timeout | undefined;
  #silentBeats = 0;
  /** Sent, and not yet taken. */
  readonly #untaken: { at: number; bytes: Buffer }[] = [];
  #sent = 0;
  #writing: { rest: Buffer; done(): void } | undefined;
  #received = 0;
  /** How far the reader has kept up, and how far the other end has been told so. */
  #taken = 0;
  #told = 0;
  #parted = false;

  constructor() {
    super({ allowHalfOpen: true });
    this.once("end", () => this.destroy());
  }

  get away(): boolean {
    return this.#wire === undefined;
  }

  get stalled(): boolean {
    return this.away && this.#writing !== undefined;
  }

  /** Carries on over this connection, in place of any other. */
  connect(wire: Duplex): void {
    wire.on("error", () => wire.destroy());
    if (this.destroyed || this.#parted) return void sayGoodbye(wire);
    this.#release()?.destroy();
    this.#wire = wire;
    this.#silentBeats = 0;
    this.#beat = setInterval(() => (++this.#silentBeats > SILENT_BEATS ? this.#lose(wire) : this.#tell()), BEAT_MS);
    this.#beat.unref();
    // On a slow line one piece can take longer than the beats allow, so any byte is a sign of life.
    wire.on("data", () => {
      if (wire === this.#wire) this.#silentBeats = 0;
    });
    wire.on("end", () => this.#lose(wire)).on("close", () => this.#lose(wire));
    readFrames(wire, (kind, payload) => wire === this.#wire && this.#receive(kind, payload));
    if (wire.destroyed) return void this.#lose(wire);
    this.#tell();
    for (const { at, bytes } of this.#untaken) this.#send(at, bytes);
    wire.resume();
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    this.#writing = { rest: Buffer.concat(chunks.map(({ chunk }) => chunk)), done };
    this.#sendWhatFits();
    if (this.stalled) this.emit("stalled");
  }

  override _read(): void {
    this.#taken = this.#received;
    if (this.#taken - this.#told >= WINDOW_BYTES / 8) this.#tell();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    const wire = this.#release();
    if (wire) sayGoodbye(wire);
    done(error);
  }

  #receive(kind: FrameKind, payload: Buffer): void {
    if (kind === "goodbye") {
      this.#parted = true;
      this.#release()?.destroy();
      return void this.push(null);
    }
    const position = payload.readUIntBE(0, POSITION_BYTES);
    if (kind === "taken") {
      const kept = this.#untaken.findIndex(({ at, bytes }) => at + bytes.length > position);
      this.#untaken.splice(0, kept < 0 ? Infinity : kept);
      return void this.#sendWhatFits();
    }
    if (kind !== "piece" || position > this.#received || position - this.#told > WINDOW_BYTES)
      return void this.destroy(new Error("the other end broke the order of the stream"));
    const fresh = payload.subarray(POSITION_BYTES + this.#received - position);
    this.#received += fresh.length;
    if (fresh.length > 0 && this.push(fresh)) this._read();
  }

  #sendWhatFits(): void {
    const writing = this.#writing;
    if (!writing) return;
    while (writing.rest.length > 0) {
      if (this.#sent - (this.#untaken[0]?.at ?? this.#sent) >= WINDOW_BYTES) return;
      const [at, bytes] = [this.#sent, writing.rest.subarray(0, PIECE_BYTES)];
      writing.rest = writing.rest.subarray(bytes.length);
      this.#sent += bytes.length;
      this.#untaken.push({ at, bytes });
      this.#send(at, bytes);
    }
    this.#writing = undefined;
    writing.done();
  }

  #send(at: number, bytes: Buffer): void {
    if (this.#wire) writeFrame(this.#wire, "piece", Buffer.concat([positionOf(at), bytes]));
  }

  #tell(): void {
    if (!this.#wire) return;
    this.#told = this.#taken;
    writeFrame(this.#wire, "taken", positionOf(this.#taken));
  }

  #release(): Duplex | undefined {
    const wire = this.#wire;
    clearInterval(this.#beat);
    this.#wire = undefined;
    return wire;
  }

  #lose(wire: Duplex): void {
    wire.destroy();
    if (wire !== this.#wire) return;
    this.#release();
    this.emit("away");
    if (this.stalled) this.emit("stalled");
  }
}

function positionOf(position: number): Buffer {
  const bytes = Buffer.allocUnsafe(POSITION_BYTES);
  bytes.writeUIntBE(position, 0, POSITION_BYTES);
  return bytes;
}

/** The other end closes the connection once it has read this. One that has gone silent is not waited for long. */
function sayGoodbye(wire: Duplex): void {
  writeFrame(wire, "goodbye");
  const overdue = setTimeout(() => wire.destroy(), BEAT_MS);
  wire.once("close", () => clearTimeout(overdue)).once("end", () => wire.destroy());
  wire.end().resume();
}
