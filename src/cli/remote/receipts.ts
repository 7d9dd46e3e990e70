import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathsFor } from "../../platform/paths.ts";
import { ifPresent, writeJson } from "../../workspace/files.ts";
import type { State } from "../../workspace/layout.ts";
import type { Source } from "../../workspace/source.ts";
import { chosen } from "./choice.ts";

const KEPT_MS = 90 * 24 * 60 * 60_000;

/** What was sent, and from where. A server's word is never taken for either. */
export interface Receipt {
  source: Source;
  repositories: { path: string; plain: boolean; origin: State }[];
}

const root = () => join(pathsFor(process.env).data, "sent");

export const hasSentWork = () => existsSync(root());

/** The keys come from the server, so they are hashed. */
const placeFor = (...keys: string[]) =>
  join(root(), hash("sha256", JSON.stringify([chosen.server, ...keys])).slice(0, 32));

export async function keepReceipt(upload: string, receipt: Receipt): Promise<void> {
  const file = `${placeFor(upload)}.json`;
  await mkdir(root(), { recursive: true, mode: 0o700 });
  await writeJson(file, receipt);
  await forgetOld();
}

export async function receiptFor(upload: string): Promise<Receipt | undefined> {
  const text = await ifPresent(readFile(`${placeFor(upload)}.json`, "utf8"));
  return text === undefined ? undefined : JSON.parse(text);
}

/** The node that last took this project, and so has its commits. */
export function lastNodeFor(project: string): Promise<string | undefined> {
  return ifPresent(readFile(`${placeFor(project)}.node`, "utf8"));
}

export async function keepLastNode(project: string, node: string): Promise<void> {
  await mkdir(root(), { recursive: true, mode: 0o700 });
  await writeFile(`${placeFor(project)}.node`, node);
}

/** For the applies of one session to one checkout. */
export const journalFolderFor = (session: string, source: Source) => placeFor(session, source.root);

/** The journal of an apply that was interrupted stays, since it is what would roll that back. */
async function forgetOld(): Promise<void> {
  for (const name of await readdir(root())) {
    const path = join(root(), name);
    if (Date.now() - ((await ifPresent(stat(path)))?.mtimeMs ?? Date.now()) < KEPT_MS) continue;
    const journal = await ifPresent(readFile(join(path, "journal.json"), "utf8"));
    if (!journal?.includes('"finished":false')) await rm(path, { recursive: true, force: true });
  }
}
