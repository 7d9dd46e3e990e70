import { digestOf } from "../../broker/effects.ts";
import { remotesOf, workbenchOf } from "../../sessions/remotes.ts";
import type { Ticket } from "../../store/tickets.ts";
import { UPLOAD_KEPT_MS } from "../../workspace/sending/limits.ts";
import type { Manifest } from "../../workspace/sending/manifest.ts";
import { noSuchUpload } from "../../workspace/sending/uploads.ts";
import { sourceOfUpload } from "../../workspace/sending/workspace.ts";
import type { Call } from "./context.ts";
import type { UploadAt } from "./transfer-routes.ts";

// Which repository an upload is decides which of its owner's tokens a node is given. So the server keeps its own note.

const keyOf = ({ principal }: Call, { node, id }: UploadAt) => JSON.stringify([principal.owner, node, id]);

/** Safe to repeat. As on the node, the first manifest stands. */
export async function noteUpload(call: Call, upload: UploadAt, manifest: Manifest): Promise<void> {
  const source = sourceOfUpload(upload.id, manifest);
  const note = { digest: digestOf(manifest), workbench: workbenchOf(source, await remotesOf(source, {})) };
  await call.accounts.store.tickets.add("upload", keyOf(call, upload), note, UPLOAD_KEPT_MS);
}

export async function noteOn(call: Call, upload: UploadAt): Promise<Ticket<"upload">> {
  const note = await call.accounts.store.tickets.read("upload", keyOf(call, upload));
  if (note) return note;
  throw noSuchUpload();
}
