import { resolveCommit } from "../../shared/git.ts";
import { text } from "../../shared/reply.ts";
import { addStatus, finishedAt, latestJobs, pipelinesOf, retryJob } from "../model/pipelines.ts";
import { requireRole } from "../model/projects.ts";
import { forbidden, found } from "../model/world.ts";
import { list, sorted } from "./listing.ts";
import { jobShape, pipelineShape, statusShape } from "./shapes.ts";

function pipelinesIn({ project }) {
  if (project.settings.builds_access_level === "disabled") throw forbidden();
  return project.pipelines;
}

const pipelineIn = (call) => found(pipelinesIn(call).find(({ id }) => `${id}` === call.params.id));

/** The routes of jobs know nothing of statuses from outside. */
const builds = (jobs) => jobs.filter(({ external }) => !external);
const jobIn = (call) =>
  found(builds(pipelinesIn(call).flatMap(({ jobs }) => jobs)).find(({ id }) => `${id}` === call.params.id));

export const PIPELINE_ROUTES = {
  "GET /projects/{project}/pipelines"(call) {
    const matching = pipelinesIn(call).filter(
      ({ ref, sha }) => ref === (call.params.ref ?? ref) && sha === (call.params.sha ?? sha),
    );
    return list(call, sorted(call, matching), pipelineShape);
  },
  "GET /projects/{project}/pipelines/latest": (call) =>
    pipelineShape(
      call,
      found(pipelinesIn(call).findLast(({ ref }) => ref === (call.params.ref ?? call.project.defaultBranch))),
    ),
  "GET /projects/{project}/pipelines/{id}": (call) => ({
    ...pipelineShape(call, pipelineIn(call)),
    finished_at: finishedAt(pipelineIn(call)),
  }),
  "GET /projects/{project}/pipelines/{id}/jobs": (call) =>
    list(call, builds(latestJobs(pipelineIn(call))).toReversed(), jobShape),
  "GET /projects/{project}/merge_requests/{iid}/pipelines": (call) =>
    list(call, pipelinesOf(call.topic).toReversed(), pipelineShape),
  "GET /projects/{project}/jobs/{id}": (call) => jobShape(call, jobIn(call)),
  "GET /projects/{project}/jobs/{id}/trace": (call) => text(200, jobIn(call).log),
  "POST /projects/{project}/jobs/{id}/retry"(call) {
    requireRole(call.user, call.project, "developer");
    return jobShape(call, retryJob(call.world, jobIn(call)));
  },
  "GET /projects/{project}/repository/commits/{sha}/statuses"(call) {
    const pipelines = pipelinesIn(call).filter(({ sha }) => sha === call.params.sha);
    found(resolveCommit(call.project, call.params.sha), "Commit");
    return list(call, pipelines.flatMap(latestJobs), statusShape);
  },
  "POST /projects/{project}/statuses/{sha}"(call) {
    const { world, user, project, params } = call;
    requireRole(user, project, "developer");
    const { sha, state, target_url, context = "default", name = context } = params;
    const ref = params.ref ?? [...project.refs].find(([, tip]) => tip === sha)?.[0].replace("refs/heads/", "");
    return statusShape(
      call,
      addStatus(world, project, found(ref, "References for commit"), {
        sha,
        name,
        status: state,
        target_url,
        viaApi: true,
      }),
    );
  },
};
