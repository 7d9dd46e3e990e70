import { closeSync, existsSync, openSync, readFileSync, renameSync, statSync, writeSync } from "node:fs";

/** Two files of this size are kept, so the log holds at least this much of the latest output. */
const PART_BYTES = 8 * 1024 * 1024;

export class OutputLog {
  readonly #path: string;
  #descriptor: number | undefined;
  #size: number | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  append(chunk: Buffer): void {
    try {
      // A resumed session adds to the file that it left.
      this.#size ??= statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
      if (this.#size >= PART_BYTES) {
        this.close();
        renameSync(this.#path, `${this.#path}.earlier`);
        this.#size = 0;
      }
      this.#descriptor ??= openSync(this.#path, "a", 0o600);
      this.#size += writeSync(this.#descriptor, chunk);
    } catch {
      // On a full disk the session goes on, and whoever is attached still sees its output.
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

export function readOutputLog(path: string): Buffer {
  return Buffer.concat([`${path}.earlier`, path].filter(existsSync).map((part) => readFileSync(part)));
}
