import { createWriteStream } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { commitsAmong } from "../git/commits.ts";
import { mapFew, writeJson } from "./files.ts";
import type { Jail } from "./jail.ts";
import {
  layoutOf,
  movedRefs,
  type Repository,
  readBaseline,
  revisionRange,
  type State,
  tipsOf,
  treesOf,
} from "./layout.ts";
import { type Reader, withReader } from "./reader.ts";
import { type Reading, readWorkspace } from "./snapshot.ts";
import type { Source } from "./source.ts";

export interface RepositoryExport {
  path: string;
  plain: boolean;
  origin: State;
  state: State;
  /** A git bundle of everything in `state` that `origin` lacks. */
  bundle: string;
  /** The objects of `origin`, which the checkout may have pruned since. No session can write to them. */
  borrowed?: string;
  /** New Git LFS objects, each a file named by its id. */
  lfsObjects: string[];
}

export interface WorkExport {
  workspace: string;
  /** Holds the bundles. It goes with `markApplied` or with the workspace. */
  folder: string;
  repositories: RepositoryExport[];
  /** Repositories that the session removed or broke. */
  lost: string[];
}

const TIME_LIMIT_MS = 10 * 60_000;

const LIST_LFS_OBJECTS = `for store in "$GIT_DIR/lfs/objects" "$scratch/lfs/objects"; do
  [ ! -d "$store" ] || find "$store" -type f -print0
done`;

/**
 * `known` is for a checkout on another machine, which cannot borrow: the commits that it has. Each bundle then also holds
 * whatever of the session's starting point those lack.
 */
export async function exportWork(dir: string, source: Source, jail: Jail, known?: string[]): Promise<WorkExport> {
  const layout = layoutOf(dir);
  const { id } = await readBaseline(dir);
  await mkdir(layout.exported, { recursive: true });
  const folder = await mkdtemp(join(layout.exported, "work-"));
  return withReader({ dir, source, jail, signal: AbortSignal.timeout(TIME_LIMIT_MS) }, async (reader) => {
    const { readings, lost } = await readWorkspace(reader);
    const repositories = await mapFew(readings, async (reading) => {
      const { id, path, plain, origin } = reading.repository;
      const own = join(folder, `${id}`);
      await mkdir(own);
      const bundle = await writeBundle(reader, reading, join(own, "work.bundle"), known);
      const lfsObjects = await writeLfsObjects(reader, reading, own);
      const borrowed = known ? undefined : join(layout.borrowed, `${id}/objects`);
      return { path, plain, origin, state: reading.state, bundle, borrowed, lfsObjects };
    });
    return { workspace: id, folder, repositories, lost };
  });
}

/** Records that the checkout now has this work, so that it no longer counts as unsaved. */
export async function markApplied(
  dir: string,
  exported: { repositories: { path: string; state: State }[] },
): Promise<void> {
  const layout = layoutOf(dir);
  await writeJson(
    layout.applied,
    exported.repositories.map(({ path, state }) => [path, state]),
  );
  await rm(layout.exported, { recursive: true, force: true });
}

/** After an undo, the work is once more only in the workspace. */
export function markUnapplied(dir: string): Promise<void> {
  return rm(layoutOf(dir).applied, { force: true });
}

/** The file is opened here and filled from the jail's output, so the host opens no path that a session chose. */
async function writeBundle(reader: Reader, { repository, state }: Reading, path: string, known?: string[]) {
  const { origin } = repository;
  const named = [
    ...movedRefs(origin, state),
    ...state.stashes.map(({ commit }, index) => [`refs/purser/stash-${index}`, commit]),
    ...Object.entries({ HEAD: state.commit, "refs/purser/index": state.index, "refs/purser/tree": state.tree }),
  ].flatMap(([ref, id]) => (id ? [{ ref, id }] : []));
  const output = createWriteStream(path, { flags: "wx" });
  output.write(`# v3 git bundle\n@object-format=${state.tree.length === 64 ? "sha256" : "sha1"}\n`);
  output.write(
    `${origin.commit ? `-${origin.commit} \n` : ""}${named.map(({ ref, id }) => `${id} ${ref}\n`).join("")}\n`,
  );
  const wanted = named.map(({ id }) => id);
  const input = known
    ? revisionRange(
        [...wanted, ...(origin.commit ? [origin.commit] : []), ...treesOf(origin)],
        await sharedWith(reader, repository, known),
      )
    : revisionRange(wanted, [...tipsOf(origin), ...treesOf(origin)]);
  await reader.git(repository, ["pack-objects", "-q", "--revs", "--stdout", "--missing=allow-promisor"], {
    input,
    output,
  });
  return path;
}

/** Those of `known` that the repository has too. Git leaves out a commit's files only when its tree is named as well. */
async function sharedWith(reader: Reader, repository: Repository, known: string[]): Promise<string[]> {
  const shared = await commitsAmong(known, (args, input) => reader.git(repository, args, { input }));
  const { commit } = repository.origin;
  return commit && shared.includes(commit) ? [...shared, `${commit}^{tree}`] : shared;
}

async function writeLfsObjects(reader: Reader, { repository }: Reading, folder: string): Promise<string[]> {
  const paths = (await reader.script(repository, LIST_LFS_OBJECTS)).toString().split("\0");
  const byId = new Map(paths.filter((path) => /\/[0-9a-f]{64}$/.test(path)).map((path) => [path.slice(-64), path]));
  return mapFew([...byId], async ([id, path]) => {
    const output = createWriteStream(join(folder, id), { flags: "wx" });
    await reader.script(repository, 'cat -- "$1"', [path], { output });
    return join(folder, id);
  });
}
