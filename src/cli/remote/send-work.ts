import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { WHOLE_ID } from "../../git/object-id.ts";
import { parseRemoteUrl } from "../../git/remote-url.ts";
import type { Setting } from "../../git/run.ts";
import { spellSize } from "../../platform/text.ts";
import type { UploadAt } from "../../server/api/transfer-routes.ts";
import { remotesOf } from "../../sessions/remotes.ts";
import { mapFew } from "../../workspace/files.ts";
import { LARGEST_UPLOAD, PIECE_BYTES } from "../../workspace/sending/limits.ts";
import type { SentRepository } from "../../workspace/sending/manifest.ts";
import { type Part, packRepository } from "../../workspace/sending/pack.ts";
import { digestOf, surveySource, unsendable } from "../../workspace/sending/survey.ts";
import type { Source } from "../../workspace/source.ts";
import { api, apiWithBytes } from "../client.ts";
import { note } from "../output.ts";
import { chosen } from "./choice.ts";
import { persist } from "./persist.ts";
import { keepLastNode, lastNodeFor } from "./receipts.ts";
import { withScratch } from "./scratch.ts";

/** Less than this is sent before a person would wonder. */
const REMARKABLE_BYTES = 5 * 1024 * 1024;

/** Sends a checkout as it stands to the server. `refs` are further ones to send with it. */
export function sendWork(
  source: Source,
  refs?: Record<string, string>,
): Promise<{ upload: UploadAt; repositories: SentRepository[] }> {
  return withScratch(async (scratch) => {
    const surveyed = await surveySource(source, scratch, process.env, refs);
    const project = digestOf(source.kind === "checkout" ? source.checkout.commonDir : source.root);
    const stores = surveyed.map(({ described }) => described.store);
    const { known, ...upload } = await api("post /uploads", { stores, near: await lastNodeFor(project) });
    const packed = await mapFew(surveyed, (each, index) =>
      packRepository(each, commitIdsIn(known[index]), join(scratch, `${index}`)),
    );
    await sendParts(
      source,
      upload,
      packed.flatMap(({ parts }) => parts),
    );

    const repositories = await mapFew(packed, async ({ repository }) => ({
      ...repository,
      settings: await withRealHosts(repository.settings),
    }));
    const { root, subfolder, identity } = source;
    const manifest = {
      ...{ name: basename(root).replace(/\p{Cc}/gu, "_"), project, identity, repositories },
      subfolder: process.platform === "win32" ? subfolder.replaceAll("\\", "/") : subfolder,
    };
    await persist(() => api("post /uploads/{node}/{id}/finish", { ...upload, manifest }));
    await keepLastNode(project, upload.node);
    return { upload, repositories };
  });
}

/** They become git's input here, so they must be nothing else. */
const commitIdsIn = (ids: string[] = []) => ids.filter((id) => WHOLE_ID.test(id));

async function sendParts({ root }: Source, upload: UploadAt, parts: Part[]): Promise<void> {
  let total = 0;
  const pieces = parts.flatMap(({ file, bytes }) =>
    Array.from({ length: Math.ceil(bytes / PIECE_BYTES) }, (_, index) => {
      const [from, at] = [index * PIECE_BYTES, total];
      const length = Math.min(PIECE_BYTES, bytes - from);
      total += length;
      return { file, from, length, at };
    }),
  );
  if (total > LARGEST_UPLOAD) {
    const reason = `it takes ${spellSize(total)}, and a server takes at most ${spellSize(LARGEST_UPLOAD)}`;
    throw unsendable(root, reason, "Ignore its large untracked files, or start from git clone --filter=blob:none.");
  }
  const remarkable = total >= REMARKABLE_BYTES;
  if (remarkable) note(`sending ${spellSize(total)} to ${chosen.server}. Its commits are sent only once.`);
  const show = (text: string) => remarkable && process.stderr.isTTY && process.stderr.write(`\r\x1b[2K${text}`);
  let sent = 0;
  let refused = false;
  await mapFew(pieces, async ({ file, from, length, at }) => {
    if (refused) return;
    await using handle = await open(file);
    const { buffer } = await handle.read(Buffer.alloc(length), 0, length, from);
    await persist(() => apiWithBytes("post /uploads/{node}/{id}/pieces", { ...upload, at }, buffer)).catch(
      (error: unknown) => {
        refused = true;
        throw error;
      },
    );
    sent += length;
    show(sent < total ? `${Math.floor((100 * sent) / total)}%` : "");
  });
}

/** An alias in the user's SSH settings means nothing on a server, and nor does a remote that is a folder here. */
async function withRealHosts(settings: Setting[]): Promise<Setting[]> {
  const mapped = await mapFew(settings, async ([key, url]): Promise<Setting[]> => {
    if (!/^remote\..+\.(url|pushurl)$/.test(key)) return [[key, url]];
    const written = parseRemoteUrl(url);
    const [real] = await remotesOf({ remotes: [{ name: key, url }] }, process.env);
    if (!written || !real) return [];
    const isAlias = written.transport === "ssh" && real.host !== written.host && !real.tenant;
    return [[key, isAlias ? `ssh://git@${real.host}${real.port ? `:${real.port}` : ""}/${encodeURI(real.path)}` : url]];
  });
  return mapped.flat();
}
