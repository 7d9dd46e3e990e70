import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, open, realpath, rename, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { type GitOptions, gitText, runGit, type Setting, tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { type Checkout, findCheckout, gitIn, OPERATION_MARKERS, unlocated } from "../checkout.ts";
import type { RepositoryExport } from "../export.ts";
import { ifPresent, writeSmallFiles } from "../files.ts";
import { writeTracker } from "../folder.ts";
import { revisionRange } from "../layout.ts";
import { lfsObjectPath } from "../lfs.ts";
import { parseRefs, REF_FORMAT } from "../listing.ts";
import type { Source } from "../source.ts";
import { hashFile } from "./contents.ts";
import { unsafeWork } from "./manifest.ts";

/** One of the user's repositories as it is now. */
export interface Here {
  checkout: Checkout;
  settings: Setting[];
  git: GitOptions;
  branch?: string;
  commit?: string;
  refs: Record<string, string>;
  /** Branches that other worktrees have checked out, and symbolic refs. Neither may be moved. */
  held: string[];
  stashes: string[];
  /** A merge, rebase or the like is under way. */
  busy: boolean;
}

/** Where one repository's work is to go. */
export interface Target {
  work: RepositoryExport;
  root: string;
  /** Absent for a plain folder. */
  here?: Here;
  /** Sees the session's objects as well as the user's, and writes new ones only to a quarantine. */
  git: GitOptions;
  scratch: string;
}

function gone(root: string): Failure {
  return new Failure({
    code: "checkout-gone",
    message: `${printable(root)} is no longer the checkout or folder that the session was started from.`,
    fix: "Put it back, or clone the repository there, and try again. `purser resume` can also push the work.",
  });
}

export async function realRoot(source: Source, path: string): Promise<string> {
  const root = join(source.root, path);
  if ((await ifPresent(realpath(root))) !== root) throw gone(root);
  return root;
}

export async function readHere(source: Source, path: string, env: Environment): Promise<Here> {
  const root = await realRoot(source, path);
  const { checkout, all } = await findCheckout(root, path === "" ? env : unlocated(env));
  if (checkout?.root !== root) throw gone(root);
  const git = gitIn(checkout, env);
  const optional = async (args: string[]) => (await tryGit(args, git)).stdout.toString().trim() || undefined;
  const [branch, commit, listing, worktrees, stashes] = await Promise.all([
    optional(["symbolic-ref", "--quiet", "HEAD"]),
    optional(["rev-parse", "--quiet", "--verify", "HEAD"]),
    gitText(["for-each-ref", `--format=${REF_FORMAT}`], git),
    gitText(["worktree", "list", "--porcelain"], git),
    optional(["log", "--walk-reflogs", "--no-show-signature", "--format=%H", "refs/stash", "--"]),
  ]);
  const { refs, symbolic } = parseRefs(listing);
  const checkedOut = Array.from(worktrees.matchAll(/^branch (.+)$/gm), (match) => match[1] ?? "");
  return {
    ...{ checkout, settings: all, git, branch, commit, refs },
    held: [...checkedOut.filter((name) => name !== branch), ...Object.keys(symbolic)],
    stashes: stashes?.split("\n") ?? [],
    busy: OPERATION_MARKERS.some((name) => existsSync(join(checkout.gitDir, name))),
  };
}

/**
 * Unpacks a bundle into a quarantine under `folder`, checking every object. The quarantine lasts, since a later apply
 * merges from what this one brought.
 */
export async function openTarget(
  work: RepositoryExport,
  { source, env, folder, scratch }: { source: Source; env: Environment; folder: string; scratch: string },
): Promise<Target> {
  const root = await realRoot(source, work.path);
  const here = work.plain ? undefined : await readHere(source, work.path, env);
  const quarantine = join(
    folder,
    createHash("sha256")
      .update(work.borrowed ?? work.path)
      .digest("hex")
      .slice(0, 16),
  );
  const stores = [here && join(here.checkout.commonDir, "objects"), work.borrowed].filter(Boolean);
  writeTracker(quarantine);
  writeSmallFiles(quarantine, { "objects/info/alternates": `${stores.join("\n")}\n` });
  const own = here?.git ?? gitIn({ root, gitDir: quarantine }, env);
  const git: GitOptions = {
    cwd: root,
    env: { ...own.env, GIT_OBJECT_DIRECTORY: join(quarantine, "objects") },
    settings: [
      ["core.splitIndex", "false"],
      ["index.sparse", "false"],
    ],
  };
  await unpackBundle(work.bundle, git);
  return { work, root, here, git, scratch: await mkdtemp(join(scratch, "target-")) };
}

/** Adds the objects of a session's bundle to a repository, checking each. */
export async function unpackBundle(bundle: string, git: GitOptions): Promise<void> {
  await unpack(createReadStream(bundle, { start: await packOffset(bundle) }), git);
}

export async function unpack(input: Readable, git: GitOptions): Promise<void> {
  const unpacked = await tryGit(["index-pack", "--stdin", "--fix-thin", "--fsck-objects"], { ...git, input });
  if (!unpacked.ok) throw unsafeWork(`git rejects its objects (${unpacked.stderr})`);
}

/** `git fetch` checks a bundle's objects only from git 2.46 on, so the pack is found and checked directly. */
export async function packOffset(bundle: string): Promise<number> {
  const file = await open(bundle);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(16 * 1024 * 1024)).finally(() => file.close());
  const end = buffer.subarray(0, bytesRead).indexOf("\n\n");
  if (end < 0) throw unsafeWork("its bundle is cut short");
  return end + 2;
}

/** Git with an index of its own, which starts empty. */
export function withSpareIndex({ git, scratch }: Target): GitOptions & { indexFile: string } {
  const indexFile = join(scratch, crypto.randomUUID());
  return { ...git, indexFile, env: { ...git.env, GIT_INDEX_FILE: indexFile } };
}

/** The tree that the user has staged, unless there are conflicts. */
export async function stagedTree(target: Target, here: Here): Promise<string | undefined> {
  const git = withSpareIndex(target);
  await ifPresent(copyFile(join(here.checkout.gitDir, "index"), git.indexFile));
  return (await tryGit(["write-tree", "--missing-ok"], git)).stdout.toString().trim() || undefined;
}

const SMALLEST_KEPT_PACK = 32 * 1024;

/** Moves what `wanted` needs from the quarantine into the user's repository. Fails if any of it is missing. */
export async function admitObjects(target: Target, here: Here, wanted: string[]): Promise<void> {
  if (wanted.length === 0) return;
  const pack = join(target.scratch, "admitted.pack");
  const input = revisionRange(wanted, Object.values(here.refs));
  const args = ["pack-objects", "-q", "--revs", "--stdout", "--missing=allow-promisor"];
  await runGit(args, { ...target.git, input, output: createWriteStream(pack) });
  // As `git fetch` does: a few objects go in loose, and many stay a pack.
  const command = (await stat(pack)).size < SMALLEST_KEPT_PACK ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"];
  await runGit(command, { ...here.git, input: createReadStream(pack) });
}

export async function admitLfsObjects({ work }: Target, { checkout }: Here): Promise<void> {
  for (const file of work.lfsObjects) {
    const path = join(checkout.lfsStore, lfsObjectPath(basename(file)));
    if (existsSync(path)) continue;
    await mkdir(dirname(path), { recursive: true });
    await copyFile(file, `${path}.part`);
    await rename(`${path}.part`, path);
  }
}

export async function checkLfsObjects({ lfsObjects }: RepositoryExport): Promise<void> {
  for (const file of lfsObjects) {
    if ((await hashFile(file)) !== basename(file)) throw unsafeWork(`the LFS object ${basename(file)} is corrupt`);
  }
}
