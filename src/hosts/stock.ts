import { existsSync, statSync } from "node:fs";
import { readdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { bareGit, runGit } from "../git/run.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import { inJail } from "../workspace/confined-git.ts";
import { ifPresent, removeFolder, writeSmallFiles } from "../workspace/files.ts";
import { configText } from "../workspace/settings.ts";

// A node's copy of the commits that a run's sessions start from. The server has the original, and a workspace has links
// of its own to the objects, so dropping a stock loses nothing.

/** A node that was away when a run ended is never told of it. */
const UNUSED_FOR_MS = 24 * 60 * 60_000;

const stocksIn = (dataFolder: string) => join(dataFolder, "stocks");

export function stockFolder(dataFolder: string, stock: string): string {
  if (!/^[\w-]+$/.test(stock)) throw new Error("a stock has a name that is not plain");
  return join(stocksIn(dataFolder), stock);
}

export async function tipsIn(dataFolder: string, stock: string): Promise<string[]> {
  const gitDir = stockFolder(dataFolder, stock);
  await ifPresent(utimes(gitDir, new Date(), new Date()));
  return (await ifPresent(readdir(join(gitDir, "refs/known")))) ?? [];
}

export async function addToStock(
  dataFolder: string,
  stock: string,
  { objectFormat, tips, shallow }: { objectFormat: string; tips: string[]; shallow?: string },
  pack: Readable,
): Promise<void> {
  if (!tips.every((id) => /^[0-9a-f]+$/.test(id))) throw new Error("a commit must be named by its id");
  const gitDir = stockFolder(dataFolder, stock);
  const isNew = !existsSync(join(gitDir, "config"));
  const config = configText(objectFormat, [["core.bare", "true"]]);
  if (isNew) writeSmallFiles(gitDir, { HEAD: "ref: refs/heads/main\n", "objects/pack/": "", "refs/": "", config });
  if (shallow) writeSmallFiles(gitDir, { shallow });
  await runGit(["index-pack", "--stdin"], { ...inJail(bareGit(gitDir, {}), offlineJail, [gitDir]), input: pack });
  writeSmallFiles(gitDir, Object.fromEntries(tips.map((id) => [`refs/known/${id}`, `${id}\n`])));
  if (isNew) await dropUnusedStocks(dataFolder);
}

export async function dropStock(dataFolder: string, stock: string): Promise<void> {
  const gitDir = stockFolder(dataFolder, stock);
  if (existsSync(gitDir)) await removeFolder(gitDir);
}

async function dropUnusedStocks(dataFolder: string): Promise<void> {
  for (const stock of await readdir(stocksIn(dataFolder))) {
    const usedAt = statSync(stockFolder(dataFolder, stock), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - usedAt > UNUSED_FOR_MS) await dropStock(dataFolder, stock);
  }
}
