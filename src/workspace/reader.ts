import { mkdirSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { finish, NO_HOOKS, QUIET_GIT, type Setting, type Streams, withSettings } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";
import { removeFolder } from "./files.ts";
import type { Jail, JailedCommand } from "./jail.ts";
import { BORROWED, layoutOf, type Repository, readBaseline, revisionRange, workspaceMounts } from "./layout.ts";
import { lfsSettings } from "./lfs.ts";
import type { Source } from "./source.ts";

const SCRATCH = "/run/purser-scratch";
const FORKED = "/run/purser-forked";

/** Runs git in the jail, on a read-only view of a workspace. Whatever comes back may be a session's own words. */
export interface Reader {
  source: Source;
  repositories: Repository[];
  script(repository: Repository, script: string, args?: string[], streams?: Streams): Promise<Buffer>;
  git(repository: Repository, args: string[], streams?: Streams): Promise<Buffer>;
}

interface Workspace {
  dir: string;
  source: Source;
  jail: Jail;
  signal?: AbortSignal;
}

export function unreadable(reason: string): Failure {
  return new Failure({
    code: "workspace-unreadable",
    message: `The workspace cannot be read: ${printable(reason).slice(0, 300)}`,
    fix: "Its files are untouched. Look at them with `purser resume`, or find them with `purser path`.",
  });
}

export async function jailed(jail: Jail, command: JailedCommand, streams?: Streams): Promise<Buffer> {
  const exit = await finish(jail(command), streams).catch((error) => {
    throw streams?.signal?.aborted ? unreadable("git did not finish in time") : error;
  });
  if (!exit.ok) throw unreadable(exit.stderr);
  return exit.stdout;
}

export function jailedGitEnvironment(settings: Setting[] = []): Record<string, string> {
  return withSettings(QUIET_GIT, [...NO_HOOKS, ...settings]);
}

/** New objects go to the scratch folder, and the workspace's own are found as alternates. */
const PRELUDE = `cd "$GIT_WORK_TREE"
if [ -f "$GIT_DIR" ]; then GIT_DIR=$(git rev-parse --absolute-git-dir); fi
export GIT_OBJECT_DIRECTORY="$scratch/objects" GIT_ALTERNATE_OBJECT_DIRECTORIES="\\"$GIT_DIR/objects\\"$kept"
# Git LFS has the last settings, which are dropped where it is not installed.
command -v git-lfs >/dev/null || GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT - ${lfsSettings("").length}))
`;

interface Opening extends Workspace {
  scratch: string;
  repositories: Repository[];
  /** For a copy that no session has been given yet. */
  writable?: boolean;
}

export function openReader(workspace: Opening): Reader {
  const { dir, source, jail, signal, scratch, repositories, writable = false } = workspace;
  const isFork = repositories.some(({ forked }) => forked);
  const mounts = [
    ...workspaceMounts(dir, source).map((mount) => ({ ...mount, writable: writable && mount.writable })),
    ...(isFork ? [{ source: layoutOf(dir).forked, target: FORKED, writable: false }] : []),
    { source: scratch, target: SCRATCH, writable: true },
  ];
  for (const { id } of repositories) mkdirSync(join(scratch, `${id}/objects`), { recursive: true });

  const script: Reader["script"] = ({ id, path, plain }, text, args = [], streams = {}) => {
    const env = {
      ...jailedGitEnvironment([
        ["core.excludesFile", `${BORROWED}/${id}/nested`],
        ["core.splitIndex", "false"],
        ["core.safecrlf", "false"],
        ...lfsSettings(`${SCRATCH}/${id}/lfs`),
      ]),
      GIT_DIR: plain ? `${BORROWED}/${id}` : ".git",
      GIT_WORK_TREE: join(source.root, path),
      scratch: `${SCRATCH}/${id}`,
      kept: `:${BORROWED}/${id}/objects${isFork ? `:${FORKED}/${id}/objects` : ""}`,
    };
    const command = ["sh", "-ec", PRELUDE + text, "sh", ...args];
    return jailed(jail, { command, cwd: "/", mounts, env }, { signal, ...streams });
  };
  const git: Reader["git"] = (repository, args, streams) => script(repository, 'exec git "$@"', args, streams);
  return { source, repositories, script, git };
}

const WALK_EACH = `cat >/tmp/known
walk=$1 style=$2; shift 2
for tip do git "$walk" "$style" "$tip" --stdin </tmp/known; printf '\\0'; done`;

/** What a walk from each of `tips` prints, up to `known`. One jail serves them all, since there can be thousands. */
export async function walkEach(
  reader: Reader,
  repository: Repository,
  walk: [command: string, option: string],
  { tips, known }: { tips: string[]; known: string[] },
): Promise<string[]> {
  if (tips.length === 0) return [];
  const printed = await reader.script(repository, WALK_EACH, [...walk, ...tips], { input: revisionRange([], known) });
  return printed.toString().split("\0");
}

export async function withReader<T>(workspace: Workspace, use: (reader: Reader) => Promise<T>): Promise<T> {
  const { repositories } = await readBaseline(workspace.dir);
  const scratch = await mkdtemp(join(workspace.dir, "scratch-"));
  try {
    return await use(openReader({ ...workspace, scratch, repositories }));
  } finally {
    // After a timeout the jail may still be dying, and only `rm` is safe against a folder that changes under it.
    if (workspace.signal?.aborted) await removeFolder(scratch);
    else await rm(scratch, { recursive: true }).catch(() => removeFolder(scratch));
  }
}
