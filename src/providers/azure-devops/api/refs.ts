import { z } from "zod";
import { isNullId } from "../../../git/receive-pack.ts";
import type { RefUpdate } from "../../../policy/actions.ts";
import { readingEach } from "../../ci/api-reader.ts";
import { parseJson } from "../../forge-calls.ts";
import { ciPathsOf } from "../../manifests.ts";
import { ciPathMatcher, type Deed, partsOfPath } from "../../meaning.ts";
import { FILE_BODY_LIMIT } from "../../rest/json-body.ts";
import { writeRef } from "../../rest/refs.ts";
import { quoted, unclear } from "../../rest/refusals.ts";
import type { Deeds } from "../../rest/rules.ts";
import { manifest } from "../manifest.ts";
import { type PipelineFiles, pipelineFiles } from "../pipeline-files.ts";
import { listOf } from "../repository-host.ts";
import {
  always,
  bodyOf,
  type Call,
  Commit,
  choice,
  forwarding,
  ignoring,
  judged,
  lookUp,
  type Rule,
  recordOf,
  text,
} from "./call.ts";

const Update = ignoring(
  "repositoryId isLocked",
  z.strictObject({ name: z.string(), oldObjectId: Commit, newObjectId: Commit }),
);
const Results = listOf(z.object({ name: z.string(), success: z.boolean().nullish() }));

const Signature = z.strictObject({ name: text, email: text, date: text }).nullish();
const FileChange = z.strictObject({
  changeType: z.union([z.string(), z.int()]),
  item: z.strictObject({ path: z.string() }),
  sourceServerItem: text,
  newContent: z
    .strictObject({ content: z.string(), contentType: choice({ rawText: 0, base64Encoded: 1 }).nullish() })
    .nullish(),
});

/** A commit takes no `parents` here, which would bring in history that nobody has inspected. */
const Push = ignoring(
  "repository",
  z.strictObject({
    refUpdates: z.tuple([z.strictObject({ name: z.string(), oldObjectId: Commit })]),
    commits: z.array(
      z.strictObject({ comment: text, author: Signature, committer: Signature, changes: z.array(FileChange) }),
    ),
  }),
);

const Tag = z.strictObject({ name: z.string(), message: text, taggedObject: z.object({ objectId: Commit }) });

function write(call: Call, ref: string, update: Omit<RefUpdate, "ref">): Deed {
  const [, kind, name] = /^refs\/(heads|tags)\/(.*)$/s.exec(ref) ?? [];
  if (kind === "heads" || kind === "tags") return writeRef(call, kind, name, update);
  throw unclear(
    call.request,
    `${quoted(ref)} is not a branch or a tag`,
    "Write it in full, as in `refs/heads/fix-login`.",
  );
}

const moveRefs = judged(z.array(Update).min(1).max(100), (call, updates) =>
  updates.map(({ name, oldObjectId: oldTip, newObjectId: newTip }) =>
    write(call, name, { change: isNullId(newTip) ? "delete" : isNullId(oldTip) ? "create" : "update", oldTip, newTip }),
  ),
);

/** Each refusal comes inside a 200. */
function changedRefs(reply: Buffer): string[] {
  try {
    return Results.parse(parseJson(reply)).flatMap(({ name, success }) => (success ? [name] : []));
  } catch {
    return [];
  }
}

/** Reads files as `commit` and the default branch have them. */
function filesAt(call: Call, commit: string) {
  const version = `&versionDescriptor.versionType=commit&versionDescriptor.version=${commit}`;
  return readingEach(["", isNullId(commit) ? "" : version], async (path, at) => {
    const query = `path=${encodeURIComponent(`/${path}`)}&includeContent=true&$format=json${at}`;
    const route = `_apis/git/repositories/${(await recordOf(call)).id}/items?${query}`;
    return (await lookUp(call, route, z.object({ content: text })))?.content ?? undefined;
  });
}

/** `oldObjectId` is the parent. A branch that is not there yet starts from it, so that commit is inspected as its tip. */
async function commitFiles(
  call: Call,
  { refUpdates: [{ name, oldObjectId }], commits }: z.infer<typeof Push>,
  { ciPaths, findCiFiles }: PipelineFiles,
): Promise<Deeds> {
  const filter = new URLSearchParams({ filter: name.replace(/^refs\//, "") });
  const route = `_apis/git/repositories/${(await recordOf(call)).id}/refs?${filter}`;
  const [refs, templates] = await Promise.all([
    lookUp(call, route, listOf(z.object({ name: z.string() }))),
    findCiFiles(filesAt(call, oldObjectId)),
  ]);
  const isPipeline = ciPathMatcher([...ciPathsOf(manifest.id), ...ciPaths]);
  const isCiPath = (path: string) => isPipeline(path) || templates.has(partsOfPath(path).join("/"));
  const start = isNullId(oldObjectId) ? {} : { newTip: oldObjectId };
  const deed = write(
    call,
    name,
    refs?.every((ref) => ref.name !== name) ? { change: "create", ...start } : { change: "update" },
  );
  const paths = commits
    .flatMap(({ changes }) => changes)
    .flatMap(({ item, sourceServerItem }) => [item.path, sourceServerItem ?? []].flat());
  const touchesCi = paths.some((path) => isCiPath(path) || /^[/\\.\s]*$/.test(path));
  return touchesCi ? [deed, { name: "change-ci" }] : [deed];
}

async function pipelinesOf(call: Call): Promise<PipelineFiles> {
  return pipelineFiles(call.context.client, call.organisationUrl, await recordOf(call));
}

const tag = judged(Tag, (call, { name, taggedObject }) => [
  writeRef(call, "tags", name, { change: "create", newTip: taggedObject.objectId }),
]);

const push: Rule = async (call) => {
  const [body, pipelines] = await Promise.all([bodyOf(call, Push, { limit: FILE_BODY_LIMIT }), pipelinesOf(call)]);
  return { ...forwarding(call, await commitFiles(call, body, pipelines), body), ...pipelines };
};

export const REF_WRITES: Record<string, Rule> = {
  "POST refs": async (call) => ({ ...(await moveRefs(call)), ...(await pipelinesOf(call)), changedRefs }),
  // Locks or unlocks a branch.
  "PATCH refs/**": always("administer"),
  "POST pushes": push,
  "POST annotatedtags": async (call) => ({ ...(await tag(call)), ...(await pipelinesOf(call)) }),
};
