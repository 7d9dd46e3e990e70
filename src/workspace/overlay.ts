import { copyFile, lstat, mkdir, readlink, rmdir, symlink, unlink } from "node:fs/promises";
import { posix } from "node:path";
import { type GitOptions, gitText, runGit } from "../git/run.ts";
import { AS_NEW_FILE } from "../platform/disk.ts";
import { Failure, messageOf } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";
import { ifPresent, mapFew } from "./files.ts";
import { joinRaw, onDisk, parentsOf, type RawPath } from "./names.ts";

/** Removes files, and then the folders that this leaves empty. No folder on the way may be a link. */
export async function removeFiles(root: string, paths: RawPath[]): Promise<void> {
  await mapFew(paths, (path) => ifPresent(unlink(onDisk(root, path))));
  const deepestFirst = [...new Set(paths.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  // A folder that still holds something refuses, which is the test for it.
  for (const folder of deepestFirst) await rmdir(onDisk(root, folder)).catch(() => {});
}

/** Copies files, and links as links. Returns the paths that were still there to copy. */
export async function copyFiles(from: string, to: string, paths: RawPath[]): Promise<RawPath[]> {
  const copy = async (path: RawPath) => {
    const [source, target] = [onDisk(from, path), onDisk(to, path)];
    const entry = await lstat(source);
    if (!entry.isFile() && !entry.isSymbolicLink()) return undefined;
    await mkdir(onDisk(to, posix.dirname(path)), { recursive: true });
    if (entry.isFile()) await copyFile(source, target, AS_NEW_FILE);
    else await symlink(await readlink(source, "buffer"), target);
    return path;
  };
  try {
    return (await mapFew(paths, (path) => ifPresent(copy(path)))).filter((path) => path !== undefined);
  } catch (error) {
    throw new Failure({
      code: "file-not-copied",
      message: `A file could not be copied into the workspace: ${printable(messageOf(error))}.`,
      fix: "Check the free space, and make the file readable or list it in .gitignore.",
    });
  }
}

/** Brings an index up to date with the given paths alone, which is far quicker than `git add`, and returns its tree. */
export async function recordTree(git: GitOptions, present: RawPath[], absent: RawPath[]): Promise<string> {
  const update = (flags: string[], paths: RawPath[]) =>
    paths.length > 0 && runGit(["update-index", ...flags, "-z", "--stdin"], { ...git, input: joinRaw(paths) });
  await update(["--force-remove"], absent);
  // In a checkout that is in use, a file may have gone since it was listed.
  await update(["--add", "--replace", "--remove"], present);
  return gitText(["write-tree", "--missing-ok"], git);
}
