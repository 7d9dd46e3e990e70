import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../platform/durable.ts";
import { clearMountPoints } from "../sandbox/make-way.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { findStrayWork, summariseWork, type WorkSummary } from "../workspace/changes.ts";
import { workspaceMounts } from "../workspace/create.ts";
import type { Source } from "../workspace/source.ts";
import type { Opened, Reopened } from "./control.ts";

/** What one session keeps on its node's disk. */
export function foldersOf(dataFolder: string, id: string) {
  // On a node or a laptop, the id comes from another machine.
  if (!/^[\w-]+$/.test(id)) throw new Error("a session has an id that is not plain");
  const root = join(dataFolder, "sessions", id);
  return {
    root,
    workspace: join(root, "workspace"),
    home: join(root, "home"),
    tmp: join(root, "tmp"),
    run: join(root, "run"),
    log: join(root, "output.log"),
    /** What a list shows of it, kept so that it is worked out once. */
    standing: join(root, "standing.json"),
    /** How its agent was set up, if it was started with one. */
    agent: join(root, "agent.json"),
    /** Exists once Purser has driven an agent in it. Such a session is kept, for further prompts. */
    driven: join(root, "driven"),
    /** Written just before the command starts. Until it exists, nothing in the folder can be anybody's work. */
    launched: join(root, "launched.json"),
  };
}

export type SessionFolders = ReturnType<typeof foldersOf>;

export interface Launched {
  home: string;
  mountPoints: string[];
  /** What it was started with, and so is resumed with. */
  terms: Omit<Opened, keyof Reopened>;
}

export function readLaunched(folders: SessionFolders): Launched {
  return JSON.parse(readFileSync(folders.launched, "utf8"));
}

export function writeLaunched(folders: SessionFolders, launched: Launched): void {
  replaceFile(folders.launched, JSON.stringify(launched), { mode: 0o600 });
}

export function sourceOf(record: SessionRecord): Source {
  return record.source as Source;
}

export function hasWorkspace(folders: SessionFolders): boolean {
  return existsSync(folders.launched);
}

export function wasDriven(folders: SessionFolders): boolean {
  return existsSync(folders.driven);
}

export const NO_WORK: WorkSummary = { changed: false, unsaved: false, lines: [] };

/** Everything that a session made: in its workspace, and in clones or files elsewhere. It must have ended. */
export async function surveyWork(folders: SessionFolders, source: Source): Promise<WorkSummary> {
  if (!hasWorkspace(folders)) return NO_WORK;
  try {
    const { home, mountPoints } = readLaunched(folders);
    const elsewhere = [
      { source: folders.tmp, target: "/tmp", writable: true },
      { source: folders.home, target: home, writable: true },
      // Not searched, but a worktree made elsewhere cannot be read without it.
      ...workspaceMounts(folders.workspace, source),
    ];
    clearMountPoints(
      elsewhere,
      elsewhere.map(({ target }) => ({ at: target, folder: true })),
    );
    const [work, strays] = await Promise.all([
      summariseWork(folders.workspace, source, offlineJail),
      findStrayWork(
        elsewhere,
        mountPoints.filter((path) => path !== home && path !== "/tmp"),
        offlineJail,
      ),
    ]);
    if (strays.length === 0) return work;
    const lines = [...work.lines, ...strays, `What lies outside the workspace is under ${folders.root}`];
    return { changed: true, unsaved: true, lines };
  } catch (error) {
    // What cannot be read may be work.
    return { changed: true, unsaved: true, lines: [`${folders.root} could not be read: ${(error as Error).message}`] };
  }
}
