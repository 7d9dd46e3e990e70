import { z } from "zod";
import type { PollWindow, Sighting } from "../../../roles/events.ts";
import type { Topic } from "../../../roles/forge.ts";
import { pushed, reviewed, Time } from "../../deliveries.ts";
import { listerOf } from "../../forge/events/lists.ts";
import { changeRoute, type ProjectApi } from "../forge/api.ts";
import { changeOf } from "../forge/changes.ts";
import { type Note, readDiscussions } from "../forge/discussions.ts";
import { issueOf, MergeRequest, personOf, TopicReply, Version } from "../forge/shapes.ts";
import { approval, changeTopic, hasEnded, noteSightings, Pipeline, pipelineSightings } from "./sightings.ts";

/** The project has been seen to exist, so these say that it has the feature switched off, or no commits. */
const ABSENT = [403, 404];

const Issue = TopicReply.extend({ created_at: Time, updated_at: Time });
const Branch = z.object({ name: z.string(), commit: z.object({ id: z.string() }) });

/** Hooks of older versions give whole seconds, and must compare with what a poll saw. */
const timesOf = (topic: { created_at: number; updated_at: number }) => ({
  createdAt: topic.created_at,
  updatedAt: Math.floor(topic.updated_at / 1000) * 1000,
});

export async function pollProject(api: ProjectApi, path: string, { since, first }: PollWindow): Promise<Sighting[]> {
  const list = listerOf(api, path, ABSENT);
  const lately = { updated_after: new Date(since).toISOString() };
  const sightings: Sighting[] = [];

  /** GitLab dates approvals and objections only by its own notes. */
  async function opinionIn(topic: Topic, { id, system, body, author, created_at }: Note): Promise<Sighting[]> {
    if (!system || !["approved this merge request", "requested changes"].includes(body)) return [];
    const versions = await list(`${changeRoute(topic)}/versions`, Version);
    const commit = versions.find((version) => version.created_at <= created_at)?.head_commit_sha ?? undefined;
    if (body !== "requested changes") return [approval(topic, author, commit)];
    return [reviewed(`${id}`, topic, { author: personOf(author), state: "changes-requested", text: "", commit })];
  }

  async function addNotes(topic: Topic): Promise<void> {
    const notes = (await readDiscussions(api, topic)).flatMap((discussion) => discussion.notes);
    for (const note of notes.filter(({ created_at }) => created_at >= since).sort((a, b) => a.id - b.id))
      sightings.push(...noteSightings(topic, api.pageOf(topic), note), ...(await opinionIn(topic, note)));
  }

  for (const query of [...(first ? [{ state: "opened" }] : []), lately]) {
    for (const request of await list("merge_requests", MergeRequest, { ...query, sort: "asc" })) {
      const { pendingMerge, mergeCommit, ...change } = await changeOf(api, path, request);
      sightings.push({ kind: "topic", topic: { change }, ...timesOf(request) });
      if (query === lately) await addNotes(changeTopic(path, request.iid));
    }
    for (const issue of await list("issues", Issue, { ...query, sort: "asc", confidential: "false" })) {
      sightings.push({ kind: "topic", topic: { issue: issueOf(path, issue) }, ...timesOf(issue) });
      if (query === lately) await addNotes({ kind: "issue", path, number: issue.iid });
    }
  }
  for (const { id } of (await list("pipelines", Pipeline, lately)).filter(hasEnded)) {
    const pipeline = await api.find(path, `pipelines/${id}`, Pipeline);
    if (pipeline) sightings.push(...pipelineSightings(api.site.webUrl, path, pipeline));
  }
  const branches = await list("repository/branches", Branch);
  return sightings.concat(
    branches.flatMap(({ name, commit }) => pushed(`refs/heads/${name}`, { repository: path, commit: commit.id })),
  );
}
