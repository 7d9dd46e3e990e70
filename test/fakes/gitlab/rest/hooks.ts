import { randomUUID } from "node:crypto";
import { signedHeaders } from "../../../support/standard-webhooks.ts";
import { remove } from "../../shared/basics.ts";
import { refsUnder, ZERO_ID } from "../../shared/git.ts";
import { createOutbox, memoryOf } from "../../shared/outbox.ts";
import { DRAFT } from "../model/merge-requests.ts";
import { finishedAt, statusOf } from "../model/pipelines.ts";
import { requireRole } from "../model/projects.ts";
import { notesOf, topicUrl } from "../model/topics.ts";
import { createRecord, found } from "../model/world.ts";
import { list } from "./listing.ts";

const send = createOutbox();

/** By a payload's kind: the setting that asks for it, and its header. */
const KINDS = {
  push: ["push_events", "Push Hook"],
  merge_request: ["merge_requests_events", "Merge Request Hook"],
  issue: ["issues_events", "Issue Hook"],
  note: ["note_events", "Note Hook"],
  pipeline: ["pipeline_events", "Pipeline Hook"],
};

const ACTIONS = { opened: "reopen", closed: "close", merged: "merge" };

const userOf = ({ id, login }) => ({ id, username: login });
const labelsOf = (names) => names.map((title) => ({ title }));
const timeOf = (time) => time?.replace(/T(.{8}).*/, " $1 UTC") ?? null;
const timesOf = ({ createdAt, updatedAt }) => ({ created_at: timeOf(createdAt), updated_at: timeOf(updatedAt) });

function attributesOf(world, topic) {
  const { id, iid, title, description, state, author, sourceProject } = topic;
  return {
    ...{ id, iid, title, description, state, author_id: author.id, url: topicUrl(world, topic), ...timesOf(topic) },
    ...(sourceProject && {
      ...{ source_branch: topic.source, target_branch: topic.target, draft: DRAFT.test(title) },
      ...{ source: { path_with_namespace: sourceProject.path }, last_commit: { id: topic.sha } },
    }),
  };
}

function* newsOfTopic(world, was, topic) {
  const { state, sha, labels, target } = topic;
  const [kind, draft] = [topic.sourceProject ? "merge_request" : "issue", DRAFT.test(topic.title)];
  const attributes = attributesOf(world, topic);
  const did = (action, { user = topic.author, changes = {}, ...fields } = {}) => ({
    ...{ object_kind: kind, user: userOf(user), labels: labelsOf(labels), changes },
    object_attributes: { ...attributes, action, ...fields },
  });
  const before = was(topic, { state, sha, labels, draft, target });
  if (!before) yield did("open");
  if (before && before.sha !== sha) yield did("update", { oldrev: before.sha });
  if (before && before.target !== target)
    yield did("update", { changes: { target_branch: { previous: before.target, current: target } } });
  if (before && before.draft !== draft)
    yield did("update", { changes: { draft: { previous: !draft, current: draft } } });
  if (before && `${before.labels}` !== `${labels}`)
    yield did("update", { changes: { labels: { previous: labelsOf(before.labels), current: labelsOf(labels) } } });
  if (before && before.state !== state) yield did(ACTIONS[state]);
  for (const { user } of (topic.approvals ?? []).filter((each) => !was(each))) yield did("approved", { user });
  for (const note of notesOf(topic).filter((each) => !was(each) && !each.system && !each.internal)) {
    const { id, body, author, discussion } = note;
    const own = { id, note: body, system: false, action: "create", position: discussion.position, ...timesOf(note) };
    yield { object_kind: "note", user: userOf(author), object_attributes: own, [kind]: attributes };
  }
}

function* news(world, project, was) {
  const { id: user_id, login: user_username } = project.owner;
  for (const ref of refsUnder(project, "refs/heads/")) {
    const after = project.refs.get(ref);
    const before = was(ref, after) ?? ZERO_ID;
    if (before !== after) yield { object_kind: "push", ref, before, after, user_id, user_username };
  }
  for (const topic of [...project.mergeRequests, ...project.issues])
    if (!topic.confidential) yield* newsOfTopic(world, was, topic);
  for (const pipeline of project.pipelines) {
    const { id, sha, ref } = pipeline;
    const status = statusOf(pipeline);
    if (was(pipeline, status) !== status)
      yield {
        object_kind: "pipeline",
        object_attributes: { id, sha, ref, status, finished_at: timeOf(finishedAt(pipeline)) },
      };
  }
}

export function deliverToHooks(world, project) {
  for (const hook of project.hooks ?? []) {
    const { first, was } = memoryOf(hook);
    for (const payload of [...news(world, project, was)]) {
      const [setting, name] = KINDS[payload.object_kind];
      if (first || !hook[setting]) continue;
      const [id, body] = [randomUUID(), JSON.stringify({ ...payload, project: { path_with_namespace: project.path } })];
      const headers = { "x-gitlab-event": name, "idempotency-key": id, "x-gitlab-token": hook.token ?? "" };
      send(hook.url, { ...headers, ...(hook.signing_token && signedHeaders(hook.signing_token, id, body)) }, body);
    }
  }
}

function hooksOf({ user, project }) {
  requireRole(user, project, "maintainer");
  project.hooks ??= [];
  return project.hooks;
}

const hookShape = ({ project }, { id, url, signing_token }) => ({
  ...{ id, url },
  ...(!project.predatesSigning && { signing_token_present: Boolean(signing_token) }),
});

/** A project that `predatesSigning` is as on a version before 19. */
export const HOOK_ROUTES = {
  "GET /projects/{project}/hooks": (call) => list(call, hooksOf(call), hookShape),
  "POST /projects/{project}/hooks"(call) {
    const unknown = call.project.predatesSigning && { signing_token: undefined };
    hooksOf(call).push(createRecord(call.world, { ...call.params, ...unknown }));
    return hookShape(call, call.project.hooks.at(-1));
  },
  "DELETE /projects/{project}/hooks/{id}"(call) {
    remove(hooksOf(call), found(hooksOf(call).find(({ id }) => `${id}` === call.params.id)));
  },
};
