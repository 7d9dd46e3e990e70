import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { stagedPaths } from "./namespace/layout.ts";

type Fill = (folder: string) => unknown;

/** A folder that the first end-to-end file to ask has filled, for the rest of the run. Copy it before writing to it. */
export async function madeOnce(name: string, fill: Fill): Promise<string> {
  const folder = join(stagedPaths().shared, name);
  if (!existsSync(folder)) await makeWhole(folder, fill);
  return folder;
}

/** The folder appears full or not at all. Of two that race, the first to finish stays. */
export async function makeWhole(folder: string, fill: Fill): Promise<void> {
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    await fill(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
