import { inertText } from "../../broker/inert-text.ts";
import { judge } from "../../gate/judge.ts";
import { asStored } from "../../gate/signed-text.ts";
import { printable } from "../../platform/text.ts";
import { isSelf } from "../../providers/meaning.ts";
import { type Comment, type Forge, ForgeFailure, type Issue, type Numbered, type Topic } from "../../roles/forge.ts";
import { refOfTopic } from "../../roles/numbering.ts";
import type { InputOf, WriteTool } from "./write-inputs.ts";

export interface WriteContext {
  /** Each of its writes is judged like a tool's own request before it is sent. */
  forge: Forge;
  login: string | undefined;
  /** For a tool that opens something, only the path counts. */
  on: Topic;
  /** The repository that this checkout pushes to. */
  workbench: string;
  /** Hidden text that marks what this very call creates. */
  marker: string;
}

export interface Receipt {
  url: string;
  /** Of the change or issue that it opened. */
  number?: number;
  sign?: Numbered["sign"];
}

export interface Steps {
  /** It adds something, so repeating the call must not add another. Otherwise it sets a state, and is done if that holds. */
  creates: boolean;
  write(): Promise<unknown>;
  readBack(): Promise<Receipt | undefined>;
}

function cannot(message: string, fix: string): never {
  throw new ForgeFailure({ code: "cannot", message, fix }, "permanent");
}

const unsupported = (what: string) => cannot(`This forge cannot ${what}.`, "Use the comment tool.");

const refIn = ({ forge, on }: WriteContext) => refOfTopic(on, forge.capabilities);

const missing = (context: WriteContext) =>
  cannot(`There is no ${context.on.kind} ${refIn(context)}.`, "Check its number.");

/** Something counts as this call's only if the same account wrote it, in the same words. */
function adding(
  { login, marker }: WriteContext,
  text: string,
  write: (marked: string) => Promise<unknown>,
  list: () => Promise<Pick<Comment, "author" | "text" | "url">[]>,
): Steps {
  const marked = `${inertText(text)}\n\n${marker}`;
  const ours = ({ author, text: found }: Pick<Comment, "author" | "text">) =>
    (!login || isSelf(author.login, login)) && asStored(found) === asStored(marked);
  return { creates: true, write: () => write(marked), readBack: async () => urlOf((await list()).find(ours)) };
}

function setting(
  { forge, on }: WriteContext,
  write: () => Promise<unknown>,
  holds: () => Promise<boolean | undefined>,
): Steps {
  return {
    creates: false,
    write,
    readBack: async () => ((await holds()) ? { url: forge.links.change(on) } : undefined),
  };
}

/** Sets something that changes and issues both have. */
function settingOn(
  context: WriteContext,
  write: () => Promise<unknown>,
  holds: (now: Issue) => boolean | Promise<boolean>,
): Steps {
  return {
    creates: false,
    write,
    async readBack() {
      const now = (await context.forge.topic(context.on)) ?? missing(context);
      return (await holds(now)) ? { url: now.url } : undefined;
    },
  };
}

const urlOf = (found: Receipt | undefined): Receipt | undefined =>
  found && { url: found.url, number: found.number, sign: found.sign };

const includesAll = (held: (string | null)[], wanted: string[]) =>
  wanted.every((name) => held.some((other) => other?.toLowerCase() === name.toLowerCase()));

async function threadOn(context: WriteContext, id: string) {
  const found = (await context.forge.threads(context.on)).find((thread) => thread.id === id);
  return found ?? cannot(`${refIn(context)} has no thread ${printable(id)}.`, "The feedback tool lists them.");
}

async function headOf(context: WriteContext): Promise<string> {
  return (await context.forge.change(context.on))?.head.commit ?? missing(context);
}

/** A draft keeps the mark in its title through an edit, and a forge may show the title with or without it. */
async function hasTitle({ forge, on }: WriteContext, now: Issue, title: string): Promise<boolean> {
  if (now.title === title) return true;
  const { draftPrefix } = forge.capabilities;
  if (!draftPrefix || on.kind !== "change") return false;
  const sameWords = now.title.replace(draftPrefix, "") === title.replace(draftPrefix, "");
  return sameWords && (await forge.change(on))?.draft === true;
}

async function failingNamed(context: WriteContext, name: string) {
  const { head, checks } = judge(await context.forge.evidence(context.on), { unattended: false });
  const named = checks.filter((check) => check.name === name);
  if (named.length === 0)
    cannot(`${refIn(context)} has no check called ${printable(name)}.`, "The failing_checks tool lists them.");
  return { head, check: named.find(({ state }) => state === "failed") };
}

export const WRITES: { [Tool in WriteTool]: (context: WriteContext, input: InputOf<Tool>) => Steps } = {
  comment: (context, { text }) =>
    adding(
      context,
      text,
      (marked) => context.forge.addComment(context.on, marked),
      () => context.forge.comments(context.on),
    ),

  review: (context, { text }) =>
    adding(
      context,
      text,
      async (marked) => context.forge.addReview(context.on, await headOf(context), marked),
      () => context.forge.reviews(context.on),
    ),

  reply_to_thread: (context, { thread, text }) =>
    adding(
      context,
      text,
      async (marked) =>
        (context.forge.replyToThread ?? unsupported("reply within a thread"))(
          (await threadOn(context, thread)).id,
          marked,
        ),
      async () => (await threadOn(context, thread)).comments,
    ),

  resolve_thread: (context, { thread }) =>
    setting(
      context,
      async () =>
        (context.forge.resolveThread ?? unsupported("resolve a thread"))((await threadOn(context, thread)).id),
      async () => (await threadOn(context, thread)).resolved,
    ),

  // A branch heads at most one open change into a base, so the forge itself keeps this from happening twice.
  open_change({ forge, on, workbench }, { branch, base, title, text, draft }) {
    const head = { path: workbench, branch };
    return {
      creates: false,
      write: () => forge.openChange(on.path, { head, base, title, text: inertText(text), draft }),
      readBack: async () => urlOf((await forge.openChanges(on.path, { head, base }))[0]),
    };
  },

  open_issue: (context, { title, text }) =>
    adding(
      context,
      text,
      (marked) => context.forge.openIssue(context.on.path, title, marked),
      () => context.forge.newestIssues(context.on.path),
    ),

  close_issue: (context) =>
    settingOn(
      context,
      () => context.forge.closeIssue(context.on),
      ({ state }) => state === "closed",
    ),

  reopen_issue: (context) =>
    settingOn(
      context,
      () => context.forge.reopenIssue(context.on),
      ({ state }) => state === "open",
    ),

  close_change: (context) =>
    settingOn(
      context,
      () => context.forge.closeChange(context.on),
      ({ state }) => state === "closed",
    ),

  edit(context, { title, text: given }) {
    if (title === undefined && given === undefined) cannot("The edit changes nothing.", "Give a title or a text.");
    const text = given && inertText(given);
    return settingOn(
      context,
      () => context.forge.edit(context.on, { title, text }),
      (now) => asStored(now.text) === asStored(text ?? now.text) && hasTitle(context, now, title ?? now.title),
    );
  },

  label: (context, { names }) =>
    settingOn(
      context,
      () => context.forge.addLabels(context.on, names),
      ({ labels }) => includesAll(labels, names),
    ),

  remove_labels: (context, { names }) =>
    settingOn(
      context,
      () => context.forge.removeLabels(context.on, names),
      ({ labels }) => !names.some((name) => includesAll(labels, [name])),
    ),

  assign: (context, { names }) =>
    settingOn(
      context,
      () => context.forge.setAssignees(context.on, names),
      ({ assignees }) => includesAll(assignees, names) && includesAll(names, assignees),
    ),

  set_draft: (context, { draft }) =>
    setting(
      context,
      () => context.forge.setDraft(context.on, draft),
      async () => (await context.forge.change(context.on))?.draft === draft,
    ),

  request_review: (context, { names }) =>
    setting(
      context,
      () => context.forge.requestReviews(context.on, names),
      async () => includesAll(await context.forge.requestedReviewers(context.on), names),
    ),

  retarget: (context, { base }) =>
    setting(
      context,
      () => context.forge.retarget(context.on, base),
      async () => (await context.forge.change(context.on))?.base.branch === base,
    ),

  rerun_check: (context, { name }) =>
    setting(
      context,
      async () => {
        const { head, check } = await failingNamed(context, name);
        const started =
          !check || (await (context.forge.rerunCheck ?? unsupported("rerun a check"))(context.on.path, head, check));
        if (!started) unsupported("rerun a check that another service reports");
      },
      async () => !(await failingNamed(context, name)).check,
    ),
};
