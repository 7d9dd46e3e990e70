import { globMatcher } from "../platform/glob.ts";
import type { Action, ActionName, RefUpdate } from "../policy/actions.ts";

/** An action that has not been tied to its resource yet. */
export type Deed = Omit<Action, "resource">;

export interface Author {
  /** Undefined for a deleted account. */
  login: string | undefined;
  isBot: boolean;
}

export function inRepository(path: string, deed: Deed): Action {
  return { ...deed, resource: { kind: "repository", path } };
}

/** Notes the labels that `deed` puts on a change, since a repository may list its own as setting off a merge. */
export function withLabels(deed: Deed, labels: readonly string[] = []): Deed {
  const addsLabels = deed.name === "label" || deed.name === "open-change";
  return addsLabels && labels.length > 0 ? { ...deed, labels: [...labels] } : deed;
}

/** When either side is unknown, the author is someone else. */
export function isSelf(author: string | undefined, login: string | undefined): boolean {
  return !!author && !!login && author.toLowerCase() === login.toLowerCase();
}

/** Editing or deleting a comment or a review. */
export function editingComment(author: string | undefined, login: string | undefined): ActionName {
  return isSelf(author, login) ? "edit-own-comment" : "edit-others-comment";
}

/** Closing or reopening a change or an issue. */
export function closing(author: string | undefined, login: string | undefined): ActionName {
  return isSelf(author, login) ? "close-own" : "close-others";
}

/** `thread` holds the author of each comment. One other person anywhere in it makes it a person's thread. */
export function replying(thread: readonly Author[], login: string | undefined): ActionName {
  if (thread.length === 0 || hasOtherPerson(thread, login)) return "reply-to-person";
  return thread.some((author) => author.isBot) ? "reply-to-bot" : "comment";
}

/** `thread` holds the author of each comment, oldest first. It is answered when the developer had the last word. */
export function resolving(thread: readonly Author[], login: string | undefined): ActionName {
  const answeredBot = thread[0]?.isBot && isSelf(thread.at(-1)?.login, login) && !hasOtherPerson(thread, login);
  return answeredBot ? "resolve-bot-thread" : "resolve-thread";
}

function hasOtherPerson(thread: readonly Author[], login: string | undefined): boolean {
  return thread.some((author) => !author.isBot && !isSelf(author.login, login));
}

/** Without an event the review stays a draft. Any event that is not known to be harmless is a judgement. */
export function reviewing(event: string | null | undefined): ActionName {
  return !event || event === "COMMENT" || event === "PENDING" ? "review" : "judge-change";
}

export function writingRef(update: RefUpdate): Deed {
  const tag = /^refs\/tags\/(.*)$/s.exec(update.ref)?.[1];
  return tag === undefined ? { name: "push", update } : { name: "tag", subject: tag, update };
}

/** What is left of a file's path once a forge has tidied it as far as any does. */
export function partsOfPath(path: string): string[] {
  return path
    .split(/[/\\]/)
    .map((part) => part.trim())
    .filter((part) => part !== "" && part !== ".");
}

/**
 * `globs` is the provider's list, such as `.github/workflows/**`. Forges tidy the paths that they are given, each in its
 * own way, so every spelling that could end up at a definition counts as one.
 */
export function ciPathMatcher(globs: readonly string[]): (path: string) => boolean {
  const matches = globMatcher([...globs], { anyCase: true });
  // A repository's own file may have brackets in its name, so each also stands for itself.
  const spelt = globs.map((glob) => `${glob.toLowerCase()}/`);
  return (path) => {
    const parts = partsOfPath(path);
    // A file in the place of a folder replaces everything below it, so ancestors of a definition count too.
    const tidy = parts.join("/").toLowerCase();
    return (
      parts.includes("..") || (tidy !== "" && (matches(tidy) || spelt.some((glob) => glob.startsWith(`${tidy}/`))))
    );
  };
}

const MERGE_COMMANDS = [
  /(?:^|\s)@?(?:bors|homu)(?:[-\w]{0,20}|\[bot\]):?[ \t][^\n]{0,80}?(?:\br[+=]|\b(?:merge|retry|delegate)\b|\bd[+=])/im,
  /@mergify(?:io)?\s{1,20}(?:queue|requeue|merge)\b/i,
  /@dependabot(?:\[bot\])?\s{1,20}(?:squash and )?merge\b/i,
  /@[-\w]{0,38}(?:bot|rultor)(?:\[bot\])?[:,]?[ \t]{1,20}(?:please )?(?:merge|land|r\+)(?!\w)/i,
  /^[ \t]{0,20}\/(?:(?:trunk|aviator(?: stack)?|queue|squash|rebase)[ \t-]{1,20})?(?:auto-?)?merge\b/im,
  /^[ \t]{0,20}\/(?:lgtm|approve|land|ship|shipit|fast-forward|integrate)\b(?![/.]|[ \t]{1,20}cancel)/im,
  /^[ \t]{0,20}\/(?:unhold|remove-hold|hold[ \t]{1,20}cancel)\b/im,
];

/** Quoting does not make a command harmless: bots differ in what markup they skip. */
export function isMergeCommand(text: string): boolean {
  return MERGE_COMMANDS.some((command) => command.test(text));
}

const MERGE_LABEL =
  /^(?:status|bot|action|pr|s)?(?:automerge(?:squash|rebase|merge)?|autosubmit|autoland|merge(?:me|it|queue|ready)?|mergewhen(?:ready|green|passing)|mergeon(?:green|pass)|ready(?:to|for)merge|shipit|lgtm|approved)$/;

/** Compares letters alone, since repositories dress the same label in emoji, colons and dashes. */
export function isMergeLabel(label: string): boolean {
  const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, "");
  return MERGE_LABEL.test(letters(label)) || MERGE_LABEL.test(letters(label.replace(/:[\w+-]{1,40}:/g, "")));
}

/** What a write does to a change, as far as it could set off a merge. */
export interface MergeTriggers {
  /** Comments, review bodies and descriptions that it writes. */
  texts?: readonly (string | null | undefined)[];
  addedLabels?: readonly string[];
  retargets?: boolean;
  undrafts?: boolean;
  /** The change is queued or has auto-merge armed. Matters only with `retargets` or `undrafts`. */
  armed?: boolean;
}

/** True when a write to a change is a `merge` as well as whatever else it is. */
export function mergesIndirectly(write: MergeTriggers): boolean {
  return (
    (write.texts ?? []).some((text) => !!text && isMergeCommand(text)) ||
    (write.addedLabels ?? []).some(isMergeLabel) ||
    (!!write.armed && (!!write.retargets || !!write.undrafts))
  );
}
