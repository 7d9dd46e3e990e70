import { Readable } from "node:stream";
import { digestOf } from "../../broker/effects.ts";
import { runGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { writeSmallFiles } from "../../workspace/files.ts";
import { revisionRange } from "../../workspace/layout.ts";
import { MEMBERS_SHARE } from "../../workspace/sending/limits.ts";
import { manifestSchema } from "../../workspace/sending/manifest.ts";
import { withRoom } from "../../workspace/sending/room.ts";
import { badUpload } from "../../workspace/sending/uploads.ts";
import { sourceOfUpload } from "../../workspace/sending/workspace.ts";
import { snapshotOf } from "./commits.ts";
import type { Work } from "./past.ts";
import { createGitFolder, runGitOptions } from "./repository.ts";
import type { Scene } from "./scene.ts";
import type { RunRepository } from "./sessions.ts";

/** Makes the run's repository from a checkout that its owner sent. The upload stays on its node for a day. */
export async function takeUpload(
  run: Scene,
  upload: { node: string; id: string; digest: string },
): Promise<Work & { repository: RunRepository }> {
  const host = await run.tools.hosts.sharedHost(upload.node);
  const { manifest: told, pack } = await host.readUpload({ owner: run.owner, id: upload.id });
  try {
    const manifest = manifestSchema.parse(told);
    // It says which repository this is, and so which of the owner's tokens the run's sessions get.
    if (digestOf(manifest) !== upload.digest) throw badUpload("its node describes it otherwise than you did");
    const [top] = manifest.repositories;
    const source = sourceOfUpload(upload.id, { ...manifest, subfolder: "" });
    if (!top?.state.commit || source.kind !== "checkout")
      throw new Failure({ code: "no-commits", message: "This branch has no commits.", fix: "Make a first one." });
    await createGitFolder(run, top.objectFormat, undefined, false);
    const git = runGitOptions(run);
    if (top.shallow.length > 0) writeSmallFiles(git.cwd, { shallow: revisionRange(top.shallow, []) });
    await runGit(["index-pack", "--stdin"], {
      ...git,
      input: Readable.from(fitting(pack, git.cwd), { objectMode: false }),
    });
    const { commit: head, tree } = top.state;
    return { repository: { source, local: false }, head, snapshot: await snapshotOf(head, tree, git) };
  } finally {
    pack.destroy();
  }
}

/** A node does not say how large its pack is, so the disk is looked at as it comes. */
async function* fitting(pack: Readable, folder: string): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const piece of pack) {
    bytes += piece.length;
    if (bytes > MEMBERS_SHARE) throw badUpload("its history is larger than a node keeps");
    yield await withRoom(folder, piece.length, async () => piece);
  }
}
