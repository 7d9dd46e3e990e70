// Mutations of issues and pull requests themselves.
import type { Action, ActionName } from "../../../../policy/actions.ts";
import { closing, inRepository, mergesIndirectly } from "../../../meaning.ts";
import { isAgent } from "../../assignees.ts";
import { REPOSITORY_FIELDS, readRepository } from "../identity.ts";
import { at, listAt, textAt } from "../json.ts";
import { GRANT_ADVICE, mutationRefused } from "../problems.ts";
import { act, authorOf, type Call, isArmed, isSet, type Mapping, mapping, nodeAt, placed, simply } from "./call.ts";
import { readHead } from "./refs.ts";

const EDITED_FIELDS = ["title", "body", "milestoneId", "maintainerCanModify", "issueTypeId", "issueType"];

function labelNames(call: Call): string[] {
  const ids = [...listAt(call.input, "labelIds"), ...listAt(call.input, "labels").map((each) => at(each, "labelId"))];
  return ids.flatMap((id) => textAt(placed(call, id).facts, "name") ?? []);
}

function startingAgent(call: Call): ActionName[] {
  const { input } = call;
  const actors = listAt(input, "assignees").map((each) => at(each, "actorId"));
  const ids = [...listAt(input, "assigneeIds"), ...listAt(input, "actorIds"), ...actors];
  const startsAgent =
    ids.some((id) => call.nodes.get(String(id))?.type === "Bot") || listAt(input, "actorLogins").some(isAgent);
  return startsAgent ? ["run-workflow"] : [];
}

async function edit(call: Call, idInput: string): Promise<Action[]> {
  const { input } = call;
  const topic = nodeAt(call, idInput);
  const sets = (...keys: string[]) => keys.some((key) => input[key] !== undefined);
  const retargets = isSet(input.baseRefName) && input.baseRefName !== topic.facts.baseRefName;

  const names: ActionName[] = [];
  if (sets("labelIds", "labels")) names.push("label");
  if (sets("assigneeIds", "assignees")) names.push("assign", ...startingAgent(call));
  if (retargets) names.push("retarget");
  if (isSet(input.state) || isSet(input.stateInput)) names.push(closing(authorOf(topic.facts), call.context.login));
  if (sets(...EDITED_FIELDS) || names.length === 0)
    names.unshift(topic.type === "Issue" ? "edit-issue" : "edit-change");

  const present = listAt(topic.facts, "labels", "nodes").map((label) => at(label, "name"));
  return act(call, topic, names, {
    texts: input.body === topic.facts.body ? [] : [textAt(input, "body")],
    addedLabels: labelNames(call).filter((label) => !present.includes(label)),
    retargets,
    armed: retargets && (await isArmed(call, topic)),
  });
}

function closes(inputs: string): Mapping {
  return mapping(inputs, (call) => {
    const topic = nodeAt(call, inputs.split(" ")[0] ?? "");
    return act(call, topic, [closing(authorOf(topic.facts), call.context.login)]);
  });
}

/** A link shows on both of its ends, so both are edited. */
function links(...ends: string[]): Mapping {
  return mapping(ends.join(" "), (call) => editBoth(call, ends));
}

function editBoth(call: Call, ends: string[]): Action[] {
  const topics = ends.flatMap((end) => [call.input[end]].flat().map((id) => placed(call, id)));
  return topics.flatMap((topic) => act(call, topic, [topic.type === "Issue" ? "edit-issue" : "edit-change"]));
}

async function addSubIssue(call: Call): Promise<Action[]> {
  const actions = editBoth(call, ["issueId", "subIssueId"]);
  if (!call.input.replaceParent) return actions;
  const { parent } = await call.lookup.more(nodeAt(call, "subIssueId"), `parent{repository{${REPOSITORY_FIELDS}}}`);
  if (parent === null) return actions;
  const path = await call.lookup.pathOf(readRepository(at(parent, "repository")));
  if (!path) throw mutationRefused(call.name, "it would change a parent issue outside the grant", GRANT_ADVICE);
  return [...actions, inRepository(path, { name: "edit-issue" })];
}

export const TOPIC_MUTATIONS: Record<string, Mapping> = {
  createIssue: mapping(
    "repositoryId title body assigneeIds milestoneId labelIds issueTemplate issueTypeId parentIssueId",
    (call) => [
      ...act(call, nodeAt(call, "repositoryId"), ["open-issue", ...startingAgent(call)]),
      ...(isSet(call.input.parentIssueId) ? editBoth(call, ["parentIssueId"]) : []),
    ],
  ),
  updateIssue: mapping(
    "id title body assigneeIds assignees milestoneId labelIds labels state stateInput issueTypeId issueType",
    (call) => edit(call, "id"),
  ),
  closeIssue: closes("issueId stateReason duplicateIssueId"),
  reopenIssue: closes("issueId"),
  updateIssueIssueType: simply("edit-issue", "issueId issueTypeId"),
  pinIssue: simply("edit-issue", "issueId"),
  unpinIssue: simply("edit-issue", "issueId"),
  pinIssueComment: simply("edit-issue", "issueCommentId"),
  unpinIssueComment: simply("edit-issue", "issueCommentId"),
  addSubIssue: mapping("issueId subIssueId replaceParent", addSubIssue),
  removeSubIssue: links("issueId", "subIssueId"),
  reprioritizeSubIssue: simply("edit-issue", "issueId subIssueId afterId beforeId"),
  addBlockedBy: links("issueId", "blockingIssueId"),
  removeBlockedBy: links("issueId", "blockingIssueId"),
  addRelatesTo: links("issueId", "relatedIssueId"),
  removeRelatesTo: links("issueId", "relatedIssueId"),
  addCloseIssueReferences: links("issueId", "pullRequestIds"),
  removeCloseIssueReferences: links("issueId", "pullRequestIds"),
  unmarkIssueAsDuplicate: links("duplicateId", "canonicalId"),

  createPullRequest: mapping(
    "repositoryId baseRefName headRefName headRepositoryId title body maintainerCanModify draft",
    async (call) => {
      const base = nodeAt(call, "repositoryId");
      const merges = mergesIndirectly({ texts: [textAt(call.input, "body")] });
      const opening = [inRepository(base.path, { name: "open-change", onOwnChange: true })];
      if (merges) opening.push(inRepository(base.path, { name: "merge", subject: "a new change", onOwnChange: true }));
      return [...opening, ...(await readHead(call, base))];
    },
  ),
  updatePullRequest: mapping(
    "pullRequestId baseRefName title body state maintainerCanModify assigneeIds milestoneId labelIds",
    (call) => edit(call, "pullRequestId"),
  ),
  closePullRequest: closes("pullRequestId"),
  reopenPullRequest: closes("pullRequestId"),
  convertPullRequestToDraft: simply("set-draft", "pullRequestId"),
  markPullRequestReadyForReview: mapping("pullRequestId", async (call) => {
    const change = nodeAt(call, "pullRequestId");
    return act(call, change, ["set-draft"], { undrafts: true, armed: await isArmed(call, change) });
  }),
  requestReviews: simply("request-review", "pullRequestId userIds botIds teamIds union"),
  requestReviewsByLogin: simply("request-review", "pullRequestId userLogins botLogins teamSlugs union"),
  rerequestReviews: simply("request-review", "pullRequestId userIds botIds teamIds"),
  requestCopilotCodeReview: simply("request-review", "pullRequestId reviewEffort"),

  mergePullRequest: simply("merge", "pullRequestId commitHeadline commitBody expectedHeadOid mergeMethod authorEmail"),
  enablePullRequestAutoMerge: simply(
    "merge",
    "pullRequestId commitHeadline commitBody expectedHeadOid mergeMethod authorEmail",
  ),
  enqueuePullRequest: mapping("pullRequestId expectedHeadOid jump", (call) =>
    act(call, nodeAt(call, "pullRequestId"), call.input.jump ? ["merge", "bypass-merge"] : ["merge"]),
  ),
  disablePullRequestAutoMerge: simply("edit-change", "pullRequestId"),
  dequeuePullRequest: simply("edit-change", "id"),

  addLabelsToLabelable: mapping("labelableId labelIds labels", (call) =>
    act(call, nodeAt(call, "labelableId"), ["label"], { addedLabels: labelNames(call) }),
  ),
  removeLabelsFromLabelable: simply("label", "labelableId labelIds"),
  clearLabelsFromLabelable: simply("label", "labelableId"),
  createLabel: simply("label", "repositoryId name color description"),
  // Renaming a label puts the new name on every change that has the old one.
  updateLabel: mapping("id name color description", (call) =>
    act(call, nodeAt(call, "id"), ["label"], { addedLabels: [textAt(call.input, "name") ?? []].flat() }),
  ),
  deleteLabel: simply("administer", "id"),

  addAssigneesToAssignable: mapping("assignableId assigneeIds assignees", (call) =>
    act(call, nodeAt(call, "assignableId"), ["assign", ...startingAgent(call)]),
  ),
  replaceActorsForAssignable: mapping("assignableId actorIds actorLogins assignees", (call) =>
    act(call, nodeAt(call, "assignableId"), ["assign", ...startingAgent(call)]),
  ),
  removeAssigneesFromAssignable: simply("assign", "assignableId assigneeIds"),
};
