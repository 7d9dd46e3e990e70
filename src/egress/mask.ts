const STAR = 42;

/** The forms in which a credential could come back from a host that echoes what it was sent. */
export class Secrets {
  readonly texts: string[];
  readonly bytes: Buffer[];

  constructor(token: string, headers: Record<string, string>) {
    const encoded = Object.values(headers).flatMap((value) => /^Basic (.+?)=*$/.exec(value)?.[1] ?? []);
    const inJson = JSON.stringify(token).slice(1, -1);
    this.texts = [...new Set([token, encodeURIComponent(token), inJson, inJson.replaceAll("/", "\\/"), ...encoded])];
    this.bytes = this.texts.map((text) => Buffer.from(text));
  }

  maskText(text: string): string {
    let masked = text;
    for (const secret of this.texts)
      if (masked.length >= secret.length) masked = masked.replaceAll(secret, "*".repeat(secret.length));
    return masked;
  }

  /** Overwrites each secret in place with as many stars, so that lengths and framing hold. */
  mask(bytes: Buffer): Buffer {
    for (const secret of this.bytes) {
      for (let at = bytes.indexOf(secret); at !== -1; at = bytes.indexOf(secret, at + secret.length)) {
        bytes.fill(STAR, at, at + secret.length);
      }
    }
    return bytes;
  }

  /** How many of the last bytes could be the start of a secret. */
  startAtEnd(bytes: Buffer): number {
    let longest = 0;
    for (const secret of this.bytes) {
      const first = secret[0] ?? 0;
      let at = bytes.indexOf(first, Math.max(0, bytes.length - secret.length + 1));
      while (at !== -1 && secret.compare(bytes, at, bytes.length, 0, bytes.length - at) !== 0)
        at = bytes.indexOf(first, at + 1);
      if (at !== -1) longest = Math.max(longest, bytes.length - at);
    }
    return longest;
  }
}

const NOTHING: Buffer = Buffer.alloc(0);

/** Masks a stream, including a secret that is split between chunks. */
export class StreamMask {
  readonly #secrets: Secrets;
  readonly #tolerance: number;
  /** The end of the stream so far, where that could be the start of a secret. */
  #tail = NOTHING;
  #tailSent = 0;

  /** Up to `tolerance` bytes that could start a secret are passed on without waiting for what follows them. */
  constructor(secrets: Secrets, tolerance = 0) {
    this.#secrets = secrets;
    this.#tolerance = tolerance;
  }

  /** What can be passed on now. */
  next(chunk: Buffer): Buffer {
    const bytes = this.#secrets.mask(this.#tail.length === 0 ? chunk : Buffer.concat([this.#tail, chunk]));
    const suspect = this.#secrets.startAtEnd(bytes);
    const from = this.#tailSent;
    const until = Math.max(from, suspect > this.#tolerance ? bytes.length - suspect : bytes.length);
    this.#tail = suspect === 0 ? NOTHING : Buffer.from(bytes.subarray(bytes.length - suspect));
    this.#tailSent = until - (bytes.length - suspect);
    return from === 0 && until === bytes.length ? bytes : bytes.subarray(from, until);
  }

  /** What was held back, now that it is known not to be a secret. */
  end(): Buffer {
    return this.#tail.subarray(this.#tailSent);
  }
}
