import { createHash } from "node:crypto";
import { glob, open, rename, rm, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { ifPresent } from "../../workspace/files.ts";
import { MB } from "./limits.ts";

/** Git opens the index of every pack, so their number counts as well as their size. */
const CACHE_LIMITS = { bytes: 2048 * MB, packsOfOneRepository: 100 };

/** No sandbox has any of this mounted. */
export function inspectionFolders(data: string) {
  return { caches: join(data, "inspection/caches"), scratch: join(data, "inspection/scratch") };
}

/** An object store. Any of it may be gone at any time, since whatever is found missing is fetched again. */
export function cacheFor(data: string, owner: string, connection: string, path: string, format: string): string {
  const name = createHash("sha256").update(JSON.stringify([owner, connection, path, format]));
  return join(inspectionFolders(data).caches, name.digest("hex").slice(0, 32));
}

/** Removes what a crash left. Call it before any session starts. */
export function clearInspections(data: string): Promise<void> {
  return rm(inspectionFolders(data).scratch, { recursive: true, force: true });
}

/** Moves in packs that git has checked, each given as a path without its extension. */
export async function keepPacks(cache: string, packs: string[]): Promise<void> {
  // Git takes no notice of a pack until its index is there.
  for (const path of packs.flatMap((pack) => [`${pack}.pack`, `${pack}.idx`])) {
    const file = await open(path);
    await file.sync().finally(() => file.close());
    await rename(path, join(cache, "pack", basename(path)));
  }
}

/** Drops the oldest packs of all repositories, until what is left is within the limits. */
export async function trimCaches(data: string, limits = CACHE_LIMITS): Promise<void> {
  const packs = [];
  for await (const path of glob("*/pack/*.pack", { cwd: inspectionFolders(data).caches })) {
    const stem = join(inspectionFolders(data).caches, path.slice(0, -".pack".length));
    const files = [`${stem}.idx`, `${stem}.pack`];
    const [index, pack] = await Promise.all(files.map((file) => ifPresent(stat(file))));
    if (pack) packs.push({ cache: path.split("/")[0], files, size: pack.size + (index?.size ?? 0), at: pack.mtimeMs });
  }
  const counts = new Map<string | undefined, number>();
  let total = 0;
  for (const { cache, files, size } of packs.sort((a, b) => b.at - a.at)) {
    const count = (counts.get(cache) ?? 0) + 1;
    if (count > limits.packsOfOneRepository || total + size > limits.bytes) {
      for (const file of files) await rm(file, { force: true });
    } else {
      counts.set(cache, count);
      total += size;
    }
  }
}
