import { mkdir, readdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type GitOptions, type Setting, tryGit } from "../git/run.ts";
import { mapFew } from "./files.ts";

export const LFS_POINTER = /^version https:\/\/git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n$/;
export const LARGEST_LFS_POINTER = 200;

export function lfsSettings(store: string): Setting[] {
  return [
    ["filter.lfs.process", "git-lfs filter-process"],
    ["filter.lfs.clean", "git-lfs clean -- %f"],
    ["lfs.storage", store],
  ];
}

export function lfsObjectPath(id: string): string {
  return join("objects", id.slice(0, 2), id.slice(2, 4), id);
}

/** Git LFS pushes only from its own store, so that store gets a symbolic link to each borrowed object. */
export async function linkLfsObjects(borrowed: string, borrowedInSandbox: string, store: string): Promise<void> {
  const entries = await readdir(join(borrowed, "objects"), { recursive: true, withFileTypes: true });
  const paths = entries.filter(({ name }) => /^[0-9a-f]{64}$/.test(name)).map(({ name }) => lfsObjectPath(name));
  await mapFew([...new Set(paths)], async (path) => {
    await mkdir(dirname(join(store, path)), { recursive: true });
    await symlink(join(borrowedInSandbox, path), join(store, path));
  });
}

/**
 * Replaces a fresh copy's pointers with their content, without downloading. What is left a pointer, `git lfs pull`
 * fills in from the session.
 */
export async function fillInLfs(git: GitOptions, gitDir: string): Promise<void> {
  await tryGit(["lfs", "checkout"], git);
  await installLfsHooks(git, gitDir);
}

/** Without them, a push would send the pointers alone. */
export async function installLfsHooks(git: GitOptions, gitDir: string): Promise<void> {
  await tryGit(["lfs", "update"], { ...git, settings: [["core.hooksPath", join(gitDir, "hooks")]] });
}
