import { z } from "zod";
import { editLabel, isSet } from "../../rest/conversation.ts";
import { writeBranch } from "../../rest/refs.ts";
import { unsupported } from "../../rest/refusals.ts";
import { always, type Call, type Rule, recordOf, refused } from "../../rest/rules.ts";
import { administer, Nothing, personal, text } from "../../rest/shared-routes.ts";
import type { Edit } from "./edits.ts";
import { count, flag, ids, integer, labelNames, labels } from "./parameters.ts";
import { editsIn } from "./quick-actions.ts";
import { judged, type Meaning, plain, projectNamed, within } from "./rules.ts";
import { editing, editTopic, opening, topicOf, writeHead } from "./topics.ts";

const Fields = z.strictObject({
  title: text,
  description: text,
  labels,
  add_labels: labels,
  remove_labels: labels,
  assignee_id: count,
  assignee_ids: ids,
  milestone_id: count,
});
const editable = { state_event: z.enum(["close", "reopen"]).nullish(), discussion_locked: flag };

const IssueFields = Fields.extend({ confidential: flag, due_date: text, issue_type: text, weight: count });
const NewIssue = IssueFields.extend({ merge_request_to_resolve_discussions_of: count, discussion_to_resolve: text });
const IssueEdit = IssueFields.extend(editable);

const ChangeFields = Fields.extend({
  target_branch: text,
  reviewer_ids: ids,
  remove_source_branch: flag,
  squash: flag,
  allow_collaboration: flag,
  allow_maintainer_to_push: flag,
});
const NewChange = ChangeFields.extend({ source_branch: z.string(), target_project_id: count });
const ChangeEdit = ChangeFields.extend(editable);

type AnyEdit = z.infer<typeof IssueEdit> & z.infer<typeof ChangeEdit>;

function editsOf(fields: AnyEdit): Edit[] {
  const {
    title,
    labels,
    add_labels,
    remove_labels,
    assignee_id,
    assignee_ids,
    reviewer_ids,
    state_event,
    target_branch,
    ...others
  } = fields;
  const edits: (Edit | false)[] = [
    {
      title: title ?? undefined,
      base: target_branch ?? undefined,
      closesOrReopens: !!state_event,
      others: isSet(...Object.values(others)),
    },
    // A null clears these, so it is a change like any other.
    [labels, add_labels, remove_labels].some((list) => list !== undefined) && {
      does: "label",
      addedLabels: labelNames(labels, add_labels),
    },
    (assignee_id !== undefined || assignee_ids !== undefined) && { does: "assign" },
    reviewer_ids !== undefined && { does: "request-review" },
    ...editsIn(fields.description),
  ];
  return edits.filter((edit) => edit !== false);
}

async function edit(call: Call, fields: AnyEdit): Promise<Meaning> {
  const topic = await topicOf(call);
  if (topic.confidential && fields.confidential !== undefined && !fields.confidential)
    throw unsupported(call.request, "it would show a confidential issue to everyone who can see the project");
  const { deeds, ...rest } = editing(call, topic, editsOf(fields));
  // Whoever merges later would delete the branch, so the tick takes the right to write to it.
  return {
    ...rest,
    deeds: fields.remove_source_branch ? [...deeds, ...(await writeHead(call, topic, "update"))] : deeds,
  };
}

function openIssue(call: Call, fields: z.infer<typeof NewIssue>): Meaning {
  const { deeds, ...rest } = opening(call, "open-issue", editsOf(fields));
  const change = fields.merge_request_to_resolve_discussions_of;
  return { ...rest, deeds: change ? [...deeds, { name: "resolve-thread", subject: `!${change}` }] : deeds };
}

/** GitLab is asked in the project that has the branch, and opens the change in the target. */
async function openChange(call: Call, fields: z.infer<typeof NewChange>): Promise<Meaning> {
  const here = recordOf(call).id;
  fields.target_project_id ||= here;
  const inTarget = fields.target_project_id === here;
  const target = inTarget ? call.resource : await projectNamed(call, fields.target_project_id);
  if (target.kind !== "repository")
    throw unsupported(call.request, "its target is not a granted repository", "Ask the user to grant it with --repo.");
  const { deeds, ...rest } = opening(inTarget ? call : within(call, target), "open-change", editsOf(fields));
  const tick = fields.remove_source_branch ? [writeBranch(call, fields.source_branch, "update")] : [];
  return { ...rest, deeds: [...deeds, ...(inTarget ? [] : [{ name: "read" } as const]), ...tick] };
}

async function rebase(call: Call, { skip_ci }: { skip_ci?: boolean | null | undefined }) {
  if (skip_ci) return [{ name: "skip-checks" as const }];
  const change = await topicOf(call);
  return [...editing(call, change, []).deeds, ...(await writeHead(call, change, "update"))];
}

const Link = z.strictObject({
  target_project_id: z.union([integer, z.string()]),
  target_issue_iid: integer,
  link_type: text,
});

async function linkIssues(call: Call, link: z.infer<typeof Link>) {
  const other = {
    name: "edit-issue",
    resource: await projectNamed(call, link.target_project_id),
    subject: `#${link.target_issue_iid}`,
  } as const;
  return [{ name: "edit-issue", subject: `#${call.params.number}` } as const, other];
}

const verdict = judged("judge-change", z.strictObject({ sha: text }), (call) =>
  editTopic(call, { does: "judge-change" }),
);

const judge: Rule = async (call) => ({
  ...(await verdict(call)),
  denied: {
    code: "forge-refused",
    message:
      "GitLab does not let the signed-in account do that: it may be the author, not be an approver, or have approved already.",
    fix: "Ask someone who may approve the change.",
  },
});

const Label = z.strictObject({
  name: text,
  label_id: count,
  new_name: text,
  color: text,
  description: text,
  priority: count,
});
const Milestone = z.strictObject({
  title: text,
  description: text,
  due_date: text,
  start_date: text,
  state_event: text,
});
const Time = z.strictObject({ duration: text, summary: text });

export const TOPIC_WRITES: Record<string, Rule> = {
  "POST issues": judged("open-issue", NewIssue, openIssue),
  "PUT (?<kind>issues)/#number": judged("edit-issue", IssueEdit, edit),
  "POST issues/#number/links": judged("edit-issue", Link, linkIssues),
  "POST issues/#number/(move|clone)": refused("it copies the issue into another project"),

  "POST merge_requests": judged("open-change", NewChange, openChange),
  "PUT merge_requests/#number": judged("edit-change", ChangeEdit, edit),
  "PUT merge_requests/#number/rebase": judged("edit-change", z.strictObject({ skip_ci: flag }), rebase),
  "POST merge_requests/#number/cancel_merge_when_pipeline_succeeds": judged("edit-change", Nothing, (call) =>
    editTopic(call),
  ),
  "POST merge_requests/#number/(approve|unapprove)": judge,
  "PUT merge_requests/#number/reset_approvals": judge,
  "WRITE merge_requests/#number/(approvals|approval_rules|blocks)/**": administer,
  "POST merge_requests/#number/status_check_responses": always("write-status"),

  "POST (?<kind>issues|merge_requests)/#number/(time_estimate|reset_time_estimate|add_spent_time|reset_spent_time)":
    judged("edit-issue", Time, (call) => editTopic(call)),
  "POST (issues|merge_requests)/#number/(subscribe|unsubscribe|todo)": personal,
  "DELETE (issues|merge_requests)/#number": administer,

  "POST labels": plain(Label, "label"),
  "PUT labels/*name/promote": administer,
  "PUT labels(|/*name)": judged("label", Label, (_call, { new_name }) => editLabel(new_name)),
  "POST milestones": plain(Milestone, "edit-issue"),
  "PUT milestones/#id": plain(Milestone, "edit-issue"),
  "WRITE (labels|milestones)/**": administer,
};
