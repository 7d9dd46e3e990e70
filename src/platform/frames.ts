import type { Readable, Writable } from "node:stream";

/** What passes between a client and a session that it is attached to. */
const KINDS = [
  "input",
  "input-taken",
  "input-end",
  "resize",
  "signal",
  "output",
  "error-output",
  "end",
  "output-unwanted",
  "notices",
  "warning",
  // A `LastingStream` carries the frames above inside these.
  "piece",
  "taken",
  "goodbye",
] as const;

export type FrameKind = (typeof KINDS)[number];

/** The `Upgrade` token of this protocol: one byte of kind, four of length, then the payload. */
export const ATTACH_PROTOCOL = "purser-attach";

const HEADER_BYTES = 5;
const LARGEST_PAYLOAD = 16 * 1024 * 1024;

/** Returns false when the stream wants the writer to wait for `drain`. */
export function writeFrame(stream: Writable, kind: FrameKind, payload: Buffer | string = ""): boolean {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header[0] = KINDS.indexOf(kind);
  header.writeUInt32BE(Buffer.byteLength(payload), 1);
  stream.cork();
  stream.write(header);
  const more = stream.write(payload);
  stream.uncork();
  return more;
}

/** Calls `receive` for each frame, in order. A malformed frame, or a throw from `receive`, destroys the stream. */
export function readFrames(stream: Readable, receive: (kind: FrameKind, payload: Buffer) => void): void {
  let pending: Buffer = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk]);
    try {
      while (pending.length >= HEADER_BYTES) {
        const kind = KINDS[pending.readUInt8(0)];
        const end = HEADER_BYTES + pending.readUInt32BE(1);
        if (!kind || end > LARGEST_PAYLOAD) throw new Error("malformed frame");
        if (pending.length < end) return;
        const payload = pending.subarray(HEADER_BYTES, end);
        pending = pending.subarray(end);
        receive(kind, payload);
      }
    } catch (error) {
      stream.destroy(error as Error);
    }
  });
}
