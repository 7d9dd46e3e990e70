import { z } from "zod";
import type { ActionName } from "../../policy/actions.ts";

export const changeInput = z.object({
  change: z.string().optional().describe("42, owner/name#42 or a URL. Leave it out for the current branch's change."),
});

const text = z.string().trim().min(1).max(60_000);
const title = z.string().trim().min(1).max(250);
const name = z.string().min(1).max(200);
const names = z.array(name).min(1).max(30);
const thread = z.string().describe("A thread's id, from the feedback tool.");
const either = changeInput.extend({
  issue: z.string().optional().describe("17 or owner/name#17, to act on an issue in place of a change."),
});
const issueInput = z.object({ issue: z.string().describe("17, owner/name#17") });
const repository = z.string().optional().describe("owner/name. Leave it out for this checkout's.");

/** Each tool that writes, and the registry's actions that it can turn out to be. The forge's facts decide which. */
export const WRITE_TOOLS = {
  comment: { actions: ["comment"], input: either.extend({ text }) },
  review: { actions: ["review"], input: changeInput.extend({ text }) },
  reply_to_thread: { actions: ["reply-to-bot", "reply-to-person"], input: changeInput.extend({ thread, text }) },
  resolve_thread: { actions: ["resolve-bot-thread", "resolve-thread"], input: changeInput.extend({ thread }) },
  open_change: {
    actions: ["open-change"],
    input: z.object({
      repository,
      branch: z.string().describe("It must have been pushed."),
      base: z.string(),
      title,
      text,
      draft: z.boolean().optional(),
    }),
  },
  open_issue: { actions: ["open-issue"], input: z.object({ repository, title, text }) },
  close_issue: { actions: ["close-own", "close-others"], input: issueInput },
  reopen_issue: { actions: ["close-own", "close-others"], input: issueInput },
  close_change: { actions: ["close-own", "close-others"], input: changeInput },
  edit: {
    actions: ["edit-change", "edit-issue"],
    input: either.extend({ title: title.optional(), text: text.optional() }),
  },
  label: { actions: ["label"], input: either.extend({ names }) },
  remove_labels: { actions: ["label"], input: either.extend({ names }) },
  assign: {
    actions: ["assign", "run-workflow"],
    input: either.extend({
      names: z
        .array(name)
        .max(10)
        .describe("Everyone who is to be assigned. Others are removed. Only assigning a bot starts a workflow."),
    }),
  },
  set_draft: { actions: ["set-draft", "edit-change"], input: changeInput.extend({ draft: z.boolean() }) },
  request_review: { actions: ["request-review"], input: changeInput.extend({ names }) },
  retarget: { actions: ["retarget"], input: changeInput.extend({ base: z.string() }) },
  rerun_check: {
    actions: ["rerun-checks"],
    input: changeInput.extend({ name: z.string().describe("A failing check's name.") }),
  },
} as const satisfies Record<string, { actions: readonly [ActionName, ...ActionName[]]; input: z.ZodObject }>;

export type WriteTool = keyof typeof WRITE_TOOLS;

export type InputOf<Tool extends WriteTool> = z.output<(typeof WRITE_TOOLS)[Tool]["input"]>;
