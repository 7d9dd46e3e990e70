const ALERT_RECORD = 21;
const ALERT_LENGTH = 2;
const HANDSHAKE_RECORD = 22;
const CLIENT_HELLO = 1;
const SERVER_NAME_EXTENSION = 0;
const RECORD_HEADER = 5;
const MAJOR_VERSION = 3;
const RECORD_TYPES = [20, ALERT_RECORD, HANDSHAKE_RECORD, 23];

/** A fatal `access_denied` alert, which clients report in so many words. */
export const ACCESS_DENIED = Buffer.from([21, 3, 3, 0, 2, 2, 49]);

export type Opening =
  | { kind: "incomplete" | "not-tls" | "malformed" }
  /** `serverNames` is empty when the client named no server. */
  | { kind: "hello"; serverNames: string[] };

/** Reads the first bytes that a client sent, as far as the names in its TLS hello. */
export function readOpening(bytes: Buffer): Opening {
  // Servers written in Go pass over a warning that comes first, and would then take a hello that was never read here.
  if (bytes[0] === ALERT_RECORD) {
    if (bytes.length < RECORD_HEADER) return { kind: "incomplete" };
    if (bytes.readUInt16BE(3) === ALERT_LENGTH) return { kind: "malformed" };
  }
  if (bytes.length > 0 && bytes[0] !== HANDSHAKE_RECORD) return { kind: "not-tls" };
  if (isDatabaseMessage(bytes)) return { kind: "not-tls" };
  // A hello may be spread over several records.
  const fragments = [];
  for (let offset = 0; offset + RECORD_HEADER <= bytes.length && bytes[offset] === HANDSHAKE_RECORD; ) {
    const end = offset + RECORD_HEADER + bytes.readUInt16BE(offset + 3);
    fragments.push(bytes.subarray(offset + RECORD_HEADER, end));
    offset = end;
  }
  const message = Buffer.concat(fragments);
  if (message.length < 4 || message.length < 4 + message.readUIntBE(1, 3)) return { kind: "incomplete" };
  if (message[0] !== CLIENT_HELLO) return { kind: "malformed" };
  try {
    return { kind: "hello", serverNames: serverNamesIn(new Cursor(message.subarray(1)).vector(3)) };
  } catch {
    return { kind: "malformed" };
  }
}

/**
 * MongoDB and MySQL start with a message's length, low byte first, so one length in 256 starts as a handshake record
 * does. Some servers overlook a record's version, so what follows the header must also be no hello and no next record.
 */
function isDatabaseMessage(bytes: Buffer): boolean {
  const next = bytes[RECORD_HEADER];
  if (next === undefined || next === CLIENT_HELLO || RECORD_TYPES.includes(next)) return false;
  return (
    bytes[1] !== MAJOR_VERSION && (bytes.readUInt32LE() === bytes.length || bytes.readUIntLE(0, 3) + 4 === bytes.length)
  );
}

function serverNamesIn(hello: Cursor): string[] {
  hello.take(2 + 32); // version and random
  hello.vector(1); // session id
  hello.vector(2); // cipher suites
  hello.vector(1); // compression methods
  const names = [];
  for (const extensions = hello.done ? hello : hello.vector(2); !extensions.done; ) {
    const type = extensions.take(2).readUInt16BE();
    const content = extensions.vector(2);
    if (type !== SERVER_NAME_EXTENSION) continue;
    for (const list = content.vector(2); !list.done; ) {
      list.take(1); // the kind of name
      names.push(list.vector(2).rest.toString("latin1").toLowerCase().replace(/\.$/, ""));
    }
  }
  return names;
}

class Cursor {
  rest: Buffer;

  constructor(bytes: Buffer) {
    this.rest = bytes;
  }

  get done(): boolean {
    return this.rest.length === 0;
  }

  take(count: number): Buffer {
    if (count > this.rest.length) throw new RangeError("cut short");
    const taken = this.rest.subarray(0, count);
    this.rest = this.rest.subarray(count);
    return taken;
  }

  /** A run of bytes that starts with its length. */
  vector(lengthBytes: number): Cursor {
    return new Cursor(this.take(this.take(lengthBytes).readUIntBE(0, lengthBytes)));
  }
}
