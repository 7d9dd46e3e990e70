import { closeSync, fsyncSync, openSync, renameSync, type WriteFileOptions, writeFileSync } from "node:fs";

/** A crash or a full disk leaves the old content, or none, and never part of the new. For a file with one writer. */
export function replaceFile(path: string, content: string | Buffer, options?: WriteFileOptions): void {
  writeFileSync(`${path}.new`, content, options);
  renameSync(`${path}.new`, path);
}

/** Makes the renames in a folder survive a power cut. Windows has no way to ask for that. */
export function syncFolder(folder: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** The present moment in UTC, for the name of something that is set aside: `20260501_093000_250`. */
export function stamp(): string {
  return new Date().toISOString().replace(/[-:Z]/g, "").replace(/[T.]/g, "_");
}
