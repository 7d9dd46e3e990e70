import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";

export const KEY_BYTES = 32;

/** Starts every encrypted value, so that a rotation finds each one, in any table and inside any JSON. */
export const ENCRYPTED_MARK = "enc1_";

export const ANY_ENCRYPTED = new RegExp(`${ENCRYPTED_MARK}[\\w-]+`, "g");

const CONTEXT_BYTES = 16;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const digestOf = (context: string) => hash("sha256", context, "buffer").subarray(0, CONTEXT_BYTES);

/** AES-256-GCM. The result opens only with the same `context`, so it cannot be moved to another row or host. */
export function encrypt(key: Buffer, context: string, value: unknown): string {
  return seal(key, { context: digestOf(context), plain: Buffer.from(JSON.stringify(value)) });
}

/** Undefined unless `text` came from `encrypt` with this key and context. */
export function decrypt<T>(key: Buffer, context: string, text: string): T | undefined {
  const opened = open(key, text);
  return opened?.context.equals(digestOf(context)) ? JSON.parse(opened.plain.toString()) : undefined;
}

export const opens = (key: Buffer, text: string) => open(key, text) !== undefined;

/** Moves every value in `text` that `from` opens to the key `to`, each with its own context. The rest stays as it is. */
export function reencrypt(from: Buffer, to: Buffer, text: string): string {
  return text.replace(ANY_ENCRYPTED, (value) => {
    const opened = open(from, value);
    return opened ? seal(to, opened) : value;
  });
}

interface Opened {
  context: Buffer;
  plain: Buffer;
}

function seal(key: Buffer, { context, plain }: Opened): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(context);
  const body = Buffer.concat([cipher.update(plain), cipher.final()]);
  return ENCRYPTED_MARK + Buffer.concat([context, nonce, body, cipher.getAuthTag()]).toString("base64url");
}

export function open(key: Buffer, text: string): Opened | undefined {
  const bytes = Buffer.from(text.slice(ENCRYPTED_MARK.length), "base64url");
  const bodyAt = CONTEXT_BYTES + NONCE_BYTES;
  if (!text.startsWith(ENCRYPTED_MARK) || bytes.length < bodyAt + TAG_BYTES) return undefined;
  const context = bytes.subarray(0, CONTEXT_BYTES);
  const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(CONTEXT_BYTES, bodyAt));
  decipher.setAAD(context).setAuthTag(bytes.subarray(-TAG_BYTES));
  try {
    return { context, plain: Buffer.concat([decipher.update(bytes.subarray(bodyAt, -TAG_BYTES)), decipher.final()]) };
  } catch {
    return undefined;
  }
}
