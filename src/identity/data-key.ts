import { randomBytes, randomUUID } from "node:crypto";
import { Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import type { DataKeyRow, DataKeyStore } from "../store/data-key.ts";
import { decrypt, encrypt, KEY_BYTES } from "./cipher.ts";
import { KeyFile } from "./key-file.ts";
import { configuredMasterKey, MAKE_A_KEY } from "./master-key.ts";

// The master key encrypts one thing: the data key, which the store holds. Everything else is encrypted under that, or
// derived from it. So a wrong master key is noticed before anything is read or written, and not one secret at a time.

const CONTEXT = "data key";

export const wrap = (master: Buffer, key: Buffer) => encrypt(master, CONTEXT, key.toString("base64"));

export function unwrap(master: Buffer | undefined, { wrapped }: Pick<DataKeyRow, "wrapped">): Buffer | undefined {
  const text = master && decrypt<string>(master, CONTEXT, wrapped);
  return text ? Buffer.from(text, "base64") : undefined;
}

/** Where this machine's master key comes from. */
export class MasterKeySource {
  /** Absent when a variable names the key. */
  readonly file: KeyFile | undefined;
  readonly name: string;
  readonly #configured: Buffer | undefined;

  constructor(env: Environment, dataFolder: string) {
    const configured = configuredMasterKey(env);
    if (!configured && env.PURSER_DATABASE_URL) {
      throw new Failure({
        code: "master-key-missing",
        message: "With PURSER_DATABASE_URL, every server needs the same key.",
        fix: `Set PURSER_MASTER_KEY, PURSER_MASTER_KEY_FILE or PURSER_MASTER_KEY_COMMAND. ${MAKE_A_KEY}`,
      });
    }
    this.#configured = configured?.key;
    this.file = configured ? undefined : new KeyFile(dataFolder);
    this.name = configured?.source ?? this.file?.path ?? "";
  }

  read(): Buffer | undefined {
    return this.#configured ?? this.file?.read();
  }

  readOrCreate(): Buffer {
    return this.read() ?? (this.file as KeyFile).create();
  }

  /** The data key. It first finishes a rotation that had changed the store, but not yet the file. */
  open(row: DataKeyRow): Buffer {
    if (!unwrap(this.read(), row) && unwrap(this.file?.readNext(), row)) this.file?.adoptNext();
    const key = unwrap(this.read(), row);
    if (key) return key;
    throw new Failure({
      code: "master-key-wrong",
      message: this.read()
        ? `The master key from ${this.name} is not the one that the store is under.`
        : `The store is under a master key, and ${this.name} is missing.`,
      fix: "Give it the right one, which is the new one if it has been rotated. Nothing was changed. If that is lost for good, purser master-key reset gives up the stored credentials and keeps the rest.",
    });
  }
}

/** The data key, which is made with the store. Call it only while holding the daemon's lock. */
export async function unlock(
  store: DataKeyStore,
  env: Environment,
  dataFolder: string,
): Promise<{ key: Buffer; generation: string }> {
  const source = new MasterKeySource(env, dataFolder);
  const row =
    (await store.read()) ??
    (await store.add({
      ...{ installation: randomUUID(), generation: randomUUID() },
      wrapped: wrap(source.readOrCreate(), randomBytes(KEY_BYTES)),
    }));
  return { key: source.open(row), generation: row.generation };
}
