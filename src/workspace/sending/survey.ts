import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join, posix, relative } from "node:path";
import { type GitOptions, gitText, runGit, type Setting, tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { type Environment, isWithin, pathsFor } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import {
  type Checkout,
  copyIndex,
  excludesOf,
  findCheckout,
  gitIn,
  OPERATION_MARKERS,
  pathspecsWithoutSecrets,
  unlocated,
  withoutFilters,
} from "../checkout.ts";
import { ifPresent, writeSmallFiles } from "../files.ts";
import { listFolder, writeTracker } from "../folder.ts";
import { lfsSettings } from "../lfs.ts";
import { parseEntries, parseRefs, parseStatus, REF_FORMAT } from "../listing.ts";
import { fromRaw, type RawPath, toRaw } from "../names.ts";
import { recordTree } from "../overlay.ts";
import { settingOf } from "../settings.ts";
import { refuseOwnData, type Source } from "../source.ts";
import { MOST_REFS, MOST_REPOSITORIES } from "./limits.ts";
import type { SentRepository } from "./manifest.ts";

// Runs on the user's own machine, which may be any system. It starts only git, and writes only to its scratch folder.

/** One of the user's repositories, with its uncommitted work recorded. */
export interface Surveyed {
  described: Omit<SentRepository, "historyBytes" | "snapshotBytes" | "lfsObjects">;
  /** Sees the objects of the uncommitted work as well as the repository's own. */
  git: GitOptions;
  /** Where Git LFS objects may be. Empty without Git LFS. */
  lfsStores: string[];
}

interface Found {
  surveyed: Surveyed;
  submodules: RawPath[];
  /** A repository is one name that ends in a slash. */
  untracked: RawPath[];
}

interface Place {
  path: string;
  nested: boolean;
  scratch: string;
}

const TRUNK = /^refs\/(heads|remotes\/[^/]+)\/(main|master|trunk|develop)$/;

/** They describe the user's file system, and the workspace will be on another. */
const OF_THIS_MACHINE = /^(core\.(autocrlf|eol|filemode|sparsecheckout.*)|index\.sparse)$/;

export const digestOf = (...parts: unknown[]) => hash("sha256", JSON.stringify([hostname(), ...parts]));

/** The source and each repository inside it, outermost first. `refs` are further ones to send from the outermost. */
export async function surveySource(
  source: Source,
  scratch: string,
  env: Environment,
  refs: Record<string, string> = {},
): Promise<Surveyed[]> {
  refuseOwnData(source, pathsFor(env));
  const all: Surveyed[] = [];
  async function add(path: string, nested: boolean, survey: (place: Place) => Promise<Found>): Promise<void> {
    if (all.length === MOST_REPOSITORIES)
      throw unsendable(source.root, `it holds more than ${MOST_REPOSITORIES} repositories`, "Start from one of them.");
    const { surveyed, submodules, untracked } = await survey({ path, nested, scratch: join(scratch, `${all.length}`) });
    all.push(surveyed);
    for (const name of [...submodules, ...untracked.filter((each) => each.endsWith("/"))]) {
      const inner = posix.join(path, fromRaw(name).replace(/\/$/, ""));
      const root = join(source.root, inner);
      const { checkout } = await findCheckout(root, unlocated(env));
      if (checkout?.root === root) await add(inner, name.endsWith("/"), (to) => surveyCheckout(checkout, to, env, {}));
    }
  }
  await add("", false, (to) =>
    source.kind === "checkout" ? surveyCheckout(source.checkout, to, env, refs) : surveyFolder(source, to, env),
  );
  return all;
}

export function unsendable(root: string, reason: string, fix: string): Failure {
  return new Failure({ code: "not-sent", message: `${printable(root)} was not sent, because ${reason}.`, fix });
}

async function surveyFolder(source: Source & { kind: "folder" }, { scratch }: Place, env: Environment): Promise<Found> {
  const { root, excludesFile } = source;
  const untracked = await listFolder(root, excludesFile, env);
  writeTracker(scratch);
  const git = { ...gitIn({ root, gitDir: scratch }, env), settings: [fileModes()] };
  const tree = await recordTree(git, filesAmong(untracked), []);
  const described: Surveyed["described"] = {
    ...{ path: "", plain: true, nested: false, store: digestOf(root), objectFormat: "sha1" },
    ...{ state: { tree, refs: {}, stashes: [] }, symbolic: {}, shallow: [], partial: false, settings: [] },
    excludes: (await ifPresent(readFile(excludesFile, "base64"))) ?? "",
  };
  return { surveyed: { described, git, lfsStores: [] }, submodules: [], untracked };
}

const fileModes = (): Setting => ["core.fileMode", String(process.platform !== "win32")];

const filesAmong = (untracked: RawPath[]) => untracked.filter((path) => !path.endsWith("/"));

async function surveyCheckout(
  checkout: Checkout,
  { path, nested, scratch }: Place,
  env: Environment,
  further: Record<string, string>,
): Promise<Found> {
  const { root, gitDir, commonDir, settings } = checkout;
  const indexFile = join(scratch, "index");
  writeSmallFiles(scratch, { "objects/info/alternates": `${join(commonDir, "objects")}\n` });
  await copyIndex(join(gitDir, "index"), indexFile);
  const git: GitOptions & { settings: Setting[] } = {
    cwd: root,
    env: { ...gitIn(checkout, env).env, GIT_INDEX_FILE: indexFile, GIT_OBJECT_DIRECTORY: join(scratch, "objects") },
    settings: [...withoutFilters(checkout), ["core.splitIndex", "false"], ["core.safecrlf", "false"]],
  };
  const staged = await tryGit(["write-tree", "--missing-ok"], git);
  if (OPERATION_MARKERS.some((name) => existsSync(join(gitDir, name))))
    throw unsendable(root, "a merge, rebase or the like is under way there", "Finish it or abort it, then try again.");
  if (!staged.ok) throw unsendable(root, "it has unresolved conflicts", "Resolve them with git add, then try again.");

  const look = ["--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
  const [status, entries, shallow, excludes] = await Promise.all([
    runGit(["status", "--porcelain=v2", "-z", "--branch", ...look, "--", ...pathspecsWithoutSecrets(checkout)], git),
    runGit(["ls-files", "--stage", "-v", "-z"], git),
    ifPresent(readFile(join(commonDir, "shallow"), "utf8")),
    excludesOf(checkout),
  ]);
  const { commit, edited, deleted, ...found } = parseStatus(status);
  const branch = found.branch && `refs/heads/${fromRaw(found.branch)}`;
  // A git folder that is kept in the working tree under another name shows as untracked, and holds the user's settings.
  const untracked = found.untracked.filter((name) => !isWithin(toRaw(relative(root, commonDir)), name));
  const submodules = parseEntries(entries, true).submodules.filter((name) =>
    existsSync(join(root, fromRaw(name), ".git")),
  );
  const lfsStores = checkout.filters.includes("lfs") ? [join(scratch, "lfs"), checkout.lfsStore] : [];
  // Git LFS writes its hooks wherever git would look for them.
  const lfs: Setting[] = [...lfsSettings(join(scratch, "lfs")), ["core.hooksPath", join(scratch, "hooks")]];
  const recording = { ...git, settings: [...git.settings, ...(lfsStores.length > 0 ? lfs : [])] };
  const [tree, { refs, symbolic }] = await Promise.all([
    recordTree(recording, [...edited, ...filesAmong(untracked), ...submodules], deleted),
    chooseRefs(git, settings, branch, commit),
  ]);

  const partial = settings.some(([key]) => /partialclone|promisor/.test(key));
  const described: Surveyed["described"] = {
    ...{ path, plain: false, nested, partial, symbolic, shallow: shallow?.match(/\w+/g) ?? [] },
    // To a host, having a commit means having all of its history, and what that is depends on how it was cloned.
    store: digestOf(commonDir, checkout.objectFormat, shallow, partial),
    objectFormat: checkout.objectFormat === "sha256" ? "sha256" : "sha1",
    state: { branch, commit, tree, index: staged.stdout.toString().trim(), refs: { ...refs, ...further }, stashes: [] },
    settings: settings.filter(([key]) => !OF_THIS_MACHINE.test(key) && isAbout(key, refs, branch)),
    excludes: excludes.toString("base64"),
  };
  return { surveyed: { described, git, lfsStores }, submodules, untracked };
}

/** The names of the branches that stay behind stay behind too. */
function isAbout(key: string, refs: Record<string, string>, current: string | undefined): boolean {
  const name = /^branch\.(.+)\.\w+$/.exec(key)?.[1];
  return name === undefined || `refs/heads/${name}` === current || `refs/heads/${name}` in refs;
}

/** The current branch, what it follows, the trunks, and the tags in its history. Other branches stay on this machine. */
async function chooseRefs(git: GitOptions, settings: Setting[], branch?: string, commit?: string) {
  const list = async (...args: string[]) =>
    parseRefs(await gitText(["for-each-ref", `--format=${REF_FORMAT}`, ...args], git));
  const [{ refs, symbolic }, tags] = await Promise.all([
    list("refs/heads", "refs/remotes"),
    commit ? list(`--merged=${commit}`, "--sort=-creatordate", `--count=${MOST_REFS / 2}`, "refs/tags") : undefined,
  ]);
  const own = branch?.slice("refs/heads/".length);
  const [remote, followed] = ["remote", "merge"].map((key) => settingOf(settings, `branch.${own}.${key}`));
  const upstream = remote === "." ? followed : followed?.replace("refs/heads/", `refs/remotes/${remote}/`);
  const defaults = Object.entries(symbolic).filter(([name]) => name.startsWith("refs/remotes/"));
  const named = new Set([branch, upstream, ...defaults.map(([, target]) => target)]);
  const isWanted = (ref: string) =>
    named.has(ref) || TRUNK.test(ref) || /^refs\/remotes\/[^/]+\/(.+)/.exec(ref)?.[1] === (own ?? "");
  const chosen = Object.entries(refs).filter(([ref]) => isWanted(ref));
  return { refs: { ...Object.fromEntries(chosen), ...tags?.refs }, symbolic: Object.fromEntries(defaults) };
}
