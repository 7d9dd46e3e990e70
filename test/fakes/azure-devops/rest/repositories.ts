import {
  changedFiles,
  commitsBetween,
  mergeBase,
  objectType,
  readBlob,
  readFile,
  resolveObject,
  tipOf,
  writeRef,
  ZERO_ID,
} from "../../shared/git.ts";
import { Reply } from "../../shared/reply.ts";
import { hasRole } from "../model/accounts.ts";
import { isProtected } from "../model/policies.ts";
import { repositoriesIn } from "../model/repositories.ts";
import { found } from "../model/world.ts";
import { bySkipping, byToken, repositoryRef, repositoryShape, requireContributor, statusShape } from "./shapes.ts";

const AT = "git/repositories/{repository}";

const CHANGE_TYPES = { added: "add", removed: "delete", modified: "edit", renamed: "rename" };

function commitAt(repository, version = repository.defaultBranch, type = "branch") {
  const sha = /^(branch|0)$/i.test(type)
    ? tipOf(repository, version)
    : resolveObject(repository, `${version}^{commit}`);
  const message = `TF401175: The version descriptor <${type}: ${version}> could not be resolved to a version in the repository ${repository.name}`;
  return found(sha, "GitUnresolvableToCommitException", message);
}

/** What `head` changed since `common`, file by file. */
export function changesBetween(repository, common, head) {
  return changedFiles(repository, common, head).map(({ filename, previous_filename, status, sha }) => {
    const before =
      status === "added" ? undefined : resolveObject(repository, `${common}:${previous_filename ?? filename}`);
    const ids = { objectId: status === "removed" ? undefined : sha, originalObjectId: before };
    return {
      item: { ...ids, gitObjectType: "blob", path: `/${filename}` },
      changeType: previous_filename && before !== sha ? "edit, rename" : CHANGE_TYPES[status],
      sourceServerItem: previous_filename && `/${previous_filename}`,
    };
  });
}

/** A comparison also lists the folders that changed, and a renamed file under its old name. */
function withAsides(changes) {
  const folders = new Set(changes.map(({ item }) => item.path.replace(/\/[^/]*$/, "")).filter(Boolean));
  const renamed = changes.filter(({ sourceServerItem }) => sourceServerItem);
  return [
    ...[...folders].map((path) => ({ item: { path, gitObjectType: "tree", isFolder: true }, changeType: "edit" })),
    ...changes,
    ...renamed.map(({ item, sourceServerItem }) => ({
      item: { originalObjectId: item.originalObjectId, gitObjectType: "blob", path: sourceServerItem },
      changeType: "delete, sourceRename",
    })),
  ];
}

function updateRef({ repository, account }, { name, oldObjectId, newObjectId }) {
  const stale = (repository.refs.get(name) ?? ZERO_ID) !== oldObjectId;
  const refused = isProtected(repository, name) && repository.refs.has(name);
  const updateStatus = stale ? "staleOldObjectId" : refused ? "rejectedByPolicy" : "succeeded";
  if (updateStatus === "succeeded") {
    writeRef(repository, name, newObjectId);
    repository.pushers.set(name, account);
  }
  return { name, oldObjectId, newObjectId, updateStatus, success: updateStatus === "succeeded" };
}

const bytesReply = (bytes) => new Reply(200, bytes, { "content-type": "application/octet-stream" });

export const REPOSITORY_ROUTES = {
  "GET git/repositories": ({ world, organization, project, account }) =>
    (project ? project.repositories : repositoriesIn(organization))
      .filter((repository) => hasRole(account, repository, "reader"))
      .map((repository) => repositoryShape(world, repository)),
  [`GET ${AT}`]: ({ world, repository, query }) => ({
    ...repositoryShape(world, repository),
    parentRepository: query.includeparent && repository.parent && repositoryRef(world, repository.parent),
  }),
  /** The filter is a prefix. */
  [`GET ${AT}/refs`]({ repository, query }) {
    const refs = [...repository.refs].filter(([name]) => name.startsWith(`refs/${query.filter ?? ""}`));
    return byToken(
      refs.map(([name, objectId]) => ({ name, objectId })),
      query,
      1000,
    );
  },
  /** An update that is refused is still answered with 200. */
  [`POST ${AT}/refs`](call) {
    requireContributor(call);
    return call.body.map((update) => updateRef(call, update));
  },
  [`GET ${AT}/items`]({ repository, query, headers }) {
    const commitId = commitAt(repository, query["versiondescriptor.version"], query["versiondescriptor.versiontype"]);
    const path = (query.path ?? "").replace(/^\//, "");
    const message = `TF401174: The item '/${path}' could not be found in the repository '${repository.name}'.`;
    const content = found(readFile(repository, commitId, path), "GitItemNotFoundException", message);
    if (!(query.$format ?? headers.accept)?.includes("json")) return bytesReply(content);
    return {
      ...{
        objectId: resolveObject(repository, `${commitId}:${path}`),
        gitObjectType: "blob",
        commitId,
        path: `/${path}`,
      },
      content: query.includecontent === "true" ? content.toString() : undefined,
    };
  },
  [`GET ${AT}/blobs/{sha}`]({ repository, params: { sha }, headers }) {
    found(
      objectType(repository, sha) === "blob",
      "GitObjectDoesNotExistException",
      `TF401035: The object ${sha} does not exist.`,
    );
    const content = readBlob(repository, sha);
    return headers.accept?.includes("json") ? { objectId: sha, size: content.length } : bytesReply(content);
  },
  [`GET ${AT}/diffs/commits`]({ repository, query }) {
    const baseCommit = commitAt(repository, query.baseversion, query.baseversiontype);
    const targetCommit = commitAt(repository, query.targetversion, query.targetversiontype);
    const commonCommit = mergeBase(repository, baseCommit, targetCommit);
    const all = withAsides(changesBetween(repository, commonCommit, targetCommit));
    const changes = bySkipping(all, query.$skip, query.$top);
    return {
      ...{ baseCommit, targetCommit, commonCommit, changes },
      allChangesIncluded: changes.length === all.length || undefined,
      aheadCount: commitsBetween(repository, baseCommit, targetCommit).length,
      behindCount: commitsBetween(repository, targetCommit, baseCommit).length,
    };
  },
  [`GET ${AT}/commits/{sha}/statuses`]({ repository, params, query }) {
    const all = repository.statuses.filter(({ sha }) => sha === params.sha);
    const latest = [...new Map(all.map((status) => [JSON.stringify(status.context), status])).values()];
    const newestFirst = (query.latestonly === "true" ? latest : all).toSorted((a, b) => b.id - a.id);
    return bySkipping(newestFirst, query.skip, query.top ?? 1000).map(statusShape);
  },
};
