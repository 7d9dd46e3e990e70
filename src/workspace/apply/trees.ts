import { type GitOptions, gitText, runGit } from "../../git/run.ts";
import { fromRaw, joinRaw, parentsOf, type RawPath, splitRaw } from "../names.ts";
import { CONFLICT, type Contents, type Kind } from "./contents.ts";
import { isSafePath, unsafeWork } from "./manifest.ts";
import { type Target, withSpareIndex } from "./target.ts";

/** A mode and an object id, with a space between. */
export type Entry = string;

export interface EntryChange {
  path: RawPath;
  before?: Entry;
  after?: Entry;
}

const MODES: Record<Kind, string> = { file: "100644", executable: "100755", link: "120000" };

/** Undefined for a submodule, which has no content. */
export function kindOf(entry: Entry | undefined): Kind | undefined {
  return (["file", "executable", "link"] as const).find((kind) => entry?.startsWith(MODES[kind]));
}

export function idOf(entry: Entry): string {
  return entry.slice(entry.indexOf(" ") + 1);
}

export function emptyTree(git: GitOptions): Promise<string> {
  return gitText(["mktree"], git);
}

export async function diffTrees(git: GitOptions, from: string, to: string): Promise<EntryChange[]> {
  const args = ["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", from, to];
  const records = splitRaw(await runGit(args, git));
  const changes: EntryChange[] = [];
  for (let index = 0; index < records.length; index += 2) {
    const [oldMode, newMode, oldId, newId] = (records[index] ?? "").slice(1).split(" ");
    const path = records[index + 1] ?? "";
    if (!isSafePath(fromRaw(path))) throw unsafeWork(`it has a file at ${fromRaw(path)}`);
    const entry = (mode?: string, id?: string) => (mode === "000000" ? undefined : `${mode} ${id}`);
    changes.push({ path, before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  return changes;
}

/** Sets each path's entry in the index to `after`. */
export async function updateIndex(git: GitOptions, changes: EntryChange[]): Promise<void> {
  const lines = changes
    .toSorted((a, b) => Number(!!a.after) - Number(!!b.after))
    .map(({ path, before = "", after }) => `${after ?? `0 ${idOf(before)}`}\t${path}`);
  if (lines.length > 0) await runGit(["update-index", "-z", "--index-info"], { ...git, input: joinRaw(lines) });
}

/** A three-way merge of trees, or the paths that stand in its way. */
export async function mergeTrees(
  target: Target,
  contents: Contents,
  { base, ours, theirs }: { base: string; ours: string; theirs: string },
): Promise<{ tree: string } | { conflicts: RawPath[] }> {
  const git = withSpareIndex(target);
  const [ourChanges, theirChanges] = await Promise.all([diffTrees(git, base, ours), diffTrees(git, base, theirs)]);
  const ourEntries = new Map(ourChanges.map(({ path, after }) => [path, after]));
  const ourFolders = new Set(ourChanges.flatMap(({ path, after }) => (after ? parentsOf(path) : [])));
  const version = async (entry?: Entry) => {
    const kind = kindOf(entry);
    return entry && kind
      ? { kind, hash: contents.keepBytes(await runGit(["cat-file", "blob", idOf(entry)], git)) }
      : undefined;
  };

  const conflicts: RawPath[] = [];
  const merged: EntryChange[] = [];
  for (const change of theirChanges) {
    const { path, before, after } = change;
    const crosses = after && (ourFolders.has(path) || parentsOf(path).some((parent) => ourEntries.get(parent)));
    if (crosses) conflicts.push(path);
    else if (!ourEntries.has(path)) merged.push(change);
    else if (ourEntries.get(path) !== after) {
      const sides = await Promise.all([before, ourEntries.get(path), after].map(version));
      const result = sides.includes(undefined) ? CONFLICT : await contents.merge(...sides);
      if (!result || result === CONFLICT) conflicts.push(path);
      else {
        const id = await gitText(["hash-object", "-w", "--no-filters", contents.pathOf(result.hash)], git);
        merged.push({ path, after: `${MODES[result.kind]} ${id}` });
      }
    }
  }
  if (conflicts.length > 0) return { conflicts };
  await runGit(["read-tree", ours], git);
  await updateIndex(git, merged);
  return { tree: await gitText(["write-tree", "--missing-ok"], git) };
}
