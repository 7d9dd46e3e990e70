import { remove } from "../../shared/basics.ts";
import { created, Reply } from "../../shared/reply.ts";
import { addPullStatus } from "../model/builds.ts";
import { complete } from "../model/merging.ts";
import { addPullRequest, checkTexts, requireActive, retarget, setReviewer } from "../model/pulls.ts";
import { repositoriesIn } from "../model/repositories.ts";
import { tagNamed } from "../model/work-items.ts";
import { byNameOrId, found, invalid, now } from "../model/world.ts";
import { changesBetween } from "./repositories.ts";
import { apiUrl, bySkipping, identityRef, repositoryRef, requireContributor, statusShape } from "./shapes.ts";

const ALL = "git/repositories/{repository}/pullrequests";
export const PULL = `${ALL}/{pull}`;

const STRATEGIES = [undefined, "noFastForward", "squash", "rebase", "rebaseMerge"];
const STATUSES = ["notSet", "active", "abandoned", "completed", "all"];

/** The official clients send an enumeration's number, and everyone else its name, in any case. */
export const named = (names, value) =>
  names[value] ?? names.find((name) => name?.toLowerCase() === String(value).toLowerCase());

const commitRef = (commitId) => commitId && { commitId };
const labelShape = ({ id, name }) => ({ id, name, active: true });
const reviewerShape = ({ account, vote, isRequired }) => ({ ...identityRef(account), vote, isRequired });
const sourceRefOf = (pull) => (pull.source === pull.repository ? pull.sourceRef : `refs/pull/${pull.id}/source`);

/** Only a list gives labels, and it cuts descriptions short. */
export function pullShape(world, pull, { listed = false } = {}) {
  const { id, repository, source, title, description, status, isDraft, mergeStatus, mergeFailureMessage } = pull;
  return {
    ...{ pullRequestId: id, codeReviewId: id, repository: repositoryRef(world, repository), title, status, isDraft },
    description: (listed ? description?.slice(0, 400) : description) || undefined,
    ...{ createdBy: identityRef(pull.author), creationDate: pull.created, closedDate: pull.closed },
    ...{ sourceRefName: sourceRefOf(pull), targetRefName: pull.targetRef, mergeStatus, mergeFailureMessage },
    forkSource: source === repository ? undefined : { name: pull.sourceRef, repository: repositoryRef(world, source) },
    lastMergeSourceCommit: commitRef(pull.headSha),
    lastMergeTargetCommit: commitRef(pull.baseSha),
    lastMergeCommit: commitRef(pull.mergeSha),
    reviewers: pull.reviewers.map(reviewerShape),
    labels: listed && pull.labels.length > 0 ? pull.labels.map(labelShape) : undefined,
    autoCompleteSetBy: identityRef(pull.autoCompleteSetBy),
    ...{ completionOptions: pull.completionOptions, completionQueueTime: pull.completion?.queued },
    ...{
      supportsIterations: true,
      url: apiUrl(world, repository.project, `git/repositories/${repository.id}/pullRequests/${id}`),
    },
  };
}

function list({ world, repository, query }) {
  const wanted = (name) => query[`searchcriteria.${name}`];
  const status = named(STATUSES, wanted("status") ?? "active");
  const matching = repository.pulls.filter(
    (pull) =>
      [pull.status, "all"].includes(status) &&
      [undefined, sourceRefOf(pull)].includes(wanted("sourcerefname")) &&
      [undefined, pull.targetRef].includes(wanted("targetrefname")),
  );
  return bySkipping(matching.reverse(), query.$skip, query.$top).map((pull) =>
    pullShape(world, pull, { listed: true }),
  );
}

/** As the web page does for `#7` in a description. */
function linkMentioned(pull) {
  const words = (pull.description ?? "").replace(/`[^`]*`/g, "").split(/[^#\w]/);
  for (const { id } of pull.repository.project.organization.workItems)
    if (words.includes(`#${id}`) && !pull.workItems.includes(id)) pull.workItems.push(id);
}

function open({ world, organization, repository, account, body }) {
  const branch = (ref = "") => ref.replace(/^refs\/heads\//, "");
  const pull = addPullRequest(world, repository, {
    ...{ title: body.title, description: body.description, isDraft: body.isDraft, author: account },
    ...{ head: branch(body.sourceRefName), base: branch(body.targetRefName) },
    source: repositoriesIn(organization).find(({ id }) => id === body.forkSource?.repository?.id),
    workItems: body.workItemRefs?.map(({ id }) => Number(id)),
  });
  linkMentioned(pull);
  return created(pullShape(world, pull));
}

/** One route edits, retargets, abandons, arms auto-complete and completes. */
function update(call) {
  const { world, pull, account, body } = call;
  if (account !== pull.author) requireContributor(call);
  const status = named(STATUSES, body.status);
  const options = body.completionOptions && { ...body.completionOptions };
  if (options?.mergeStrategy) options.mergeStrategy = named(STRATEGIES, options.mergeStrategy);
  if (status === "active" && pull.status === "abandoned") pull.status = status;
  if (body.title === undefined && body.description === undefined) requireActive(pull);
  checkTexts(body);
  if (status === "completed" || body.autoCompleteSetBy) requireContributor(call);
  if (status === "completed") complete(world, pull, account, body.lastMergeSourceCommit?.commitId, options);
  else if (options) pull.completionOptions = options;
  if (body.targetRefName) retarget(world, pull, account, body.targetRefName);
  for (const field of ["title", "description", "isDraft"]) pull[field] = body[field] ?? pull[field];
  if (body.description) linkMentioned(pull);
  if (body.autoCompleteSetBy) pull.autoCompleteSetBy = body.autoCompleteSetBy.id === account.id ? account : undefined;
  if (status === "abandoned") Object.assign(pull, { status, closed: now(world) });
  return pullShape(world, pull);
}

function reviewerNamed({ world, account }, { id, vote = 0 }) {
  const reviewer = world.accounts.find((one) => one.id === id);
  if (!reviewer) throw invalid("A valid reviewer must be supplied.");
  if (vote !== 0 && reviewer !== account) throw invalid("You cannot record a vote for someone else.");
  return reviewer;
}

const iterationShape = ({ id, reason, author, headSha, baseSha, common, at }) => ({
  ...{ id, reason, author: identityRef(author), createdDate: at, updatedDate: at },
  ...{ sourceRefCommit: commitRef(headSha), targetRefCommit: commitRef(baseSha), commonRefCommit: commitRef(common) },
});

export const PULL_ROUTES = {
  [`GET ${ALL}`]: list,
  [`POST ${ALL}`]: open,
  [`GET ${PULL}`]: ({ world, pull }) => pullShape(world, pull),
  "GET git/pullrequests/{pull}": ({ world, pull }) => pullShape(world, pull),
  [`PATCH ${PULL}`]: update,
  [`GET ${PULL}/workitems`]: ({ pull }) => pull.workItems.map((id) => ({ id: String(id) })),

  [`GET ${PULL}/labels`]: ({ pull }) => pull.labels.map(labelShape),
  [`POST ${PULL}/labels`]({ pull, body }) {
    const tag = tagNamed(pull.repository.project, body.name);
    if (!pull.labels.includes(tag)) pull.labels.push(tag);
    return labelShape(tag);
  },
  [`DELETE ${PULL}/labels/{label}`]({ pull, params }) {
    remove(pull.labels, found(byNameOrId(pull.labels, params.label), "TagDefinitionNotFoundException", "No such tag."));
    return new Reply(200);
  },

  [`GET ${PULL}/reviewers`]: ({ pull }) => pull.reviewers.map(reviewerShape),
  [`POST ${PULL}/reviewers`]: (call) =>
    call.body.map((one) => reviewerShape(setReviewer(call.world, call.pull, reviewerNamed(call, one), one))),
  [`PUT ${PULL}/reviewers/{id}`]: (call) =>
    reviewerShape(setReviewer(call.world, call.pull, reviewerNamed(call, { ...call.body, ...call.params }), call.body)),

  [`GET ${PULL}/statuses`]: ({ pull }) => pull.statuses.map(statusShape),
  [`POST ${PULL}/statuses`]({ world, pull, account, body: { context, iterationId = null, ...fields } }) {
    const name = [context.genre, context.name].filter(Boolean).join("/");
    return statusShape(addPullStatus(world, pull, { ...fields, name, iterationId, author: account }));
  },

  [`GET ${PULL}/iterations`]: ({ pull }) => pull.iterations.map(iterationShape),
  [`GET ${PULL}/iterations/{id}/changes`]({ pull, params, query }) {
    const { common, headSha } = found(
      pull.iterations[params.id - 1],
      "GitPullRequestIterationNotFoundException",
      "No such iteration.",
    );
    const all = changesBetween(pull.repository, common, headSha).map((change, at) => ({
      ...change,
      changeTrackingId: at + 1,
    }));
    const [skip, top] = [Number(query.$skip ?? 0), Math.min(Number(query.$top ?? 100), 2000)];
    return {
      changeEntries: bySkipping(all, skip, top),
      ...(skip + top < all.length && { nextSkip: skip + top, nextTop: top }),
    };
  },
};
