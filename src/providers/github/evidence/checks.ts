import type { z } from "zod";
import { reshaped, translate, unread, whole } from "../../../gate/gathering.ts";
import type { Check, Listing, Rule } from "../../../roles/evidence.ts";
import { type Ask, followPages } from "./answers.ts";
import {
  type CheckRun,
  COMMIT_QUERY,
  type Commit,
  CommitAnswer,
  type Context,
  type HeadCommit,
  type StatusContext,
  WORKFLOWS_QUERY,
  type Workflow,
  WorkflowsAnswer,
} from "./queries.ts";

type Run = z.output<typeof CheckRun>;
type Suite = Run["checkSuite"];
export type Contexts = Listing<z.output<typeof Context>>;

const UNFINISHED = ["REQUESTED", "QUEUED", "WAITING", "PENDING", "IN_PROGRESS"];

const CONCLUSIONS = {
  SUCCESS: "passed",
  NEUTRAL: "passed",
  SKIPPED: "skipped",
  FAILURE: "failed",
  CANCELLED: "failed",
  TIMED_OUT: "failed",
  ACTION_REQUIRED: "failed",
  STALE: "failed",
  STARTUP_FAILURE: "failed",
} as const;

const STATUSES = {
  SUCCESS: "passed",
  PENDING: "pending",
  EXPECTED: "pending",
  FAILURE: "failed",
  ERROR: "failed",
} as const;

/** Other workflows, such as scheduled ones, merely happen to run on the commit. */
const EVENTS_OF_A_CHANGE = /^(push$|pull_request)/;

/** GitHub shows the check runs of only this many of a commit's suites, and does not say that it left any out. */
const MOST_SUITES = 1000;

export async function workflowsOf(
  ask: Ask,
  { oid, checkSuites }: z.output<typeof HeadCommit>,
): Promise<Listing<z.output<typeof Workflow>>> {
  if (!checkSuites) return whole([]);
  if (checkSuites.totalCount > MOST_SUITES) return unread(`the commit has more than ${MOST_SUITES} check suites`);
  return followPages(checkSuites, null, async (after) => {
    return (await ask(WORKFLOWS_QUERY, { oid, after }, WorkflowsAnswer)).data.repository.object.checkSuites;
  });
}

export async function contextsOf(
  ask: Ask,
  { oid, statusCheckRollup }: z.output<typeof Commit>,
  error: string | null,
): Promise<Contexts> {
  if (!statusCheckRollup && !error) return whole([]);
  return followPages(statusCheckRollup?.contexts ?? null, error, async (after) => {
    const { data } = await ask(COMMIT_QUERY, { oid, after }, CommitAnswer);
    return data.repository.object.statusCheckRollup?.contexts;
  });
}

function stateOf({ status, conclusion }: { status: string; conclusion: string | null }): Check["state"] {
  if (status === "COMPLETED") return translate(CONCLUSIONS, conclusion);
  return UNFINISHED.includes(status) ? "pending" : "unrecognised";
}

function fromSuite(name: string, { app, workflowRun, createdAt }: Suite) {
  return {
    name,
    workflow: workflowRun?.workflow.name ?? null,
    app: app && String(app.databaseId),
    identity: JSON.stringify([app?.databaseId, workflowRun?.workflow.databaseId, name]),
    workflowStartedAt: createdAt,
  };
}

function fromRun(run: Run): Check {
  const url = run.detailsUrl ?? run.permalink;
  return {
    ...fromSuite(run.name, run.checkSuite),
    state: stateOf(run),
    url,
    changedAt: run.completedAt ?? run.startedAt,
  };
}

/** A status does not name its app. One from a bot is the rule's app's when GitHub counts it as required. */
function fromStatus(status: z.output<typeof StatusContext>, rules: Rule[]): Check {
  const { context: name, creator, isRequired } = status;
  const apps = new Set(rules.flatMap((rule) => (rule.type === "check" && rule.name === name && rule.app) || []));
  const [app = null] = isRequired && creator?.__typename === "Bot" && apps.size === 1 ? apps : [];
  return {
    name,
    workflow: null,
    app,
    identity: JSON.stringify(["status", name]),
    state: translate(STATUSES, status.state),
    url: status.targetUrl,
    changedAt: status.createdAt,
    workflowStartedAt: null,
  };
}

/** Runs of one workflow for one kind of event replace each other. Without sight of the workflow, nothing is replaced. */
function seriesOf({ workflowRun, databaseId }: Suite): string {
  return workflowRun ? `${workflowRun.workflow.databaseId} ${workflowRun.event}` : `suite ${databaseId}`;
}

function newest(suites: Suite[]): number | undefined {
  return suites.toSorted((a, b) => b.createdAt - a.createdAt || b.databaseId - a.databaseId)[0]?.databaseId;
}

/** A later run that skipped a job says nothing about it, so the earlier result stands. */
function latestRuns(runs: Run[]): Run[] {
  const byJob = Map.groupBy(runs, ({ checkSuite, name }) => `${seriesOf(checkSuite)} ${name}`);
  return [...byJob.values()].flatMap((attempts) => {
    const telling = attempts.filter(({ conclusion }) => conclusion !== "SKIPPED");
    const latest = newest((telling.length > 0 ? telling : attempts).map(({ checkSuite }) => checkSuite));
    return attempts.filter(({ checkSuite }) => checkSuite.databaseId === latest);
  });
}

/** A workflow that is queued, is between jobs or could not start has no job to show for it. */
function workflowsWithoutJobs(workflows: z.output<typeof Workflow>[], runs: Run[]): Check[] {
  const busy = new Set(runs.filter((run) => stateOf(run) === "pending").map(({ checkSuite }) => checkSuite.databaseId));
  return [...Map.groupBy(workflows, seriesOf).values()].flatMap((series) => {
    const latest = newest(series);
    const suite = series.find(({ databaseId }) => databaseId === latest);
    if (!suite?.workflowRun || !EVENTS_OF_A_CHANGE.test(suite.workflowRun.event)) return [];
    const state = stateOf(suite);
    const unseen = state === "pending" ? !busy.has(suite.databaseId) : !suite.checkRuns?.totalCount;
    if (!unseen || state === "passed" || state === "skipped") return [];
    const { workflow, url } = suite.workflowRun;
    return [{ ...fromSuite(workflow.name, suite), state, url, changedAt: suite.updatedAt }];
  });
}

export function checksFrom(
  contexts: Contexts,
  rules: Rule[],
  workflows: z.output<typeof Workflow>[] = [],
): Listing<Check> {
  return reshaped(contexts, (items) => {
    const runs = items.filter((item) => item.__typename === "CheckRun");
    const statuses = items.filter((item) => item.__typename === "StatusContext");
    return [
      ...latestRuns(runs).map(fromRun),
      ...statuses.map((status) => fromStatus(status, rules)),
      ...workflowsWithoutJobs(workflows, runs),
    ];
  });
}
