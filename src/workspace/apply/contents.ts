import { createHash } from "node:crypto";
import { constants, createReadStream, type PathLike } from "node:fs";
import {
  chmod,
  copyFile,
  lstat,
  mkdir,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  symlink,
  writeFile,
} from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { tryGit } from "../../git/run.ts";
import type { Environment } from "../../platform/paths.ts";
import { ifPresent } from "../files.ts";
import { fromRaw, onDisk, parentsOf, type RawPath } from "../names.ts";
import { removeFiles } from "../overlay.ts";
import { unsafeWork } from "./manifest.ts";

export type Kind = "file" | "executable" | "link";

/** A working file at one moment. Its exact bytes, or a link's target, are kept under `hash`. */
export interface Version {
  kind: Kind;
  hash: string;
  permissions?: number;
}

export interface FileChange {
  path: RawPath;
  before?: Version;
  after?: Version;
}

export const CONFLICT = Symbol("conflict");

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a?.hash === b?.hash && a?.kind === b?.kind;
}

/** The side that changed, when at most one did or both agree. */
export function changedSide<T>(base: T, ours: T, theirs: T): T | typeof CONFLICT {
  if (ours === base || ours === theirs) return theirs;
  return theirs === base ? ours : CONFLICT;
}

export async function hashFile(path: PathLike): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

/** The first thing on the way to `path` that is not a real folder. */
async function blockerOf(root: string, path: RawPath): Promise<RawPath | undefined> {
  for (const parent of parentsOf(path)) {
    const entry = await ifPresent(lstat(onDisk(root, parent)));
    if (!entry) return undefined;
    if (!entry.isDirectory()) return parent;
  }
  return undefined;
}

/** The paths among `changes` that cannot be written, because a link, a file or a folder that stays is in the way. */
export async function obstructed(root: string, changes: FileChange[]): Promise<RawPath[]> {
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  async function goes(path: RawPath): Promise<boolean> {
    if (removed.has(path)) return true;
    if (!(await lstat(onDisk(root, path))).isDirectory()) return false;
    const names = await readdir(onDisk(root, path), "latin1");
    return (await Promise.all(names.map((name) => goes(`${path}/${name}`)))).every(Boolean);
  }
  const blocked: RawPath[] = [];
  for (const { path, before } of changes) {
    if (before) continue;
    const obstacle = (await blockerOf(root, path)) ?? ((await ifPresent(lstat(onDisk(root, path)))) && path);
    if (obstacle && !(await goes(obstacle))) blocked.push(path);
  }
  return blocked;
}

/** The versions of files that an apply read or wrote, which is what makes an undo exact. */
export class Contents {
  readonly #folder: string;
  readonly #env: Environment;

  constructor(folder: string, env: Environment) {
    this.#folder = folder;
    this.#env = env;
  }

  pathOf(hash: string): string {
    return join(this.#folder, hash);
  }

  async keepFile(path: PathLike): Promise<string> {
    const draft = this.pathOf(crypto.randomUUID());
    await copyFile(path, draft, constants.COPYFILE_FICLONE);
    const hash = await hashFile(draft);
    await rename(draft, this.pathOf(hash));
    return hash;
  }

  async keepBytes(bytes: Buffer): Promise<string> {
    const hash = createHash("sha256").update(bytes).digest("hex");
    // Not in place: an undo may need the copy that is there, and a full disk would leave half of it.
    const draft = this.pathOf(crypto.randomUUID());
    await writeFile(draft, bytes);
    await rename(draft, this.pathOf(hash));
    return hash;
  }

  /** What is at `path` now, without following a link. */
  async read(root: string, path: RawPath): Promise<Version | undefined> {
    const file = onDisk(root, path);
    const entry = (await blockerOf(root, path)) ? undefined : await ifPresent(lstat(file));
    if (entry?.isSymbolicLink()) return { kind: "link", hash: await this.keepBytes(await readlink(file, "buffer")) };
    if (!entry?.isFile()) return undefined;
    const kind = entry.mode & 0o100 ? "executable" : "file";
    return { kind, hash: await this.keepFile(file), permissions: entry.mode & 0o777 };
  }

  /** A three-way merge by lines. No merge driver runs. */
  async merge(base?: Version, ours?: Version, theirs?: Version): Promise<Version | undefined | typeof CONFLICT> {
    if (sameVersion(base, ours) || sameVersion(ours, theirs)) return theirs;
    if (sameVersion(base, theirs)) return ours;
    if (!base || !ours || !theirs || [base, ours, theirs].some(({ kind }) => kind === "link")) return CONFLICT;
    const kind = changedSide(base.kind, ours.kind, theirs.kind);
    let hash = changedSide(base.hash, ours.hash, theirs.hash);
    if (hash === CONFLICT) {
      const args = ["merge-file", "--stdout", ours.hash, base.hash, theirs.hash];
      const merged = await tryGit(args, { cwd: this.#folder, env: { PATH: this.#env.PATH, GIT_DIR: "/dev/null" } });
      if (merged.ok) hash = await this.keepBytes(merged.stdout);
    }
    return kind === CONFLICT || hash === CONFLICT ? CONFLICT : { kind, hash };
  }

  /** Each file is replaced in one step, so neither a link nor another name for it is written through. */
  async write(root: string, changes: FileChange[]): Promise<void> {
    await removeFiles(
      root,
      changes.filter(({ after }) => !after).map(({ path }) => path),
    );
    for (const { path, before, after } of changes) {
      if (!after) continue;
      if (await blockerOf(root, path)) throw unsafeWork(`${fromRaw(path)} lies behind a link`);
      const folder = posix.dirname(path);
      const [file, draft] = [onDisk(root, path), onDisk(root, `${folder}/.purser-${crypto.randomUUID()}`)];
      await mkdir(onDisk(root, folder), { recursive: true });
      // Only empty folders can be left here: `obstructed` has looked.
      if ((await ifPresent(lstat(file)))?.isDirectory()) await rm(file, { recursive: true });
      if (after.kind === "link") await symlink(await readFile(this.pathOf(after.hash)), draft);
      else {
        await copyFile(this.pathOf(after.hash), draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
        const plain = (after.permissions ?? before?.permissions ?? (await lstat(draft)).mode) & 0o666;
        await chmod(draft, after.kind === "executable" ? plain | ((plain & 0o444) >> 2) : plain);
      }
      await rename(draft, file);
    }
  }
}
