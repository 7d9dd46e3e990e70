import { copyFile, readFile, stat, utimes } from "node:fs/promises";
import { join, normalize, resolve } from "node:path";
import { type GitOptions, NO_HOOKS, type Setting, tryGit } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import { isWithin } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";
import { ifPresent } from "./files.ts";
import { parseSettings, portableSettings, settingOf, subsections } from "./settings.ts";

/** One of the user's own repositories. It holds no secret, so it can be stored. */
export interface Checkout {
  root: string;
  gitDir: string;
  /** Where a linked worktree's objects and branches are. Otherwise the same as `gitDir`. */
  commonDir: string;
  objectFormat: string;
  lfsStore: string;
  excludesFile: string;
  filters: string[];
  settings: Setting[];
}

/** What git keeps in its folder while a merge, rebase, cherry-pick or revert is under way. */
export const OPERATION_MARKERS = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

const LOCATION = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE)$/;

/** The user's environment without what points git at one repository, or changes how it reads paths and settings. */
export function unlocated(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !LOCATION.test(name) && !/^GIT_(CONFIG|.*PATHSPECS)$/.test(name));
  return Object.fromEntries(kept);
}

export function gitIn({ root, gitDir }: Pick<Checkout, "root" | "gitDir">, env: Environment): GitOptions {
  return { cwd: root, env: { ...unlocated(env), GIT_DIR: gitDir, GIT_WORK_TREE: root } };
}

/** A filter is a program, and that of LFS writes to the checkout. */
export function withoutFilters({ filters }: Checkout): Setting[] {
  return filters.flatMap((name) =>
    ["clean", "smudge", "process", "required"].map((key): Setting => [`filter.${name}.${key}`, ""]),
  );
}

/** Files behind such a filter are secrets in the checkout, so a session gets them only as they were committed. */
const ENCRYPTING_FILTER = /crypt|sops|secret|vault|agenix|^(git-)?age$|strongbox/i;

export function pathspecsWithoutSecrets({ filters }: Checkout): string[] {
  const secrets = filters.filter((name) => ENCRYPTING_FILTER.test(name) && /^[\w-]+$/.test(name));
  return secrets.map((name) => `:(exclude,attr:filter=${name})`);
}

/** Keeps the time of the index, by which git knows which entries are too recent to trust. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const entry = await ifPresent(stat(from));
  if (!entry) return;
  await copyFile(from, to);
  await utimes(to, entry.atime, Math.floor(entry.mtimeMs / 1000));
}

/** The patterns that the user ignores everywhere, and those that they ignore in this checkout alone. */
export async function excludesOf({ excludesFile, commonDir }: Checkout): Promise<Buffer> {
  const read = async (path: string) => (await ifPresent(readFile(path))) ?? Buffer.alloc(0);
  const [global, local] = await Promise.all([read(excludesFile), read(join(commonDir, "info/exclude"))]);
  return Buffer.concat([global, Buffer.from("\n"), local]);
}

/** The file that a setting names, given the folder that it is relative to. */
export function settingPath(value: string, from: string, env: Environment): string {
  return resolve(
    from,
    value.replace(/^~(?=\/)/, () => env.HOME ?? "~"),
  );
}

export function excludesFileOf(settings: Setting[], root: string, env: Environment): string {
  const standard = join(env.XDG_CONFIG_HOME || "~/.config", "git/ignore");
  return settingPath(settingOf(settings, "core.excludesfile") || standard, root, env);
}

/** The checkout around `cwd`, if there is one, and all of the user's git settings there, secrets included. */
export async function findCheckout(cwd: string, env: Environment): Promise<{ checkout?: Checkout; all: Setting[] }> {
  const options = { cwd, env: { ...unlocated(env), GIT_DIR: env.GIT_DIR, GIT_WORK_TREE: env.GIT_WORK_TREE } };
  const question = ["--show-object-format", "--show-toplevel", "--git-dir", "--git-common-dir"];
  const [places, config] = await Promise.all([
    tryGit(["rev-parse", "--path-format=absolute", ...question], options),
    tryGit(["config", "--list", "-z"], options),
  ]);
  // The last few are the overrides that Purser itself passed.
  const all = parseSettings(config.stdout.toString()).slice(0, -NO_HOOKS.length);
  if (config.ok && places.stderr.includes("not a git repository (or any")) return { all };
  const [objectFormat, ...paths] = places.stdout.toString().split("\n");
  // On Windows, git writes its paths with forward slashes.
  const [root, gitDir, commonDir, ...rest] = paths.map((path) => path && normalize(path));
  if (!places.ok || !config.ok || !objectFormat || !root || !gitDir || !commonDir || rest.length !== 1) {
    throw new Failure({
      code: "checkout-unreadable",
      message: `git cannot use ${printable(cwd)} as a checkout: ${printable(places.stderr || config.stderr)}`,
      fix: "Start from a folder in which `git status` works, with git 2.34 or newer.",
    });
  }
  if (!isWithin(root, cwd)) return { all };
  const checkout = {
    root,
    gitDir,
    commonDir,
    objectFormat,
    lfsStore: resolve(commonDir, settingOf(all, "lfs.storage") || "lfs"),
    excludesFile: excludesFileOf(all, root, env),
    filters: [...new Set(subsections(all, "filter", "clean|smudge|process").map(([name]) => name))],
    settings: portableSettings(all, env),
  };
  return { checkout, all };
}
