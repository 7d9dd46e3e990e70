import { z } from "zod";
import { mergesIndirectly, replying } from "../../meaning.ts";
import {
  actOnTopic,
  editComment,
  editLabel,
  editReview,
  editTopic,
  openChange,
  submitReview,
  updateBranch,
} from "../../rest/conversation.ts";
import { type Call, type Deeds, judged, plain, type Rule, refused } from "../../rest/rules.ts";
import { count, flag, Nothing, requestReview, state, text, texts, Words } from "../../rest/shared-routes.ts";
import { isAgent } from "../assignees.ts";
import { asyncMerge, plainMerge } from "./merges.ts";
import { threadOf } from "./threads.ts";

const textOrNumber = z.union([z.string(), z.int()]);

/** A label's `id` is left out: GitHub might prefer it to the name that was judged. */
const Labels = z.array(z.union([z.string(), z.strictObject({ name: z.string(), description: text, color: text })]));
const LabelChange = z.union([Labels, z.strictObject({ labels: Labels.optional() })]);

const labelNames = (labels: z.infer<typeof Labels>) =>
  labels.map((label) => (typeof label === "string" ? label : label.name));

/** `parent_issue_id` and `duplicate_issue_id` are left out: an issue's id does not say which repository holds it. */
const NewIssue = z.strictObject({
  title: textOrNumber.nullish(),
  body: text,
  assignee: text,
  assignees: texts,
  labels: Labels.nullish(),
  milestone: textOrNumber.nullish(),
  type: text,
  issue_field_values: z.array(z.strictObject({ field_id: z.int(), value: z.union([textOrNumber, texts]) })).optional(),
});
const Assignees = z.strictObject({ assignees: texts });
const IssueEdit = NewIssue.extend({ state, state_reason: text });

/** Adds `run-workflow` to a write that assigns an agent. */
function startingAgent(deeds: Deeds, { assignee, assignees }: z.infer<typeof NewIssue>): Deeds {
  const starts = [assignee, ...(assignees ?? [])].some(isAgent);
  return starts ? [...deeds, { name: "run-workflow", subject: deeds[0]?.subject }] : deeds;
}

/** Here null clears a field, so only a missing one is no change. */
function editIssue(call: Call, edit: z.infer<typeof IssueEdit>): Promise<Deeds> {
  const sets = (...fields: (keyof typeof edit)[]) => fields.some((field) => edit[field] !== undefined);
  return editTopic(call, {
    title: edit.title?.toString(),
    body: edit.body === null ? "" : edit.body,
    state: edit.state,
    labels: sets("labels") ? labelNames(edit.labels ?? []) : undefined,
    assigns: sets("assignee", "assignees"),
    others: sets("milestone", "type", "issue_field_values"),
  });
}

const NewChange = z.strictObject({
  title: text,
  body: text,
  head: z.string(),
  head_repo: text,
  base: z.string(),
  draft: flag,
  maintainer_can_modify: flag,
  issue: count,
});

async function createChange(call: Call, change: z.infer<typeof NewChange>): Promise<Deeds> {
  // `head_repo` is a bare name under the head's owner, or a whole path.
  const owner = change.head.includes(":") ? change.head.split(":")[0] : call.granted?.split("/")[0];
  const holder = change.head_repo?.includes("/") ? change.head_repo : `${owner}/${change.head_repo}`;
  const heads = change.head_repo ? [change.head, `${holder}:`] : [change.head];
  const [deeds = [], named = []] = await Promise.all(heads.map((head) => openChange(call, head, change.body)));
  deeds.push(...named.filter(({ name }) => name === "read"));
  if (change.issue) deeds.push({ name: "edit-issue", subject: `#${change.issue}` });
  return deeds;
}

const ChangeEdit = z.strictObject({ title: text, body: text, state, base: text, maintainer_can_modify: flag });

const Anchored = Words.extend({
  path: text,
  position: count,
  line: count,
  side: text,
  start_line: count,
  start_side: text,
});
const ReviewComment = Anchored.extend({ commit_id: text, subject_type: text, in_reply_to: count });
const Verdict = z.strictObject({ body: text, event: text });
const NewReview = Verdict.extend({ commit_id: text, comments: z.array(Anchored).max(1000).nullish() });

async function reply(call: Call, to: number, body: string): Promise<Deeds> {
  return actOnTopic(call, replying(await threadOf(call, to), call.context.login), body);
}

const LabelEdit = z.strictObject({ new_name: text, name: text, color: text, description: text });

const linksIssues = refused(
  "it names another issue by an id that does not say which repository holds it",
  "Link issues through GraphQL, where Purser can check both.",
);

export const CONVERSATION_WRITES: Record<string, Rule> = {
  "POST issues": judged("open-issue", NewIssue, (_call, issue) => startingAgent([{ name: "open-issue" }], issue)),
  "PATCH issues/#number": judged("edit-issue", IssueEdit, async (call, edit) =>
    startingAgent(await editIssue(call, edit), edit),
  ),
  "POST|PUT issues/#number/labels": judged("label", LabelChange, (call, body) =>
    editTopic(call, { labels: labelNames(Array.isArray(body) ? body : (body.labels ?? [])) }),
  ),
  "POST issues/#number/assignees": judged("assign", Assignees, async (call, added) =>
    startingAgent(await actOnTopic(call, "assign"), added),
  ),
  "DELETE issues/#number/assignees": judged("assign", Assignees, (call) => actOnTopic(call, "assign")),
  "WRITE issues/#number/issue-field-values(|/#field)": plain("edit-issue"),
  "PUT|DELETE issues/comments/#id/pin": plain("edit-issue"),
  "WRITE issues/#number/(sub_issue|sub_issues|dependencies|relates_to)/**": linksIssues,
  "POST issues/#number/suggestions/#id/(approve|dismiss)": refused("the request does not say what was suggested"),
  "PATCH labels/*name": judged("label", LabelEdit, (_call, body) => editLabel(body.new_name, body.name)),
  "POST|DELETE (issues/#number|(issues/comments|pulls/comments|comments|releases)/#id)/reactions(|/#reaction)":
    plain("comment"),

  "POST pulls": judged("open-change", NewChange, createChange),
  "PATCH pulls/#number": judged("edit-change", ChangeEdit, (call, edit) =>
    editTopic(call, { ...edit, others: edit.maintainer_can_modify !== undefined }),
  ),
  "PUT pulls/#number/update-branch": judged("edit-change", z.strictObject({ expected_head_sha: text }), updateBranch),
  "POST pulls/#number/requested_reviewers/rerequest": requestReview,
  "PUT pulls/#number/merge": plainMerge,
  "PUT pulls/#number/merge-async": asyncMerge,
  "POST stacks(|/#id/(add|unstack))": refused("it changes which changes are merged together"),

  "POST pulls/#number/reviews": judged("review", NewReview, submitReview),
  "POST pulls/#number/reviews/#id/events": judged("review", Verdict, submitReview),
  "PUT pulls/#number/reviews/#id": judged("edit-own-comment", Words, (call, { body }) => editReview(call, body)),
  "PUT pulls/#number/reviews/#id/dismissals": plain("judge-change"),
  "POST pulls/#number/comments": judged("review", ReviewComment, (call, { in_reply_to, body }) =>
    typeof in_reply_to === "number" ? reply(call, in_reply_to, body) : actOnTopic(call, "review", body),
  ),
  "POST pulls/#number/comments/#id/replies": judged("reply-to-person", Words, (call, { body }) =>
    reply(call, Number(call.params.id), body),
  ),

  "POST commits/*revision/comments": judged("comment", Anchored, (_call, { body }) =>
    mergesIndirectly({ texts: [body] })
      ? [{ name: "comment" }, { name: "merge", subject: "a commit" }]
      : [{ name: "comment" }],
  ),
  "PATCH pulls/comments/#id": judged("edit-own-comment", Words, (call, { body }) =>
    editComment(call, "pulls/comments", body),
  ),
  "DELETE pulls/comments/#id": judged("edit-own-comment", Nothing, (call) => editComment(call, "pulls/comments")),
  "PATCH comments/#id": judged("edit-own-comment", Words, (call, { body }) => editComment(call, "comments", body)),
  "DELETE comments/#id": judged("edit-own-comment", Nothing, (call) => editComment(call, "comments")),
};
