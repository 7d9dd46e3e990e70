import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathsFor } from "../../platform/paths.ts";

export interface SavedKey {
  id: string;
  key: string;
}

/** In the data folder, which no session sees. Each server has a file, so signing in to two at once loses neither. */
const fileFor = (server: string) => join(pathsFor(process.env).data, "servers", `${encodeURIComponent(server)}.json`);

/** One that cannot be read is replaced by the next sign-in. */
export function savedKey(server: string): SavedKey | undefined {
  try {
    const { id, key } = JSON.parse(readFileSync(fileFor(server), "utf8"));
    return typeof id === "string" && typeof key === "string" ? { id, key } : undefined;
  } catch {
    return undefined;
  }
}

export async function saveKey(server: string, { id, key }: SavedKey): Promise<void> {
  mkdirSync(dirname(fileFor(server)), { recursive: true, mode: 0o700 });
  // The daemon only reads keys, and need not load this.
  const { default: writeFileAtomic } = await import("write-file-atomic");
  await writeFileAtomic(fileFor(server), JSON.stringify({ id, key }), { mode: 0o600 });
}

export function forgetKey(server: string): void {
  rmSync(fileFor(server), { force: true });
}
