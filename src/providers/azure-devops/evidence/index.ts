import { hash } from "node:crypto";
import {
  captureSteadily,
  joined,
  listing,
  needsBaseChecks,
  reading,
  reshaped,
  unread,
  valueOr,
  whole,
} from "../../../gate/gathering.ts";
import type { Check, Evidence, Listing, Reading } from "../../../roles/evidence.ts";
import type { EvidenceSource, Numbered } from "../../../roles/forge.ts";
import type { AzureApi } from "../forge/api.ts";
import { branchOf, readFile, readRepository } from "../forge/contents.ts";
import { Comparison, comparisonUrl } from "../forge/patch.ts";
import { readConfigurations, readEvaluations } from "../forge/policies.ts";
import { changeOf, readIterations, readLabels } from "../forge/pull.ts";
import { readThreads } from "../forge/threads.ts";
import {
  buildChecks,
  checksOnHead,
  readBaseChecks,
  readCommitStatuses,
  readPullStatuses,
  statusChecks,
} from "./checks.ts";
import { feedbackOf } from "./feedback.ts";
import {
  lastPushIn,
  mergeStateOf,
  readClosed,
  readLag,
  readParents,
  readPull,
  readSettledPull,
  updatedAt,
} from "./pull.ts";
import { methodsOf, policiesOf, reviewDecisionOf, rulesOf, unmetIn } from "./rules.ts";

/** Whole only if all that it was worked out from could be read. */
function drawnFrom<T>(sources: (Listing<unknown> | Reading<unknown>)[], items: T[]): Listing<T> {
  const [unreadable = null] = sources.flatMap((source) => ("unreadable" in source && source.unreadable) || []);
  return { ...whole(items), unreadable };
}

/** Three round trips: the pull request, then all that hangs from it, and then the pull request again. */
async function capture(api: AzureApi, change: Numbered): Promise<Evidence> {
  const { path } = change;
  const [{ pull, at }, repository] = await Promise.all([
    readSettledPull(api, change),
    reading(readRepository(api, path)),
  ]);
  const [head, base] = [pull.lastMergeSourceCommit.commitId, branchOf(pull.targetRefName)];
  const defaultRef = valueOr(repository, undefined)?.defaultBranch ?? "";

  const [
    threads,
    iterations,
    labels,
    statuses,
    onCommit,
    configurations,
    evaluations,
    comparison,
    lags,
    policyFile,
    parents,
  ] = await Promise.all([
    listing(readThreads(api, change)),
    listing(readIterations(api, change)),
    // Labels that could not be read must not pass for labels that were taken off.
    readLabels(api, change),
    listing(readPullStatuses(api, change)),
    listing(readCommitStatuses(api, path, head)),
    listing(readConfigurations(api, path, pull)),
    listing(readEvaluations(api, change, pull.repository.project.id)),
    reading(api.read(comparisonUrl(api, path, base, head, 1), Comparison)),
    readLag(api, path, pull),
    reading(readFile(api, path, "purser.toml", base).then((text) => text ?? null)),
    listing(readParents(api, path, pull, defaultRef)),
  ]);
  // Without its evaluation a policy would look unmet, when all that is known is that it could not be read.
  const policies = evaluations.unreadable ? [] : policiesOf(configurations.items, evaluations.items);
  const lastPush = lastPushIn(iterations.items, head);
  const builds = buildChecks(api, path, policies, head);
  const reported = checksOnHead(api, path, statuses.items, iterations.items, head);
  const checks = joined(
    drawnFrom([configurations, evaluations, statuses, iterations], [...builds, ...reported]),
    reshaped(onCommit, (items) => statusChecks(api, path, items)),
  );

  const baseTip = valueOr(comparison, undefined)?.baseCommit;
  const [{ pull: after }, closes, baseChecks] = await Promise.all([
    readPull(api, change),
    readClosed(api, path, pull, threads.items),
    baseTip && needsBaseChecks(checks)
      ? readBaseChecks(api, path, pull, baseTip, builds)
      : unread<Check>("unreadable" in comparison ? comparison.unreadable : "they were not needed"),
  ]);
  const methods = methodsOf(configurations.items);
  return {
    change: changeOf(api, path, after, labels),
    merging: { methods, route: "direct", below: [], closes, defaultBranch: branchOf(defaultRef) },
    capturedAt: at,
    steady: after.lastMergeSourceCommit.commitId === head && after.targetRefName === pull.targetRefName,
    openedAt: pull.creationDate,
    updatedAt: updatedAt(pull, threads.items, iterations.items),
    lastPush,
    ...mergeStateOf(pull, valueOr(lags, false), unmetIn(policies)),
    behind: "value" in comparison ? { value: comparison.value.behindCount > 0 } : comparison,
    policyFile,
    rules: drawnFrom([configurations, evaluations, repository, lags], rulesOf(policies, reported)),
    checks,
    mergeChecks: whole([]),
    baseChecks,
    ...feedbackOf(api, change, { pull: after, threads, policies, lastPush }),
    reviewDecision: reviewDecisionOf(policies),
    parents,
  };
}

export function createEvidenceSource(api: AzureApi): EvidenceSource {
  return {
    evidence: (change) => captureSteadily(() => capture(api, change)),
    async pulse(change, head) {
      const { pull } = await readPull(api, change);
      const parts = await Promise.all([
        listing(readEvaluations(api, change, pull.repository.project.id)),
        listing(readPullStatuses(api, change)),
        listing(readCommitStatuses(api, change.path, head)),
        listing(readThreads(api, change)),
      ]);
      return hash("sha256", JSON.stringify([pull, parts]));
    },
  };
}
