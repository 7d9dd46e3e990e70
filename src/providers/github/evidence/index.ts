import { z } from "zod";
import {
  awaitMergeability,
  captureSteadily,
  changeNotFound,
  joined,
  needsBaseChecks,
  reading,
  reshaped,
  Timestamp,
  unread,
  valueOr,
  whole,
} from "../../../gate/gathering.ts";
import type { Evidence } from "../../../roles/evidence.ts";
import { type EvidenceSource, ForgeFailure, type Numbered } from "../../../roles/forge.ts";
import type { ForgeClient } from "../../../roles/provider.ts";
import type { RepositoryApi } from "../../forge/api.ts";
import { changeReads } from "../forge/changes.ts";
import { graphqlAt, UNKNOWN_FIELD } from "../forge/graphql.ts";
import { repositoryApi } from "../forge/index.ts";
import type { Site } from "../site.ts";
import { type Answer, type Ask, askAbout } from "./answers.ts";
import { behindOf, belowInStack, mergeStateOf, mergingOf, parentsOf, policyFileOf } from "./base.ts";
import { type Contexts, checksFrom, contextsOf, workflowsOf } from "./checks.ts";
import { readFeedback } from "./feedback.ts";
import { pulseOf } from "./pulse.ts";
import { COMMIT_QUERY, CommitAnswer, NEWER_FIELDS, type Pull, Snapshot, snapshotQuery } from "./queries.ts";
import { readBaseRules } from "./rules.ts";

type ErrorIn = Answer<unknown>["errorIn"];

const Activity = z.array(
  z.object({ after: z.string(), timestamp: Timestamp, actor: z.object({ login: z.string() }).nullish() }),
);

/** GitHub lists a change's commits by date and only up to a limit, so the last is not always the head. */
async function readHead(ask: Ask, pull: Pull, errorIn: ErrorIn) {
  const listed = pull.commits[0]?.commit;
  const found =
    listed?.oid === pull.headRefOid
      ? { value: { commit: listed, error: errorIn("commits") } }
      : await reading(
          ask(COMMIT_QUERY, { oid: pull.headRefOid }, CommitAnswer).then((answer) => ({
            commit: answer.data.repository.object,
            error: answer.errorIn("object"),
          })),
        );
  if ("unreadable" in found) return { contexts: unread(found.unreadable) satisfies Contexts, workflows: [] };
  const { commit, error } = found.value;
  const [contexts, workflows] = await Promise.all([contextsOf(ask, commit, error), workflowsOf(ask, commit)]);
  // A workflow that is missing may be one that has no job to show yet.
  const gaps: Contexts = reshaped(workflows, () => []);
  return { contexts: joined(contexts, gaps), workflows: workflows.items };
}

async function readChecks(ask: Ask, pull: Pull, errorIn: ErrorIn) {
  const { potentialMergeCommit: trial, baseRef } = pull;
  const trialError = errorIn("potentialMergeCommit");
  const noTrial: Contexts = trialError ? unread(trialError) : whole([]);
  const [head, onMerge] = await Promise.all([
    readHead(ask, pull, errorIn),
    trial ? contextsOf(ask, trial, trialError) : noTrial,
  ]);
  const needed = needsBaseChecks(checksFrom(joined(head.contexts, onMerge), [], head.workflows));
  const unwanted: Contexts = unread(needed ? "GitHub did not show the base branch" : "they were not needed");
  const onBase =
    needed && baseRef?.target
      ? await contextsOf(ask, baseRef.target, errorIn("target", "statusCheckRollup"))
      : unwanted;
  return { ...head, onMerge, onBase };
}

/** The repository's activity is the only record of when a push arrived. */
async function readLastPush(
  api: RepositoryApi,
  { headRepository, headRefName, headRefOid }: Pull,
): Promise<Evidence["lastPush"]> {
  if (!headRepository) return null;
  const route = `activity?per_page=1&ref=${encodeURIComponent(`refs/heads/${headRefName}`)}`;
  const [latest] = valueOr(await reading(api.find(headRepository.nameWithOwner, route, Activity)), []) ?? [];
  return latest?.after === headRefOid ? { at: latest.timestamp, by: latest.actor?.login ?? null } : null;
}

/** One query, then four requests side by side: the rulesets, the branch, the last push, and the change once more. */
export function createEvidenceSource(client: ForgeClient, site: Site): EvidenceSource {
  const api = repositoryApi(client, site);
  const changes = changeReads(graphqlAt(api, site.graphqlUrl), site.host);
  const lacking = new Set<string>();

  /** An Enterprise Server that does not know of a feature does not enforce it. */
  async function askWithinSchema(ask: Ask, number: number): Promise<Answer<z.output<typeof Snapshot>>> {
    const query = snapshotQuery(lacking);
    try {
      return await ask(query, { pullRef: `refs/pull/${number}/head` }, Snapshot);
    } catch (error) {
      if (!(error instanceof ForgeFailure) || error.problem.code !== UNKNOWN_FIELD) throw error;
      for (const field of Object.keys(NEWER_FIELDS)) if (error.message.includes(`'${field}'`)) lacking.add(field);
      if (snapshotQuery(lacking) === query) throw error;
      return askWithinSchema(ask, number);
    }
  }

  /** A native stack lands on its bottom's base, so that branch's rules and policy govern it, never a layer's own. */
  async function governing(path: string, pull: Pull, errorIn: ErrorIn, [bottom]: number[]) {
    const trunk = pull.stack?.baseRefName ?? pull.baseRefName;
    if (trunk === pull.baseRefName) return { pull, errorIn };
    const ask = bottom && askAbout(api, site.graphqlUrl, { path, number: bottom });
    const answer = ask ? valueOr(await reading(askWithinSchema(ask, bottom)), undefined) : undefined;
    const lowest = answer?.data.repository?.pullRequest;
    if (answer && lowest?.baseRefName === trunk) return { pull: lowest, errorIn: answer.errorIn };
    return { pull: { ...pull, baseRefName: trunk, baseRef: null }, errorIn: () => "the stack's base was not shown" };
  }

  async function capture(numbered: Numbered): Promise<Evidence> {
    const ask = askAbout(api, site.graphqlUrl, numbered);
    const { data, at, errorIn } = await awaitMergeability(
      () => askWithinSchema(ask, numbered.number),
      ({ data: { repository } }) =>
        repository?.pullRequest?.state !== "OPEN" || mergeStateOf(repository.pullRequest) !== "uncomputed",
    );
    const { repository } = data;
    const pull = repository?.pullRequest;
    if (!repository || !pull) throw changeNotFound(numbered, errorIn("repository"));

    const below = belowInStack(pull, numbered.number, errorIn);
    const target = await governing(numbered.path, pull, errorIn, below ?? []);
    const [change, base, lastPush, checks, feedback] = await Promise.all([
      changes.change(numbered),
      readBaseRules(api, site, repository.nameWithOwner, target.pull),
      readLastPush(api, pull),
      readChecks(ask, pull, errorIn),
      readFeedback({ api, ask, change: numbered }, pull, errorIn),
    ]);
    if (!change) throw changeNotFound(numbered);
    return {
      change,
      merging: mergingOf(numbered, repository, pull, base, below ?? []),
      capturedAt: at,
      steady: change.head.commit === pull.headRefOid && change.base.branch === pull.baseRefName,
      openedAt: pull.createdAt,
      updatedAt: pull.updatedAt,
      lastPush,
      mergeState: mergeStateOf(pull),
      behind: behindOf(pull, errorIn),
      policyFile: policyFileOf(target.pull, target.errorIn),
      rules: base.rules,
      checks: checksFrom(checks.contexts, base.rules.items, checks.workflows),
      mergeChecks: checksFrom(checks.onMerge, base.rules.items),
      baseChecks: checksFrom(checks.onBase, []),
      ...feedback,
      parents: below ? parentsOf(repository, pull) : unread("GitHub did not show the whole stack"),
    };
  }

  return { evidence: (change) => captureSteadily(() => capture(change)), pulse: pulseOf(api, site.host) };
}
