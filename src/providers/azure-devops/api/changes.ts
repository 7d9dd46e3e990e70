import { z } from "zod";
import type { ActionName } from "../../../policy/actions.ts";
import { closing, mergesIndirectly, withLabels } from "../../meaning.ts";
import { isSet } from "../../rest/conversation.ts";
import { unclear, unsupported } from "../../rest/refusals.ts";
import type { Deeds } from "../../rest/rules.ts";
import { Id } from "../repository-host.ts";
import {
  actionsOf,
  bodyOf,
  type Call,
  choice,
  count,
  flag,
  forwarding,
  grantedAs,
  ignoring,
  judged,
  NO_ID,
  Nothing,
  type Rule,
  resourceOf,
  text,
} from "./call.ts";
import { actOnChange, type Change, changeOf } from "./change.ts";
import { bypasses, CompletionOptions, takeOver } from "./completion.ts";
import { Reviewer } from "./reviewers.ts";
import { linksIn, linkTo } from "./work-item-homes.ts";

const Label = ignoring("id url active", z.strictObject({ name: z.string() }));

const shared = {
  title: text,
  description: text,
  isDraft: flag,
  completionOptions: CompletionOptions,
  mergeOptions: z
    .strictObject({ disableRenames: flag, detectRenameFalsePositives: flag, conflictAuthorshipCommits: flag })
    .nullish(),
  autoCompleteSetBy: z.object({ id: z.guid().toLowerCase() }).nullish(),
};

const Proposal = ignoring(
  "repository createdBy status",
  z.strictObject({
    ...shared,
    sourceRefName: z.string(),
    targetRefName: z.string(),
    supportsIterations: flag,
    reviewers: z.array(Reviewer).max(100).nullish(),
    labels: z.array(Label).max(100).nullish(),
    workItemRefs: z
      .array(z.object({ id: z.coerce.string().regex(/^[1-9]\d{0,9}$/) }))
      .max(100)
      .nullish(),
    forkSource: z.object({ name: text, repository: z.object({ id: Id }) }).nullish(),
  }),
);

const Update = ignoring(
  `_links artifactId closedBy closedDate codeReviewId commits completionQueueTime createdBy creationDate forkSource
   hasMultipleMergeBases labels lastMergeCommit lastMergeTargetCommit mergeFailureMessage mergeFailureType mergeId
   mergeStatus remoteUrl repository reviewers sourceRefName supportsIterations url workItemRefs`,
  z.strictObject({
    ...shared,
    pullRequestId: count,
    status: choice({ notSet: 0, active: 1, abandoned: 2, completed: 3 }).nullish(),
    targetRefName: text,
    lastMergeSourceCommit: z.object({ commitId: z.string() }).nullish(),
  }),
);

async function open(call: Call, proposal: z.infer<typeof Proposal>): Promise<Deeds> {
  if ((proposal.autoCompleteSetBy?.id ?? NO_ID) !== NO_ID)
    throw unsupported(
      call.request,
      "it would merge a change that has no verdict yet",
      "Open it first, then set auto-complete.",
    );
  const labels = proposal.labels?.map(({ name }) => name) ?? [];
  const names: ActionName[] = ["open-change"];
  if (proposal.reviewers?.some(({ vote }) => vote)) names.push("judge-change");
  if (bypasses(proposal.completionOptions)) names.push("bypass-merge");
  const deeds: Deeds = names.map((name) => withLabels({ name, onOwnChange: true }, labels));
  if (mergesIndirectly({ texts: [proposal.description], addedLabels: labels }))
    deeds.push({ name: "merge", subject: "a new change", onOwnChange: true });

  if (proposal.forkSource) {
    const fork = await grantedAs(call, proposal.forkSource.repository.id);
    const fix = "Push the branch to a granted repository, or grant the fork that holds it.";
    if (!fork) throw unsupported(call.request, "its head is not in a granted fork of this repository", fix);
    deeds.push({ name: "read", resource: resourceOf(fork.grant) });
  }
  const ids = proposal.workItemRefs?.map(({ id }) => id) ?? [];
  const links = await Promise.all([linkTo(call, ids), linksIn(call, proposal.description, `#${ids.join(" #")}`)]);
  return [...deeds, ...links.flat()];
}

/** Clients send back fields that they did not change, so each is compared with what is there. */
function editsIn(
  body: z.infer<typeof Update>,
  { pull, login, armed }: Change,
): { names: ActionName[]; merges: boolean } {
  const rewrites = isSet(body.description) && body.description !== (pull.description ?? "");
  const retargets = isSet(body.targetRefName) && body.targetRefName !== pull.targetRefName;
  const drafts = isSet(body.isDraft) && body.isDraft !== !!pull.isDraft;
  const closes = (body.status === "active" || body.status === "abandoned") && body.status !== pull.status;
  const names: ActionName[] = [];
  if (rewrites || (isSet(body.title) && body.title !== pull.title)) names.push("edit-change");
  if (retargets) names.push("retarget");
  if (drafts) names.push("set-draft");
  if (closes) names.push(closing(pull.createdBy.uniqueName ?? undefined, login));
  const undrafts = (drafts && !body.isDraft) || (closes && body.status === "active");
  return { names, merges: mergesIndirectly({ texts: rewrites ? [body.description] : [], retargets, undrafts, armed }) };
}

/** One route edits, retargets, abandons, sets auto-complete and completes. Only its body tells which. */
const update: Rule = async (call) => {
  const [body, change] = await Promise.all([bodyOf(call, Update), changeOf(call)]);
  if (body.pullRequestId && `${body.pullRequestId}` !== call.params.number)
    throw unclear(call.request, "its body names another pull request", "Leave out pullRequestId.");
  const options = body.completionOptions;
  if (bypasses(options)) return { actions: actionsOf(call, change.deeds(["merge", "bypass-merge"])) };

  const { names, merges } = editsIn(body, change);
  const setBy = body.autoCompleteSetBy?.id === NO_ID ? undefined : body.autoCompleteSetBy?.id;
  if (body.status === "completed" || (setBy && setBy !== change.pull.autoCompleteSetBy?.id)) {
    if (names.length > 0)
      throw unclear(call.request, "it both edits the pull request and merges it", "Send the edit first.");
    const head = body.lastMergeSourceCommit?.commitId;
    return takeOver(call, change, { head, options, setBy: body.status === "completed" ? undefined : setBy });
  }
  // Sent on, it would set auto-complete again if someone had just cancelled it.
  if (setBy) body.autoCompleteSetBy = undefined;
  const stillArmed = change.armed && !body.autoCompleteSetBy;
  const altersMerge = isSet(options, body.mergeOptions);
  if ((names.length === 0 || altersMerge || body.autoCompleteSetBy) && !names.includes("edit-change"))
    names.unshift("edit-change");
  const links = await linksIn(call, body.description, change.pull.description ?? "");
  // A linked work item may be all that auto-complete still waits for.
  const deeds = change.deeds(names, merges || (stillArmed && (altersMerge || links.length > 0)));
  return forwarding(call, [...deeds, ...links], body);
};

export const CHANGE_WRITES: Record<string, Rule> = {
  "POST pullrequests": judged(Proposal, open, { query: ["supportsIterations"] }),
  "PATCH pullrequests/#number": update,
  "POST pullrequests/#number/labels": judged(Label, async (call, { name }) =>
    (await changeOf(call))
      .deeds(["label"], mergesIndirectly({ addedLabels: [name] }))
      .map((deed) => withLabels(deed, [name])),
  ),
  "DELETE pullrequests/#number/labels/*label": judged(Nothing, (call) => actOnChange(call, "label")),
};
