import { createReadStream } from "node:fs";
import { mkdtemp, readFile, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { gitText, runGit, type Setting } from "../../git/run.ts";
import { isWithin } from "../../platform/paths.ts";
import { mapFew } from "../files.ts";
import { LARGEST_LFS_POINTER, LFS_POINTER } from "../lfs.ts";
import { fromRaw, onDisk, type RawPath } from "../names.ts";
import { CONFLICT, type Contents, type FileChange, obstructed, sameVersion, type Version } from "./contents.ts";
import { unsafeWork } from "./manifest.ts";
import { type Target, withSpareIndex } from "./target.ts";
import { diffTrees, type Entry, idOf, kindOf, updateIndex } from "./trees.ts";

/** Links come out as plain files, and LFS uses only what it already has. */
const UNPACKING: Setting[] = [
  ["core.symlinks", "false"],
  ["lfs.skipDownloadErrors", "true"],
];

/** The files that the user's git would check out for these entries, with the user's own line endings and filters. */
async function unpack(target: Target, contents: Contents, entries: [RawPath, Entry | undefined][]) {
  const files = entries.flatMap(([path, after]) => {
    const kind = kindOf(after);
    return kind ? [{ path, after, kind }] : [];
  });
  const git = withSpareIndex(target);
  const folder = await mkdtemp(join(target.scratch, "files-"));
  // LFS gets an empty folder for its server. The pointers that this leaves are replaced by what came with the work.
  const delivered = new Map(target.work.lfsObjects.map((file) => [file.slice(-64), file]));
  const settings: Setting[] = [...UNPACKING, ["lfs.url", `file://${folder}`]];
  await updateIndex(git, files);
  await runGit(["checkout-index", "--all", `--prefix=${folder}/`], { ...git, settings });
  const versions = await mapFew(files, async ({ path, kind }): Promise<[RawPath, Version]> => {
    const file = onDisk(folder, path);
    const mayPoint = delivered.size > 0 && kind !== "link" && (await stat(file)).size < LARGEST_LFS_POINTER;
    const object = mayPoint && delivered.get(LFS_POINTER.exec(await readFile(file, "latin1"))?.[1] ?? "");
    return [path, { kind, hash: await (object ? contents.keepFile(object) : contents.takeFile(file)) }];
  });
  return new Map(versions);
}

/** Whether git would call the file unchanged, as with other line endings than a fresh checkout has. */
async function matchesEntry(target: Target, file: string, path: RawPath, entry: Entry): Promise<boolean> {
  const args = ["hash-object", "--stdin", `--path=${fromRaw(path)}`];
  return (await gitText(args, { ...target.git, input: createReadStream(file) })) === idOf(entry);
}

/** Works out, without changing any, what merging the step from `base` to the session's files does to the user's. */
export async function planFiles(
  target: Target,
  contents: Contents,
  base: string,
): Promise<{ changes: FileChange[]; conflicts: RawPath[] }> {
  const { root, here, work } = target;
  const steps = (await diffTrees(target.git, base, work.state.tree)).filter(
    ({ before, after }) => kindOf(before) || kindOf(after),
  );
  const gitFolders = here ? [here.checkout.gitDir, here.checkout.commonDir].map((dir) => relative(root, dir)) : [];
  const intruder = steps.find(({ path }) => gitFolders.some((folder) => isWithin(folder, fromRaw(path))));
  if (intruder) throw unsafeWork(`it has a file in your git folder, at ${fromRaw(intruder.path)}`);
  if (steps.length === 0) return { changes: [], conflicts: [] };

  const [bases, theirs] = await Promise.all([
    unpack(
      target,
      contents,
      steps.map(({ path, before }) => [path, before]),
    ),
    unpack(
      target,
      contents,
      steps.map(({ path, after }) => [path, after]),
    ),
  ]);
  const changes: FileChange[] = [];
  const conflicts: RawPath[] = [];
  await mapFew(steps, async ({ path, before: entry }) => {
    const before = await contents.read(root, path);
    let common = bases.get(path);
    if (entry && common && before && before.kind !== "link" && before.hash !== common.hash) {
      const unchanged = await matchesEntry(target, contents.pathOf(before.hash), path, entry);
      if (unchanged) common = { ...common, hash: before.hash };
    }
    const after = await contents.merge(common, before, theirs.get(path));
    if (after === CONFLICT) conflicts.push(path);
    else if (!sameVersion(before, after)) changes.push({ path, before, after });
  });
  return { changes, conflicts: [...conflicts, ...obstructed(root, changes)].sort() };
}
