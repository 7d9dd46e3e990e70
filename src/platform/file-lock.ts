import { DatabaseSync } from "node:sqlite";
import { messageOf } from "./failure.ts";

export interface FileLock {
  close(): void;
}

/** SQLite supplies a lock that works on every system and goes with its process, however that ends. */
export function tryFileLock(file: string): FileLock | undefined {
  const lock = new DatabaseSync(file);
  try {
    lock.exec("pragma journal_mode = memory; begin exclusive");
    return lock;
  } catch (error) {
    lock.close();
    if (!messageOf(error).includes("locked")) throw error;
    return undefined;
  }
}
