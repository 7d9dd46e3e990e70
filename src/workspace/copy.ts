import { existsSync, rmSync } from "node:fs";
import { cp, mkdir, readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { type GitOptions, NO_HOOKS, QUIET_GIT, runGit, withSettings } from "../git/run.ts";
import type { Environment } from "../platform/paths.ts";
import { isWithin } from "../platform/paths.ts";
import { BORROW, borrow, objectFolders } from "./borrow.ts";
import {
  type Checkout,
  copyIndex,
  excludesOf,
  gitIn,
  OPERATION_MARKERS,
  pathspecsWithoutSecrets,
  unlocated,
  withoutFilters,
} from "./checkout.ts";
import { ifPresent, runScript, settled, writeSmallFiles } from "./files.ts";
import { listFolder, writeTracker } from "./folder.ts";
import { BORROWED, type State } from "./layout.ts";
import { fillInLfs, lfsSettings, linkLfsObjects } from "./lfs.ts";
import { parseEntries, parseRefs, parseStatus, REF_FORMAT } from "./listing.ts";
import { fromRaw, joinRaw, type RawPath, toRaw } from "./names.ts";
import { copyFiles, recordTree, removeFiles } from "./overlay.ts";
import { configText, isOn } from "./settings.ts";

export interface Destination {
  id: number;
  tree: string;
  borrowed: string;
}

export interface Copy {
  state: State;
  /** The submodules and other repositories directly inside, which are still to be copied. */
  inner: string[];
}

const OPERATION_FILES = new Set([
  ...OPERATION_MARKERS,
  ...["MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "ORIG_HEAD", "REBASE_HEAD", "sequencer"],
]);

/** The copy is checked out while the user's checkout is surveyed. One script, because a process costs the daemon more. */
const CHECK_OUT = `${BORROW}
source_git() { GIT_INDEX_FILE="$notes/index" git -C "$root" --git-dir="$git_dir" --work-tree="$root" "$@"; }
GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_OBJECT_DIRECTORY="$objects" git -C "$tree" --git-dir=.git \
  -c checkout.workers=0 -c checkout.thresholdForParallelism=500 checkout-index --all --force --index &
checkout=$!
{
  source_git for-each-ref --format='${REF_FORMAT}' refs/heads refs/tags refs/remotes refs/notes >"$notes/refs"
  borrow "$borrowed/objects" "$@"
} &
history=$!
trap wait EXIT
source_git ls-files --stage -v -z >"$notes/entries"
source_git status --porcelain=v2 -z --branch --no-ahead-behind --no-renames --untracked-files=all \
  --ignore-submodules=all -- $pathspec >"$notes/status"
wait $history
GIT_OBJECT_DIRECTORY="$borrowed/objects" source_git write-tree --missing-ok >"$notes/staged" 2>/dev/null || :
wait $checkout`;

/** Git on a copy that no session has touched yet. New objects go among the borrowed ones, out of the session's reach. */
export function gitInCopy({ tree, borrowed }: Destination, gitDir: string, env: Environment): GitOptions {
  const own = { PATH: env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const git = gitIn({ root: tree, gitDir }, own);
  return { ...git, env: { ...git.env, GIT_OBJECT_DIRECTORY: join(borrowed, "objects") } };
}

async function startGitFolder(checkout: Checkout, gitDir: string, notes: string): Promise<void> {
  const read = async (path: string) => (await ifPresent(readFile(path))) ?? Buffer.alloc(0);
  const [names, excludes, shallow, sparse] = await Promise.all([
    readdir(checkout.gitDir),
    excludesOf(checkout),
    read(join(checkout.commonDir, "shallow")),
    read(join(checkout.gitDir, "info/sparse-checkout")),
  ]);
  writeSmallFiles(gitDir, {
    HEAD: "ref: refs/heads/main\n",
    config: configText(checkout.objectFormat, [["core.logAllRefUpdates", "true"], ...checkout.settings]),
    "info/exclude": excludes,
    "refs/": "",
    ...(shallow.length > 0 && { shallow }),
    ...(sparse.length > 0 && { "info/sparse-checkout": sparse }),
  });
  const carried = names.filter((name) => OPERATION_FILES.has(name) || /^(sharedindex\.|BISECT_)/.test(name));
  await copyIndex(join(checkout.gitDir, "index"), join(notes, "index"));
  await settled([
    copyIndex(join(notes, "index"), join(gitDir, "index")),
    ...carried.map((name) => cp(join(checkout.gitDir, name), join(gitDir, name), { recursive: true })),
  ]);
}

/** Fills the copy from the index, borrows the objects, and reports how the user's files differ from that. */
async function checkOut(checkout: Checkout, to: Destination, notes: string, env: Environment) {
  const objects = join(checkout.commonDir, "objects");
  const [own = [], ...alternates] = await objectFolders(objects);
  const doing = `copy ${checkout.root}`;
  for (const folders of alternates) await borrow(doing, join(to.borrowed, "objects"), folders, env);
  await runScript(doing, CHECK_OUT, own, {
    ...withSettings(unlocated(env), [...NO_HOOKS, ...withoutFilters(checkout), ["core.splitIndex", "false"]]),
    ...QUIET_GIT,
    ...{ root: checkout.root, git_dir: checkout.gitDir, objects, tree: to.tree, borrowed: to.borrowed, notes },
    pathspec: pathspecsWithoutSecrets(checkout).join(" "),
  });
  const read = (name: string) => readFile(join(notes, name));
  const [status, entries, refs, staged] = await Promise.all([
    read("status"),
    read("entries"),
    read("refs"),
    read("staged"),
  ]);
  return {
    ...parseStatus(status),
    ...parseEntries(entries, isOn(checkout.settings, "core.sparsecheckout")),
    ...parseRefs(refs.toString()),
    index: staged.toString().trim() || undefined,
  };
}

async function watchAgain(git: GitOptions, paths: RawPath[]): Promise<void> {
  if (paths.length === 0) return;
  const options = { ...git, input: joinRaw(paths) };
  await runGit(["update-index", "--no-assume-unchanged", "-z", "--stdin"], options);
  await runGit(["update-index", "--no-skip-worktree", "-z", "--stdin"], options);
  await runGit(["checkout-index", "--force", "--index", "-z", "--stdin"], options);
}

export async function copyCheckout(checkout: Checkout, to: Destination, env: Environment): Promise<Copy> {
  const gitDir = join(to.tree, ".git");
  const notes = join(to.borrowed, "notes");
  const inSandbox = `${BORROWED}/${to.id}`;
  writeSmallFiles(to.borrowed, { "objects/": "", "notes/": "" });
  await startGitFolder(checkout, gitDir, notes);
  const found = await checkOut(checkout, to, notes, env);
  const { commit, index, refs } = found;
  const branch = found.branch && `refs/heads/${fromRaw(found.branch)}`;
  writeSmallFiles(gitDir, {
    HEAD: branch ? `ref: ${branch}\n` : `${commit}\n`,
    "packed-refs": Object.entries(refs)
      .map(([name, id]) => `${id} ${name}\n`)
      .join(""),
    "objects/info/alternates": `${inSandbox}/objects\n`,
    ...Object.fromEntries(Object.entries(found.symbolic).map(([name, target]) => [name, `ref: ${target}\n`])),
  });

  const git = gitInCopy(to, gitDir, env);
  await watchAgain(git, found.unwatched);
  if (checkout.filters.includes("lfs") && existsSync(join(checkout.lfsStore, "objects"))) {
    const store = join(to.borrowed, "lfs");
    await borrow(`copy ${checkout.lfsStore}`, store, [join(checkout.lfsStore, "objects")], env);
    await linkLfsObjects(store, `${inSandbox}/lfs`, join(gitDir, "lfs"));
    git.settings = lfsSettings(store);
    await fillInLfs(git, gitDir);
  }

  // A git folder that is kept in the working tree under another name shows as untracked, and holds the user's settings.
  const gitFolder = toRaw(relative(checkout.root, checkout.commonDir));
  const untracked = found.untracked.filter((path) => !isWithin(gitFolder, path));
  const stale = [...found.edited, ...found.deleted];
  await removeFiles(to.tree, stale);
  const copied = new Set(await copyFiles(checkout.root, to.tree, [...found.edited, ...filesAmong(untracked)]));
  const absent = stale.filter((path) => !copied.has(path));
  const submodules = found.submodules.filter((path) => existsSync(join(checkout.root, fromRaw(path), ".git")));

  let tree = index;
  if (!tree || copied.size + absent.length + submodules.length > 0) {
    const recording = { ...git, env: { ...git.env, GIT_INDEX_FILE: join(notes, "index") } };
    // The commit that a submodule has checked out can be read only in the user's checkout, so far.
    const inSource = { ...recording, cwd: checkout.root, env: { ...recording.env, GIT_WORK_TREE: checkout.root } };
    if (submodules.length > 0) {
      await runGit(["update-index", "-z", "--stdin"], { ...inSource, input: joinRaw(submodules) });
    }
    tree = await recordTree(recording, [...copied], absent);
  }
  rmSync(notes, { recursive: true });
  const inner = [...submodules.map(fromRaw), ...setAside(to, untracked)];
  return { state: { branch, commit, index, tree, refs, stashes: [] }, inner };
}

export async function copyFolder(root: string, excludesFile: string, to: Destination, env: Environment): Promise<Copy> {
  const names = await listFolder(root, excludesFile, env);
  writeTracker(to.borrowed);
  writeSmallFiles(to.borrowed, { "info/exclude": (await ifPresent(readFile(excludesFile))) ?? "" });
  await mkdir(to.tree, { recursive: true });
  const copied = await copyFiles(root, to.tree, filesAmong(names));
  const tree = await recordTree(gitInCopy(to, to.borrowed, env), copied, []);
  return { state: { tree, refs: {}, stashes: [] }, inner: setAside(to, names) };
}

function filesAmong(untracked: RawPath[]): RawPath[] {
  return untracked.filter((path) => !path.endsWith("/"));
}

/** Untracked repositories are followed one by one, so they are left out of the outer one's snapshots. */
export function setAside(to: Destination, untracked: RawPath[]): string[] {
  const paths = untracked.filter((path) => path.endsWith("/")).map((path) => fromRaw(path.slice(0, -1)));
  const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replace(/\n/g, "?")}/\n`);
  if (paths.length > 0) writeSmallFiles(to.borrowed, { nested: patterns.join("") });
  return paths;
}
