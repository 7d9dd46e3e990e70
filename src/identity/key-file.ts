import { randomBytes } from "node:crypto";
import { copyFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stamp, syncFolder } from "../platform/durable.ts";
import { KEY_BYTES } from "./cipher.ts";
import { keyInFile } from "./master-key.ts";

/** `master.key`, which Purser keeps itself where nothing else names a master key. */
export class KeyFile {
  readonly path: string;
  readonly #folder: string;
  readonly #next: string;

  constructor(dataFolder: string) {
    this.#folder = dataFolder;
    this.path = join(dataFolder, "master.key");
    this.#next = `${this.path}.next`;
  }

  read(): Buffer | undefined {
    return existsSync(this.path) ? keyInFile(this.path) : undefined;
  }

  /** The key that a rotation had prepared when it was cut short. The store says whether it got as far as using it. */
  readNext(): Buffer | undefined {
    return existsSync(this.#next) ? keyInFile(this.#next) : undefined;
  }

  /** A new key, which is on the disk before anything depends on it. */
  prepareNext(): Buffer {
    const key = randomBytes(KEY_BYTES);
    writeFileSync(`${this.path}.new`, key.toString("base64"), { mode: 0o600, flush: true });
    renameSync(`${this.path}.new`, this.#next);
    syncFolder(this.#folder);
    return key;
  }

  /** Returns where the key that it replaces is kept, for the backups that were made under it. */
  adoptNext(): string | undefined {
    const retired = existsSync(this.path) ? `${this.path}.until-${stamp()}` : undefined;
    if (retired) copyFileSync(this.path, retired);
    renameSync(this.#next, this.path);
    syncFolder(this.#folder);
    return retired;
  }

  create(): Buffer {
    const key = this.prepareNext();
    this.adoptNext();
    return key;
  }
}
