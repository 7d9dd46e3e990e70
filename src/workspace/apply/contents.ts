import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  createReadStream,
  lstatSync,
  mkdirSync,
  type PathLike,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { tryGit } from "../../git/run.ts";
import { AS_NEW_FILE } from "../../platform/disk.ts";
import type { Environment } from "../../platform/paths.ts";
import { fromRaw, onDisk, parentsOf, type RawPath } from "../names.ts";
import { removeFiles } from "../overlay.ts";
import { unsafeWork } from "./manifest.ts";

// Only the CLI applies, with nothing else to do meanwhile, and a call through the thread pool costs several direct ones.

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

const LARGEST_READ_AT_ONCE = 64 * 1024;

const hashBytes = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export async function hashFile(path: PathLike): Promise<string> {
  if (statSync(path).size <= LARGEST_READ_AT_ONCE) return hashBytes(readFileSync(path));
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex");
}

const entryAt = (root: string, path: RawPath) => lstatSync(onDisk(root, path), { throwIfNoEntry: false });

/** The first thing on the way to `path` that is not a real folder. */
function blockerOf(root: string, path: RawPath): RawPath | undefined {
  for (const parent of parentsOf(path)) {
    const entry = entryAt(root, parent);
    if (!entry) return undefined;
    if (!entry.isDirectory()) return parent;
  }
  return undefined;
}

/** The paths among `changes` that cannot be written, because a link, a file or a folder that stays is in the way. */
export function obstructed(root: string, changes: FileChange[]): RawPath[] {
  const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  function goes(path: RawPath): boolean {
    if (removed.has(path)) return true;
    if (!entryAt(root, path)?.isDirectory()) return false;
    return readdirSync(onDisk(root, path), "latin1").every((name) => goes(`${path}/${name}`));
  }
  return changes.flatMap(({ path, before }) => {
    const obstacle = !before && (blockerOf(root, path) ?? (entryAt(root, path) && path));
    return obstacle && !goes(obstacle) ? [path] : [];
  });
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

  keepFile(path: PathLike): Promise<string> {
    const draft = this.pathOf(crypto.randomUUID());
    copyFileSync(path, draft, AS_NEW_FILE);
    return this.takeFile(draft);
  }

  /** Moves in a scratch file from the same disk. */
  async takeFile(path: PathLike): Promise<string> {
    const hash = await hashFile(path);
    // Replacing a file makes ext4 write it out at once, so only a copy that a power cut left short is replaced.
    if (statSync(this.pathOf(hash), { throwIfNoEntry: false })?.size === statSync(path).size) unlinkSync(path);
    else renameSync(path, this.pathOf(hash));
    return hash;
  }

  keepBytes(bytes: Buffer): string {
    const hash = hashBytes(bytes);
    // Not in place: an undo may need the copy that is there, and a full disk would leave half of it.
    const draft = this.pathOf(crypto.randomUUID());
    writeFileSync(draft, bytes);
    renameSync(draft, this.pathOf(hash));
    return hash;
  }

  /** What is at `path` now, without following a link. */
  async read(root: string, path: RawPath): Promise<Version | undefined> {
    const file = onDisk(root, path);
    const entry = blockerOf(root, path) ? undefined : entryAt(root, path);
    if (entry?.isSymbolicLink()) return { kind: "link", hash: this.keepBytes(readlinkSync(file, "buffer")) };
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
      if (merged.ok) hash = this.keepBytes(merged.stdout);
    }
    return kind === CONFLICT || hash === CONFLICT ? CONFLICT : { kind, hash };
  }

  /** Each file is replaced in one step, so neither a link nor another name for it is written through. */
  async write(root: string, changes: FileChange[]): Promise<void> {
    await removeFiles(
      root,
      changes.filter(({ after }) => !after).map(({ path }) => path),
    );
    const ofNewFiles = ~process.umask();
    for (const { path, before, after } of changes) {
      if (!after) continue;
      if (blockerOf(root, path)) throw unsafeWork(`${fromRaw(path)} lies behind a link`);
      const folder = posix.dirname(path);
      const [file, draft] = [onDisk(root, path), onDisk(root, `${folder}/.purser-${crypto.randomUUID()}`)];
      mkdirSync(onDisk(root, folder), { recursive: true });
      // Only empty folders can be left here: `obstructed` has looked.
      if (entryAt(root, path)?.isDirectory()) rmSync(file, { recursive: true });
      if (after.kind === "link") symlinkSync(readFileSync(this.pathOf(after.hash)), draft);
      else {
        copyFileSync(this.pathOf(after.hash), draft, AS_NEW_FILE);
        const plain = (after.permissions ?? before?.permissions ?? ofNewFiles) & 0o666;
        chmodSync(draft, after.kind === "executable" ? plain | ((plain & 0o444) >> 2) : plain);
      }
      renameSync(draft, file);
    }
  }
}
