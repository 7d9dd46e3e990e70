import { createWriteStream, existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { commitsAmong } from "../../git/commits.ts";
import { type GitOptions, gitText, runGit } from "../../git/run.ts";
import { revisionRange, tipsOf, treesOf } from "../layout.ts";
import { LARGEST_LFS_POINTER, LFS_POINTER, lfsObjectPath } from "../lfs.ts";
import type { SentRepository } from "./manifest.ts";
import { type Surveyed, unsendable } from "./survey.ts";

/** A pack's header and its checksum, in either object format. Any object would make it longer. */
const EMPTY_PACK_BYTES = [32, 44];

export interface Part {
  file: string;
  bytes: number;
}

/**
 * Packs what a host that has the commits `known` still needs. The uncommitted work is a pack of its own, so that the host
 * can keep the history for next time and still forget that.
 */
export async function packRepository(
  { described, git, lfsStores }: Surveyed,
  known: string[],
  stem: string,
): Promise<{ repository: SentRepository; parts: Part[] }> {
  const { state, partial } = described;
  if (partial) await requireFiles(treesOf(state), git);
  const shared = await commitsAmong(known, (args, input) => runGit(args, { ...git, input }));
  // A partial clone may have fetched a commit's files only since the commit was sent.
  const committed = state.commit && !partial ? [`${state.commit}^{tree}`] : [];
  const [history, snapshot, lfs] = await Promise.all([
    pack(`${stem}-history`, revisionRange(tipsOf(state), shared), git),
    pack(`${stem}-snapshot`, revisionRange(treesOf(state), committed), git),
    lfsStores.length > 0 ? newLfsObjects(state, lfsStores, git) : [],
  ]);
  const lfsObjects = lfs.map(({ id, bytes }) => ({ id, bytes }));
  return {
    repository: { ...described, historyBytes: history.bytes, snapshotBytes: snapshot.bytes, lfsObjects },
    parts: [history, snapshot, ...lfs],
  };
}

async function pack(file: string, input: string, git: GitOptions): Promise<Part> {
  const args = ["pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset", "--missing=allow-promisor"];
  await runGit(args, { ...git, input, output: createWriteStream(file) });
  const { size } = await stat(file);
  return { file, bytes: EMPTY_PACK_BYTES.includes(size) ? 0 : size };
}

async function requireFiles(trees: string[], git: GitOptions): Promise<void> {
  const listing = await gitText(["rev-list", "--objects", "--quiet", "--missing=print", ...trees], git);
  if (!/^\?/m.test(listing)) return;
  const fix = "Fetch the rest with git sparse-checkout disable, then try again.";
  throw unsendable(git.cwd, "this partial clone lacks some of its current files", fix);
}

/** Those that no remote is known to have. The session can fetch the others. */
async function newLfsObjects(state: SentRepository["state"], stores: string[], git: GitOptions) {
  const pushed = Object.entries(state.refs).flatMap(([ref, id]) => (ref.startsWith("refs/remotes/") ? [id] : []));
  const input = revisionRange(
    [...tipsOf(state), ...treesOf(state)],
    pushed.flatMap((id) => [id, `${id}^{tree}`]),
  );
  const filters = ["object:type=blob", `blob:limit=${LARGEST_LFS_POINTER}`].map((each) => `--filter=${each}`);
  const small = await runGit(
    [
      "rev-list",
      "--objects",
      "--no-object-names",
      "--missing=allow-any",
      ...filters,
      "--filter-provided-objects",
      "--stdin",
    ],
    { ...git, input },
  );
  const contents = await runGit(["cat-file", "--batch="], { ...git, input: small });
  const pointers = contents.toString("latin1").matchAll(new RegExp(LFS_POINTER.source, "gm"));
  const files = [...new Set(Array.from(pointers, ([, id = ""]) => id))].flatMap((id) => {
    const file = stores.map((store) => join(store, lfsObjectPath(id))).find(existsSync);
    return file ? [{ id, file }] : [];
  });
  return Promise.all(files.map(async (each) => ({ ...each, bytes: (await stat(each.file)).size })));
}
