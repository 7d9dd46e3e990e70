import type { FileSet, FileText } from "../../roles/provider.ts";
import { fromRaw } from "../../workspace/names.ts";
import { LIMITS, uninspectable } from "./limits.ts";
import type { Objects } from "./objects.ts";

/** Every version of `files` that one of `commits` has. Undefined when they are too much to hold. */
export async function textsOf(objects: Objects, commits: string[], files: FileSet): Promise<FileText[] | undefined> {
  const folders = new Map<string, { id: string; prefix: string }>();
  const enter = (id: string, prefix: string) => folders.set(`${id} ${prefix}`, { id, prefix });
  for (const id of commits) {
    const commit = await objects.commit(id);
    if (commit) enter(commit.tree, "");
  }
  const blobs = new Map<string, { id: string; path: string }>();
  // A folder's own folders join the map while it is being walked.
  for (const { id, prefix } of folders.values()) {
    for (const entry of (await objects.tree(id, prefix ? "subtrees" : "object")).entries) {
      const path = prefix + fromRaw(entry.name);
      if (entry.kind === "folder" && files.reaches(path)) enter(entry.id, `${path}/`);
      else if (entry.kind !== "folder" && entry.kind !== "submodule" && files.has(path))
        blobs.set(`${entry.id} ${path}`, { id: entry.id, path });
      if (path.length > LIMITS.pathLength) throw uninspectable("a path in it is too long");
    }
    if (folders.size + blobs.size > LIMITS.ciEntries) return undefined;
  }

  const ids = [...new Set(blobs.values().map(({ id }) => id))];
  const texts: FileText[] = [];
  let bytes = 0;
  for (const { id, path } of blobs.values()) {
    // One fetch brings all that are missing.
    if (!(await objects.peek(id))) await objects.require(ids, "object");
    const content = await objects.blob(id);
    bytes += content.length;
    if (bytes > LIMITS.treeBytes) return undefined;
    texts.push({ path, text: content.toString() });
  }
  return texts;
}
