import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../platform/failure.ts";
import { isWithin } from "../platform/paths.ts";
import { listed, printable } from "../platform/text.ts";
import { ifPresent } from "./files.ts";
import type { Jail, Mount } from "./jail.ts";
import { jailed, jailedGitEnvironment } from "./reader.ts";

const TIME_LIMIT_MS = 30_000;

/** Where package managers keep what they can fetch again, clones included. */
const CACHES = [
  ...["node_modules", ".cache", ".npm", ".cargo", ".rustup", ".gradle", ".m2", ".pub-cache", ".terraform", ".venv"],
  ...["go/pkg", ".bundle", "vendor/bundle", ".claude/plugins", ".codex/.tmp", "node-compile-cache"],
];
const SKIP_CACHES = `-type d \\( ${CACHES.map((name) => `-path '*/${name}'`).join(" -o ")} \\) -prune -o`;

/** The part of a `find` command that prints each `.git`. */
export const FIND_REPOSITORIES = `${SKIP_CACHES} -name .git -prune -print0`;

/**
 * Prints those of the given folders whose repository has work that is nowhere else, or cannot be read. A linked
 * worktree's branches and stashes belong to its main repository, and are judged there.
 */
export const HOLDING_WORK = `unset GIT_DIR GIT_WORK_TREE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
unsaved() (
  cd "$1" && export GIT_DIR=.git && git status --porcelain --untracked-files=normal || exit
  git rev-list -1 --ignore-missing HEAD --not --branches --tags --remotes || exit
  [ -e "$(git rev-parse --git-dir)/commondir" ] || git rev-list -1 --ignore-missing --branches refs/stash --not --remotes
)
for folder do
  if ! work=$(unsaved "$folder" 2>/dev/null) || [ -n "$work" ]; then printf '%s\\0' "$folder"; fi
done`;

/** Looks at names alone, and enters only real folders that lead to a mount point. */
async function holdsAnything(source: string, target: string, ignore: string[]): Promise<boolean> {
  for (const entry of (await ifPresent(readdir(source, { withFileTypes: true }))) ?? []) {
    const path = join(target, entry.name);
    if (ignore.includes(path) || (entry.name.startsWith(".") && !entry.isDirectory())) continue;
    if (!entry.isDirectory() || !ignore.some((point) => isWithin(path, point))) return true;
    if (await holdsAnything(join(source, entry.name), path, ignore)) return true;
  }
  return false;
}

/**
 * Describes the work that a session left outside its workspace. `folders` are its /tmp and its home. One whose target
 * is in `ignore` is mounted but not searched: pass the workspace's mounts that way, so that its worktrees can be read.
 */
export async function findStrayWork(folders: Mount[], ignore: string[], jail: Jail): Promise<string[]> {
  const mounts = folders
    .map((mount) => ({ ...mount, writable: false }))
    .sort((a, b) => a.target.length - b.target.length);
  const options = { cwd: "/", mounts, env: jailedGitEnvironment() };
  const signal = AbortSignal.timeout(TIME_LIMIT_MS);
  const run = async (script: string, args: string[]) => {
    const output = await jailed(jail, { ...options, command: ["sh", "-ec", script, "sh", ...args] }, { signal });
    return output.toString().split("\0").slice(0, -1);
  };

  async function search({ source, target }: Mount): Promise<string[]> {
    const others = [...ignore, ...folders.map((folder) => folder.target)].filter((path) => path !== target);
    if (!(await holdsAnything(source, target, others))) return [];
    const skipped = others.flatMap((path) => ["-path", path.replace(/[\\*?[]/g, "\\$&"), "-prune", "-o"]);
    const visibleFiles = target === "/tmp" ? "" : `-o -type f ! -path "$folder/.*" ! -name '.*' -print0`;
    const found = await run(`folder=$1; find "$@" ${FIND_REPOSITORIES} ${visibleFiles}`, [target, ...skipped]);
    const repositories = found.filter((path) => path.endsWith("/.git")).map(dirname);
    const files = found.filter((path) => !repositories.some((repository) => isWithin(repository, path)));
    const holding = repositories.length > 0 ? await run(HOLDING_WORK, repositories) : [];
    return [
      ...holding.map((path) => `unpushed or uncommitted work in ${printable(path)}`),
      ...(files.length > 0 ? [`files outside the workspace: ${listed(files.sort())}`] : []),
    ];
  }

  const searched = folders.filter(({ target }) => !ignore.includes(target));
  const lines = searched.map((folder) =>
    search(folder).catch((error) => [
      `${folder.target} could not be searched for work. ${printable(messageOf(error))}`,
    ]),
  );
  return (await Promise.all(lines)).flat();
}
