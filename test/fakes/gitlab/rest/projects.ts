import { ApiError, sameName } from "../../shared/basics.ts";
import { mergeBase, readFile, refsUnder, resolveCommit, tipOf, writeRef, ZERO_ID } from "../../shared/git.ts";
import { text } from "../../shared/reply.ts";
import { protectionOf, refUpdateRefusal, requireRole } from "../model/projects.ts";
import { found, unauthorized } from "../model/world.ts";
import { list, listed } from "./listing.ts";
import { commitShape, projectShape, userShape } from "./shapes.ts";

const memberShape = (call, user) => ({ ...userShape(call, user), access_level: call.project.members.get(user) });

const branchShape = (call, name) => ({
  name,
  commit: commitShape(call, found(tipOf(call.project, name), "Branch")),
  protected: Boolean(protectionOf(call.project, name)),
  default: name === call.project.defaultBranch,
});

export const PROJECT_ROUTES = {
  "GET /user"(call) {
    if (!call.user) throw unauthorized();
    return userShape(call, call.user);
  },
  "GET /users": (call) =>
    list(
      call,
      call.world.users.filter(({ login }) => sameName(login, call.params.username ?? login)),
      userShape,
    ),
  "GET /projects/{project}": (call) => projectShape(call, call.project),
  "GET /projects/{project}/members/all"(call) {
    const ids = listed(call.params.user_ids);
    const members = [...call.project.members.keys()].filter(({ id }) => ids.length === 0 || ids.includes(`${id}`));
    return list(call, members, memberShape);
  },
  "GET /projects/{project}/members/all/{id}": (call) =>
    memberShape(call, found([...call.project.members.keys()].find(({ id }) => `${id}` === call.params.id))),
  "DELETE /projects/{project}/labels/{id}"({ project, params }) {
    const label = found(
      project.labels.find(({ id }) => `${id}` === params.id),
      "Label",
    );
    project.labels.splice(project.labels.indexOf(label), 1);
    for (const topic of [...project.issues, ...project.mergeRequests])
      topic.labels = topic.labels.filter((name) => name !== label.name);
  },
  "GET /projects/{project}/labels": (call) =>
    list(call, call.project.labels, (_call, { id, name }) => ({ id, name, color: "#6699cc" })),
  "GET /projects/{project}/repository/branches": (call) =>
    list(
      call,
      refsUnder(call.project, "refs/heads/").map((ref) => ref.slice("refs/heads/".length)),
      branchShape,
    ),
  "GET /projects/{project}/repository/branches/{branch}": (call) => branchShape(call, call.params.branch),
  "DELETE /projects/{project}/repository/branches/{branch}"({ user, project, params }) {
    requireRole(user, project, "developer");
    found(tipOf(project, params.branch), "Branch");
    const refusal = refUpdateRefusal(user, project, `refs/heads/${params.branch}`, ZERO_ID);
    if (refusal) throw new ApiError(400, refusal);
    writeRef(project, `refs/heads/${params.branch}`, ZERO_ID);
  },
  "GET /projects/{project}/repository/merge_base": (call) =>
    commitShape(call, found(mergeBase(call.project, ...call.params.refs), "Merge Base")),
  "GET /projects/{project}/repository/commits/{sha}": (call) =>
    commitShape(call, found(resolveCommit(call.project, call.params.sha), "Commit")),
  "GET /projects/{project}/repository/files/{file}/raw": ({ project, params }) =>
    text(200, found(readFile(project, found(resolveCommit(project, params.ref), "Commit"), params.file), "File")),
};
