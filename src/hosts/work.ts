import { open } from "node:fs/promises";
import { Readable } from "node:stream";
import { finish } from "../git/run.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import { hasWorkspace, sourceOf } from "../sessions/folders.ts";
import { packOffset } from "../workspace/apply/target.ts";
import { diffWork } from "../workspace/changes.ts";
import { workspaceMounts } from "../workspace/create.ts";
import type { DiffOptions } from "../workspace/diff.ts";
import { exportWork } from "../workspace/export.ts";
import { removeFolder } from "../workspace/files.ts";
import type { Handover } from "./host.ts";
import { type Parts, recordOf } from "./parts.ts";

const BRANCH_WITHIN_MS = 5000;

/** A session's workspace, if it has one, with whatever an editor has changed in it. */
export async function workOf(parts: Parts, id: string) {
  const record = await recordOf(parts, id);
  await parts.runner.views.refresh(record);
  const folders = parts.runner.folders(id);
  return { record, workspace: hasWorkspace(folders) ? folders.workspace : undefined, source: sourceOf(record) };
}

export async function diffOf(parts: Parts, id: string, style: DiffOptions): Promise<Readable> {
  const { workspace, source } = await workOf(parts, id);
  return workspace ? diffWork(workspace, source, offlineJail, style) : Readable.from([]);
}

export async function branchOf(parts: Parts, id: string): Promise<string | undefined> {
  const source = sourceOf(parts.runner.live(id)?.record ?? (await recordOf(parts, id)));
  const mounts = workspaceMounts(parts.runner.folders(id).workspace, source).map((mount) => ({
    ...mount,
    writable: false,
  }));
  const git = offlineJail({ command: ["git", "branch", "--show-current"], cwd: source.root, mounts });
  return (await finish(git, { signal: AbortSignal.timeout(BRANCH_WITHIN_MS) })).stdout.toString().trim() || undefined;
}

export async function handOver(parts: Parts, id: string): Promise<Handover | undefined> {
  const { workspace, source } = await workOf(parts, id);
  if (!workspace) return undefined;
  const exported = await exportWork(workspace, source, offlineJail);
  try {
    const work = exported.repositories.find(({ path }) => path === "");
    if (!work?.state.commit) return undefined;
    const start = await packOffset(work.bundle);
    // An open file outlives its folder.
    const pack = (await open(work.bundle)).createReadStream({ start });
    return { head: work.state.commit, tree: work.state.tree, pack };
  } finally {
    await removeFolder(exported.folder);
  }
}
