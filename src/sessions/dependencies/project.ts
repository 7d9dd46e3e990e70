import { hash } from "node:crypto";
import { join } from "node:path";
import type { Source } from "../../workspace/source.ts";

/**
 * What is kept for one repository between sessions. Its worktrees share it. Any clone can claim a remote's address, and
 * a path can be given to another project, so it takes both to be the same repository.
 */
export function projectFolder(dataFolder: string, owner: string, source: Source): string {
  const place = source.sent?.project ?? (source.kind === "checkout" ? source.checkout.commonDir : source.root);
  const remote = source.remotes.find(({ name }) => name === "origin") ?? source.remotes[0];
  return join(dataFolder, "projects", hash("sha256", JSON.stringify([owner, place, remote?.url])).slice(0, 32));
}
