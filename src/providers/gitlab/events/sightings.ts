import { z } from "zod";
import type { Sighting } from "../../../roles/events.ts";
import type { Topic } from "../../../roles/forge.ts";
import { checked, commented, reviewed, Time } from "../../deliveries.ts";
import { PIPELINE } from "../evidence/pipelines.ts";
import { commentOf, type Note } from "../forge/discussions.ts";
import { personOf, type User } from "../forge/shapes.ts";

// What GitLab shows alike to a hook and to a poll.

const ENDINGS = ["success", "failed", "canceled"];

/** A list of pipelines leaves out `finished_at`. */
export const Pipeline = z.object({ id: z.number(), sha: z.string(), status: z.string(), finished_at: Time.nullish() });

export const hasEnded = ({ status }: z.output<typeof Pipeline>) => ENDINGS.includes(status);

export const changeTopic = (path: string, number: number): Topic => ({ kind: "change", path, number, sign: "!" });

/** An internal note is for few eyes, and an event is shown to whoever can read the project. */
export function noteSightings(topic: Topic, page: string, note: Note): Sighting[] {
  if (note.system || note.internal) return [];
  const comment = commentOf(page, note);
  if (!note.reviewed) return [commented(comment.id, topic, comment, note.position?.new_path ?? undefined)];
  const { author, text } = comment;
  return [reviewed(comment.id, topic, { author, text, state: "commented", commit: note.reviewed })];
}

/** An approval's delivery has no id of its own. */
export function approval(topic: Topic, user: User | null | undefined, commit: string | undefined): Sighting {
  return reviewed(`${user?.id} approved ${commit}`, topic, {
    author: personOf(user),
    state: "approved",
    text: "",
    commit,
  });
}

/** A status from outside has no hook of its own. It ends a pipeline, as a job does. */
export function pipelineSightings(webUrl: string, repository: string, pipeline: z.output<typeof Pipeline>): Sighting[] {
  const { id, sha: commit, status, finished_at } = pipeline;
  const check = { name: PIPELINE, passed: status === "success", url: `${webUrl}/${repository}/-/pipelines/${id}` };
  // A retry keeps the pipeline's id. A hook gives the time in whole seconds.
  const run = `${id} ${Math.floor((finished_at ?? 0) / 1000)}`;
  return hasEnded(pipeline) ? [checked(run, { repository, commit, check })] : [];
}
