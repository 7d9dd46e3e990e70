import { existsSync, mkdtempSync, readFileSync, renameSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { SessionRecord } from "../../store/sessions.ts";
import { diskUse } from "../../workspace/disk-use.ts";
import { ifPresent, removeFolder } from "../../workspace/files.ts";
import { sourceOf } from "../folders.ts";
import { CACHE_FOLDERS, LAST_USED } from "./caches.ts";
import { projectFolder } from "./project.ts";

const CACHE_DAYS = 30;
const DISCARDED = "discarded-";

export interface CachePruning {
  owner: string;
  /** Those in recent use go too. */
  all: boolean;
  dryRun: boolean;
  running(): Promise<SessionRecord[]>;
}

/** Removes the package caches that have long been unused. Returns the space that they took. */
export async function pruneCaches(dataFolder: string, { owner, all, dryRun, running }: CachePruning) {
  // Taken first, so that a session which starts from here on has used its caches later than this.
  const cutoff = Date.now() - (all ? 0 : CACHE_DAYS * 86_400_000);
  const inUse = new Set((await running()).map((record) => projectFolder(dataFolder, record.owner, sourceOf(record))));
  const root = join(dataFolder, "projects");
  let size = 0;
  for (const project of ((await ifPresent(readdir(root))) ?? []).map((name) => join(root, name))) {
    const used = join(project, LAST_USED);
    if (inUse.has(project) || !existsSync(used) || readFileSync(used, "utf8") !== owner) continue;
    if (statSync(used).mtimeMs > cutoff) continue;
    const caches = Object.values(CACHE_FOLDERS).filter((name) => existsSync(join(project, name)));
    // Moved aside at once, since a cache that is half removed would break the next build.
    if (!dryRun) for (const name of caches) renameSync(join(project, name), mkdtempSync(join(project, DISCARDED)));
    const discarded = (await readdir(project)).filter((name) => name.startsWith(DISCARDED));
    for (const name of [...discarded, ...(dryRun ? caches : [])]) {
      if ((await ifPresent(readdir(join(project, name))))?.length) size += await diskUse(join(project, name));
      if (!dryRun) await removeFolder(join(project, name));
    }
  }
  return size;
}
