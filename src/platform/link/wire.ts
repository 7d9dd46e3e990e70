import type { Readable, Writable } from "node:stream";

// A message is two lengths of four bytes, then JSON, then the bytes that the JSON refers to.

const HEADER_BYTES = 8;

/** Twice what the API takes in a request. Anything larger travels as a stream. */
export const LARGEST_MESSAGE = 32 * 1024 * 1024;

/** Returns the message's size. Throws, having written nothing, if that is too large. */
export function writeMessage(stream: Writable, message: object, attached: Uint8Array[] = []): number {
  const json = Buffer.from(JSON.stringify(message));
  const attachedBytes = attached.reduce((sum, { length }) => sum + length, 0);
  const size = json.length + attachedBytes;
  if (size > LARGEST_MESSAGE) throw new Error(`${size} bytes are too many for one message`);
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(json.length, 0);
  header.writeUInt32BE(attachedBytes, 4);
  stream.write(Buffer.concat([header, json, ...attached]));
  return size;
}

/** Calls `receive` for each message, in order. A malformed one, or a throw from `receive`, destroys the stream. */
export function readMessages(stream: Readable, receive: (message: unknown, attached: Buffer, size: number) => void) {
  let pieces: Buffer[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  stream.on("data", (chunk: Buffer) => {
    pieces.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = pieces.length === 1 ? chunk : Buffer.concat(pieces);
    try {
      for (needed = HEADER_BYTES; rest.length >= HEADER_BYTES && !stream.destroyed; needed = HEADER_BYTES) {
        const jsonEnd = HEADER_BYTES + rest.readUInt32BE(0);
        needed = jsonEnd + rest.readUInt32BE(4);
        const size = needed - HEADER_BYTES;
        if (size > LARGEST_MESSAGE) throw new Error("a message is too large");
        if (rest.length < needed) break;
        receive(JSON.parse(rest.toString("utf8", HEADER_BYTES, jsonEnd)), rest.subarray(jsonEnd, needed), size);
        rest = rest.subarray(needed);
      }
    } catch (error) {
      stream.destroy(error as Error);
    }
    pieces = rest.length > 0 ? [rest] : [];
    held = rest.length;
  });
}
