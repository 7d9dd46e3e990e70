import { hash, randomUUID } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { appendFile, glob, mkdir, open, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { bareGit, type GitOptions, runGit, tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { Turns } from "../../platform/turns.ts";
import { hashFile } from "../apply/contents.ts";
import { borrow, objectFolders } from "../borrow.ts";
import { inJail } from "../confined-git.ts";
import { ifPresent, removeFolder, writeJson, writeSmallFiles } from "../files.ts";
import type { Jail } from "../jail.ts";
import { revisionRange, tipsOf } from "../layout.ts";
import { lfsObjectPath } from "../lfs.ts";
import { configText } from "../settings.ts";
import { MEMBERS_SHARE, UPLOAD_KEPT_MS } from "./limits.ts";
import type { Manifest, SentRepository } from "./manifest.ts";
import { Quota } from "./quota.ts";
import { withRoom } from "./room.ts";

const HOUR_MS = 60 * 60_000;
const DAY_MS = 24 * HOUR_MS;
const STORE_KEPT_MS = 30 * DAY_MS;
const MOST_KNOWN_COMMITS = 200;
const MOST_PACKS = 20;
/** What the folders and small files of an upload take, or of one repository in it. */
const OVERHEAD_BYTES = 64 * 1024;
const TIME_LIMIT_MS = 20 * 60_000;

export interface UploadRef {
  owner: string;
  id: string;
}

/** An upload that has been checked. `gitDirs` has a bare repository for each of the manifest's. */
export interface Unpacked {
  id: string;
  manifest: Manifest;
  gitDirs: string[];
}

/** By folder. */
const turns = new Turns();

const removeInTurn = (folder: string) => turns.take(folder, () => removeFolder(folder));

export function gitOn(gitDir: string, jail: Jail): GitOptions {
  return { ...inJail(bareGit(gitDir, {}), jail, [gitDir]), signal: AbortSignal.timeout(TIME_LIMIT_MS) };
}

export function badUpload(reason: string): Failure {
  const message = `The work that was sent cannot be used: ${printable(reason).slice(0, 300)}.`;
  return new Failure({ code: "bad-upload", message, fix: "Check your checkout with git fsck, and try again." });
}

/**
 * The work that people send to this machine. An upload waits here until a session has started from it. Its commits are
 * kept for longer, in a store for each of the owner's checkouts, so that the next upload holds only what is new.
 */
export class Uploads {
  readonly #root: string;
  readonly #jail: Jail;
  readonly #quota: Quota;
  #sweptAt = 0;
  #sweeping: NodeJS.Timeout | undefined;

  constructor(dataFolder: string, jail: Jail, share = MEMBERS_SHARE) {
    this.#root = join(dataFolder, "uploads");
    this.#jail = jail;
    // An upload is charged during its own turn, so waiting for that would never end.
    this.#quota = new Quota(share, (idle) => (basename(dirname(idle)) === "open" ? removeFolder : removeInTurn)(idle));
  }

  /** So that what has expired goes even if nobody sends more. A machine that has never had an upload keeps no timer. */
  keepSwept(): void {
    if (existsSync(this.#root)) this.#sweeping ??= setInterval(() => this.#sweep().catch(() => {}), HOUR_MS).unref();
  }

  /** Returns the commits that each of these stores holds. */
  async begin(owner: string, stores: string[]): Promise<{ id: string; known: string[][] }> {
    const now = new Date();
    for (const store of stores) await ifPresent(utimes(this.#place(owner, "stores", store), now, now));
    if (Math.abs(Date.now() - this.#sweptAt) >= HOUR_MS) await this.#sweep();
    await this.#quota.charge(this.#folderOf(owner), OVERHEAD_BYTES);
    const id = randomUUID();
    const folder = this.#place(owner, "open", id);
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, "bytes"), "");
    this.keepSwept();
    return { id, known: await Promise.all(stores.map((store) => knownIn(this.#place(owner, "stores", store)))) };
  }

  /** Pieces may come in any order, and more than once. */
  async write(upload: UploadRef, at: number, bytes: Uint8Array): Promise<void> {
    await using file = await ifPresent(open(join(this.#folder(upload), "bytes"), "r+"));
    if (!file) throw noSuchUpload();
    await this.#withRoom(upload, bytes.length, async () => {
      for (let done = 0; done < bytes.length; )
        done += (await file.write(bytes, done, undefined, at + done)).bytesWritten;
    }).catch(async (error: unknown) => {
      // It cannot be finished now, and would hold the last of the disk for a day.
      await file.truncate();
      throw error;
    });
  }

  /** Checks and unpacks it. Safe to repeat. */
  finish(upload: UploadRef, manifest: Manifest): Promise<void> {
    const folder = this.#folder(upload);
    return turns.take(folder, async () => {
      if (existsSync(join(folder, "manifest.json"))) return;
      const file = join(folder, "bytes");
      if (!existsSync(file)) throw noSuchUpload();
      let at = 0;
      const next = (bytes: number) => {
        at += bytes;
        return bytes === 0 ? Readable.from([]) : createReadStream(file, { start: at - bytes, end: at - 1 });
      };
      const unpack = async () => {
        for (const [index, repository] of manifest.repositories.entries()) {
          const [store, gitDir] = [this.#place(upload.owner, "stores", repository.store), join(folder, `${index}`)];
          startRepository(gitDir, repository);
          if (!repository.plain)
            await turns.take(store, () => takeHistory(gitOn(store, this.#jail), gitDir, repository, next));
          await takeSnapshot(gitOn(gitDir, this.#jail), repository, next);
        }
      };
      try {
        const { size } = await stat(file);
        if (size < bytesIn(manifest)) throw badUpload("some of it did not arrive");
        await this.#withRoom(upload, size + manifest.repositories.length * OVERHEAD_BYTES, unpack);
      } catch (error) {
        await removeFolder(folder);
        throw error;
      }
      await writeJson(join(folder, "manifest.json"), manifest);
      await rm(file);
    });
  }

  async read(upload: UploadRef): Promise<Unpacked> {
    const folder = this.#folder(upload);
    const text = await ifPresent(readFile(join(folder, "manifest.json"), "utf8"));
    if (!text) throw noSuchUpload();
    const manifest: Manifest = JSON.parse(text);
    return { id: upload.id, manifest, gitDirs: manifest.repositories.map((_, index) => join(folder, `${index}`)) };
  }

  remove(upload: UploadRef): Promise<void> {
    return removeFolder(this.#folder(upload));
  }

  async #withRoom(upload: UploadRef, bytes: number, write: () => Promise<void>): Promise<void> {
    await ifPresent(utimes(this.#folder(upload), new Date(), new Date()));
    await this.#quota.charge(this.#folderOf(upload.owner), bytes);
    await withRoom(this.#root, bytes, write);
  }

  #folderOf(owner: string): string {
    return join(this.#root, hash("sha256", owner).slice(0, 32));
  }

  #folder({ owner, id }: UploadRef): string {
    return this.#place(owner, "open", id);
  }

  #place(owner: string, kind: "open" | "stores", name: string): string {
    if (!/^[0-9a-f-]+$/.test(name)) throw noSuchUpload();
    return join(this.#folderOf(owner), kind, name);
  }

  /** Nothing here is anybody's only copy. */
  async #sweep(): Promise<void> {
    this.#sweptAt = Date.now();
    for (const owner of (await ifPresent(readdir(this.#root))) ?? []) {
      await removeUnused(join(this.#root, owner, "open"), UPLOAD_KEPT_MS);
      await removeUnused(join(this.#root, owner, "stores"), STORE_KEPT_MS);
    }
  }
}

function bytesIn({ repositories }: Manifest): number {
  const sizes = repositories.flatMap(({ historyBytes, snapshotBytes, lfsObjects }) =>
    [historyBytes, snapshotBytes].concat(lfsObjects.map(({ bytes }) => bytes)),
  );
  return sizes.reduce((sum, bytes) => sum + bytes, 0);
}

export function noSuchUpload(): Failure {
  const message = "The work that was sent is no longer on the server.";
  return new Failure({ code: "no-such-upload", message, fix: "Run the command again." });
}

async function removeUnused(folder: string, keptMs: number): Promise<void> {
  for (const name of (await ifPresent(readdir(folder))) ?? []) {
    const path = join(folder, name);
    const usedAt = (await ifPresent(stat(path)))?.mtimeMs ?? Infinity;
    if (Date.now() - usedAt > keptMs) await removeInTurn(path);
  }
}

async function knownIn(store: string): Promise<string[]> {
  const listed = (await ifPresent(readFile(join(store, "known"), "utf8")))?.match(/^[0-9a-f]+(?=\n)/gm) ?? [];
  return [...new Set(listed.toReversed())].slice(0, MOST_KNOWN_COMMITS);
}

function startRepository(gitDir: string, { objectFormat, shallow }: SentRepository): void {
  writeSmallFiles(gitDir, {
    HEAD: "ref: refs/heads/main\n",
    config: configText(objectFormat, [["core.bare", "true"]]),
    ...{ "objects/pack/": "", "refs/": "" },
    ...(shallow.length > 0 && { shallow: revisionRange(shallow, []) }),
  });
}

async function addPack(input: Readable, git: GitOptions): Promise<void> {
  const { ok, stderr } = await tryGit(["index-pack", "--stdin"], { ...git, input });
  if (ok) return;
  // Git leaves what it has read so far, and a store would keep that for as long as it is in use.
  for await (const draft of glob("objects/pack/tmp_*", { cwd: git.cwd })) await rm(join(git.cwd, draft));
  throw badUpload(`git rejects its objects (${stderr})`);
}

type Next = (bytes: number) => Readable;

async function takeHistory(git: GitOptions, gitDir: string, repository: SentRepository, next: Next): Promise<void> {
  const store = git.cwd;
  startRepository(store, repository);
  const [known, tips] = [await knownIn(store), tipsOf(repository.state)];
  if (repository.historyBytes > 0) await addPack(next(repository.historyBytes), git);
  const walk = [
    "rev-list",
    "--objects",
    "--quiet",
    `--missing=${repository.partial ? "allow-any" : "error"}`,
    "--stdin",
  ];
  const { ok, stderr } = await tryGit(walk, { ...git, input: revisionRange(tips, known) });
  if (!ok) {
    // Its owner would otherwise be told again that the store has what it lacks.
    await removeFolder(store);
    throw badUpload(`some of its history is missing (${stderr})`);
  }
  const { commit, refs } = repository.state;
  const branches = Object.entries(refs).flatMap(([ref, id]) => (ref.startsWith("refs/tags/") ? [] : [id]));
  await appendFile(join(store, "known"), revisionRange([...branches, ...(commit ? [commit] : [])], []));
  const packs = (await readdir(join(store, "objects/pack"))).filter((name) => name.endsWith(".pack"));
  if (packs.length > MOST_PACKS) await tryGit(["repack", "-dqn", "--geometric=2", "--no-write-bitmap-index"], git);
  const [objects = []] = await objectFolders(join(store, "objects"));
  await borrow("keep the commits", join(gitDir, "objects"), objects, process.env);
}

async function takeSnapshot(git: GitOptions, { snapshotBytes, lfsObjects }: SentRepository, next: Next): Promise<void> {
  if (snapshotBytes > 0) await addPack(next(snapshotBytes), git);
  for (const { id, bytes } of lfsObjects) {
    const path = join(git.cwd, "lfs", lfsObjectPath(id));
    await mkdir(dirname(path), { recursive: true });
    await pipeline(next(bytes), createWriteStream(path));
    if ((await hashFile(path)) !== id) throw badUpload(`the LFS object ${id} is corrupt`);
  }
}

/** A pack of all that the outermost repository of an upload holds, less the uncommitted work that is only staged. */
export function packOf({ manifest, gitDirs: [gitDir = ""] }: Unpacked, jail: Jail): Readable {
  const { state } = manifest.repositories[0] as SentRepository;
  const output = new PassThrough();
  const input = revisionRange([...tipsOf(state), state.tree], []);
  const args = ["pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset", "--missing=allow-any"];
  runGit(args, { ...gitOn(gitDir, jail), input, output }).catch((error) => output.destroy(error));
  return output;
}
