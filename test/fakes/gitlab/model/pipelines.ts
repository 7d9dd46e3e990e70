import { ApiError } from "../../shared/basics.ts";
import { mergeTree, resolveCommit, tipOf, writeCommit } from "../../shared/git.ts";
import { createRecord, timestamp } from "./world.ts";

export const UNFINISHED = ["created", "waiting_for_resource", "preparing", "pending", "running", "scheduled"];

/** A job is `{ name, status, allow_failure?, log? }`. A `status` on the pipeline overrides what its jobs add up to. */
export function addPipeline(world, project, ref, { jobs = [], sha = resolveCommit(project, ref), ...fields } = {}) {
  const pipeline = createRecord(world, { project, ref, sha, source: "push", jobs: [], ...fields });
  for (const job of jobs) addJob(world, pipeline, job);
  project.pipelines.push(pipeline);
  return pipeline;
}

/** It takes the place of an earlier job of the same name. */
export function addJob(world, pipeline, fields) {
  const before = statusOf(pipeline);
  for (const job of pipeline.jobs) job.retried ||= job.name === fields.name;
  const job = createRecord(world, {
    pipeline,
    stage: "test",
    status: "success",
    allow_failure: false,
    log: "",
    ...fields,
  });
  pipeline.jobs.push(job);
  pipeline.updatedAt = timestamp(world);
  if (statusOf(pipeline) !== before) pipeline.movedAt = pipeline.updatedAt;
  return job;
}

export const finishedAt = (pipeline) =>
  UNFINISHED.includes(statusOf(pipeline)) ? null : (pipeline.movedAt ?? pipeline.createdAt);

export const retryJob = (world, { pipeline, name, stage, allow_failure }) =>
  addJob(world, pipeline, { name, stage, allow_failure, status: "pending" });

export const latestJobs = (pipeline) => pipeline.jobs.filter(({ retried }) => !retried);

/** A status from outside joins the commit's newest pipeline on that ref, or starts one of its own. */
export function addStatus(world, project, ref, { sha = resolveCommit(project, ref), ...fields }) {
  const pipeline =
    project.pipelines.findLast((each) => each.sha === sha && each.ref === ref) ??
    addPipeline(world, project, ref, { sha, source: "external" });
  const earlier = latestJobs(pipeline).find(({ name }) => name === fields.name);
  if (fields.viaApi && earlier?.status === "pending" && fields.status === "pending")
    throw new ApiError(400, "Cannot transition status via :enqueue from :pending");
  return addJob(world, pipeline, { stage: "external", external: true, ...fields });
}

/** `on` is `head`, or `merge` or `train` for a pipeline on a commit that merges the head into the target. */
export function addMergeRequestPipeline(world, request, { on = "head", ...options } = {}) {
  const { project, iid, sha: head, author } = request;
  const parents = [tipOf(project, request.target), head];
  const sha =
    on === "head"
      ? head
      : writeCommit(world, project, {
          tree: mergeTree(project, ...parents),
          parents,
          message: `Merge into ${on}`,
          author,
        });
  const fields = { sha, sourceSha: head, source: "merge_request_event", request, ...options };
  return addPipeline(world, project, `refs/merge-requests/${iid}/${on}`, fields);
}

export function statusOf(pipeline) {
  if (pipeline.status) return pipeline.status;
  const jobs = latestJobs(pipeline);
  if (jobs.some(({ status }) => UNFINISHED.includes(status))) return "running";
  const binding = jobs.filter(({ allow_failure }) => !allow_failure).map(({ status }) => status);
  const worst = ["failed", "canceled", "manual"].find((status) => binding.includes(status));
  return worst ?? (jobs.every(({ status }) => status === "skipped") ? "skipped" : "success");
}

/** The oldest first. */
export function pipelinesOf(request) {
  const { project, sourceProject, source, versions } = request;
  const onBranch = sourceProject.pipelines.filter(
    ({ ref, sha }) => ref === source && versions.some(({ head }) => head === sha),
  );
  return [...onBranch, ...project.pipelines.filter((each) => each.request === request)].sort((a, b) => a.id - b.id);
}

/** The pipeline of the head as it is now. One made for the merge request comes before a branch's. */
export function currentPipeline(request) {
  const current = pipelinesOf(request).filter(({ sha, sourceSha = sha }) => sourceSha === request.sha);
  return current.findLast((pipeline) => pipeline.request) ?? current.at(-1);
}

/** What the API calls `head_pipeline`, which stays that of an older head until the new one has its own. */
export const shownPipeline = (request) => currentPipeline(request) ?? pipelinesOf(request).at(-1);
