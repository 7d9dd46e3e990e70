import { z } from "zod";
import type { Host } from "../../hosts/host.ts";
import { Failure } from "../../platform/failure.ts";
import { sourceOf } from "../../sessions/folders.ts";
import { objectId, stateSchema } from "../../workspace/apply/manifest.ts";
import { LARGEST_UPLOAD, MOST_REPOSITORIES, PIECE_BYTES } from "../../workspace/sending/limits.ts";
import { digestSchema, manifestSchema } from "../../workspace/sending/manifest.ts";
import { type Call, sessionNamed } from "./context.ts";
import { route } from "./route.ts";
import { named, uploadAt } from "./session-routes.ts";
import { noteUpload } from "./upload-notes.ts";

export type UploadAt = z.output<typeof uploadAt>;

/** A name can be given to another session between two calls. */
const identified = named.extend({ id: z.string() });

async function sameSession(call: Call, { name, id }: z.output<typeof identified>) {
  const record = await sessionNamed(call, name);
  if (record.id === id) return record;
  const message = `${record.name} is another session by now.`;
  throw new Failure({ code: "session-replaced", message, fix: "Look at it with purser diff, and try again." });
}

/** How work gets from a checkout on another machine to a node, and back. */
export const transferRoutes = {
  beginUpload: route({
    method: "post",
    path: "/uploads",
    summary: "Begin to send a checkout to a node that has room. For each store, it says which commits it has already.",
    forSessions: false,
    remote: "member",
    input: z.object({ stores: z.array(digestSchema).max(MOST_REPOSITORIES), near: z.string().optional() }),
    handle: ({ stores, near }, { hosts, principal: { owner } }) =>
      hosts.place({ owner, near }, async (host: Host, node) => {
        const { id, known } = await host.beginUpload(owner, stores);
        return { node, id, known };
      }),
  }),

  writeUpload: route({
    method: "post",
    path: "/uploads/{node}/{id}/pieces",
    summary: "Send one piece of an upload, as the body of type application/octet-stream, with at in the query.",
    forSessions: false,
    remote: "member",
    input: uploadAt.extend({
      at: z.coerce.number().int().min(0).max(LARGEST_UPLOAD),
      bytes: z.any().refine((bytes) => Buffer.isBuffer(bytes) && bytes.length <= PIECE_BYTES, "must be at most 1 MB"),
    }),
    async handle({ node, id, at, bytes }, { hosts, principal: { owner } }) {
      await (await hosts.sharedHost(node)).writeUpload({ owner, id }, at, bytes);
      return {};
    },
  }),

  finishUpload: route({
    method: "post",
    path: "/uploads/{node}/{id}/finish",
    summary: "Say what an upload holds, and have it checked. A session or a review can then start from it.",
    forSessions: false,
    remote: "member",
    input: uploadAt.extend({ manifest: manifestSchema }),
    async handle({ node, id, manifest }, call) {
      await (await call.hosts.sharedHost(node)).finishUpload({ owner: call.principal.owner, id }, manifest);
      await noteUpload(call, { node, id }, manifest);
      return {};
    },
  }),

  readOrigin: route({
    method: "get",
    path: "/sessions/{name}/origin",
    summary: "What a session was started from, by which a client finds the checkout to apply its work to.",
    forSessions: false,
    remote: "member",
    input: named,
    async handle({ name }, call) {
      const record = await sessionNamed(call, name);
      const { sent, remotes } = sourceOf(record);
      return { id: record.id, upload: sent?.upload, remotes };
    },
  }),

  readParcel: route({
    method: "post",
    path: "/sessions/{name}/parcel",
    summary: "A session's work as one stream, for a checkout that has the commits known.",
    forSessions: false,
    remote: "member",
    input: identified.extend({ known: z.array(objectId).max(100_000) }),
    async handle({ known, ...session }, call) {
      const record = await sameSession(call, session);
      return (await call.hosts.of(record)).parcel(record.id, known);
    },
  }),

  markReceived: route({
    method: "post",
    path: "/sessions/{name}/received",
    summary: "Record which of a session's work its owner's checkout now has. Without applied: none of it.",
    forSessions: false,
    remote: "member",
    input: identified.extend({
      applied: z
        .array(z.object({ path: z.string(), state: stateSchema }))
        .max(MOST_REPOSITORIES)
        .optional(),
    }),
    async handle({ applied, ...session }, call) {
      const record = await sameSession(call, session);
      // That an admin has a copy does not make it safe to remove.
      if (record.owner === call.principal.owner) await (await call.hosts.of(record)).markReceived(record.id, applied);
      return {};
    },
  }),
};
