import type { Capability } from "./capabilities.ts";
import type { Mode } from "./modes.ts";

/**
 * `ordinary` actions need only their mode. `sensitive` ones also need a person's approval. `never` ones cannot come
 * from a session at all.
 */
export type Standing = "ordinary" | "sensitive" | "never";

export interface ActionRule {
  /** The lowest mode that may do it. */
  mode: Mode;
  standing: Standing;
  /** Completes the sentence "The session may not ...". */
  does: string;
  /** Whether it can change anything. Such an action is recorded before it is forwarded, and is never retried. */
  hasEffect: boolean;
}

const rule =
  (mode: Mode, standing: Standing, hasEffect: boolean) =>
  (does: string): ActionRule => ({ mode, standing, does, hasEffect });

const read = rule("read-only", "ordinary", false);
const review = rule("review", "ordinary", true);
const prepare = rule("maintainer", "ordinary", false);
const maintain = rule("maintainer", "ordinary", true);
const sensitive = rule("maintainer", "sensitive", true);
const never = rule("maintainer", "never", false);

/** Everything that a request can mean. Providers translate into these names, and policy knows no others. */
export const ACTIONS = {
  fetch: read("fetch"),
  read: read("read"),
  call: read("call"),

  comment: review("comment"),
  review: review("leave a review that only comments"),
  "edit-own-comment": review("edit or delete its own comment"),
  "close-finding": review("resolve the thread that Purser's review opened for a finding"),
  "reply-to-bot": review("reply to a bot's review thread"),

  "prepare-push": prepare("push"),
  push: maintain("push"),
  "upload-object": maintain("upload content"),
  "open-change": maintain("open a change"),
  "edit-change": maintain("edit a change"),
  "open-issue": maintain("open an issue"),
  "edit-issue": maintain("edit an issue"),
  label: maintain("change labels"),
  assign: maintain("change assignees"),
  "request-review": maintain("change reviewers"),
  "set-draft": maintain("change a draft state"),
  retarget: maintain("retarget a change"),
  "rerun-checks": maintain("rerun checks"),
  "resolve-bot-thread": maintain("resolve a bot's thread that it has answered"),
  "close-own": maintain("close or reopen its own change or issue"),

  merge: sensitive("merge"),
  "judge-change": sensitive("approve, reject or dismiss a review"),
  "reply-to-person": sensitive("reply to a person's review thread"),
  "resolve-thread": sensitive("resolve a person's thread or an unanswered one"),
  "close-others": sensitive("close or reopen someone else's change or issue"),
  "edit-others-comment": sensitive("edit or delete someone else's comment"),
  "push-other-branch": sensitive("push to or delete another branch"),
  "drop-commits": sensitive("drop commits that someone else wrote"),
  "change-ci": sensitive("change CI definitions"),
  tag: sensitive("change tags"),
  release: sensitive("change releases"),
  "run-workflow": sensitive("start, approve or cancel a workflow"),
  "write-public": sensitive("write to a public repository while it holds a private one"),

  administer: never("change settings, protection rules, members, hooks, keys, secrets or tokens"),
  "manage-hooks": never("change hooks"),
  "read-secrets": never("read hooks, keys, secrets or tokens"),
  "write-status": never("write statuses or check runs"),
  "skip-checks": never("skip CI or other checks, or change what they run with"),
  "bypass-merge": never("bypass the rules of a merge"),
} as const satisfies Record<string, ActionRule>;

export type ActionName = keyof typeof ACTIONS;

/** What a request is about. */
export type Resource =
  /** One repository, by the path that `Provider.repositoryKey` gives. It may or may not be granted. */
  | { kind: "repository"; path: string }
  /** Needs the credential but shows nothing private: who is signed in, a rate limit, a connector's operation. */
  | { kind: "account" }
  /** Anything else on the host. Only ever read as a stranger. */
  | { kind: "elsewhere" };

export interface RefUpdate {
  /** In full, such as `refs/heads/fix`. */
  ref: string;
  /** `create` only when the forge itself will refuse the write if the ref exists. */
  change: "create" | "update" | "delete";
  oldTip?: string;
  newTip?: string;
  /** What inspecting the commits showed. A write that names a file and no commit has nothing to inspect. */
  findings?: RefFindings;
}

export interface RefFindings {
  /** CI definitions that it changes, other than to match the default branch's. */
  ciFiles: string[];
  /** Commits by someone other than the developer that the branch would lose. */
  dropped: string[];
  /** The commits that the branch gains. Undefined when there are too many to list. */
  gained: string[] | undefined;
}

export interface Action {
  name: ActionName;
  resource: Resource;
  /** What it acts on within the resource, for the audit: `#12`, a tag, an operation's name. Never free text. */
  subject?: string;
  /** Every `push` has one, whether it came through git or an API. Policy applies the branch rule to it. */
  update?: RefUpdate;
  /** It opens, or acts on, a change by the signed-in developer. A fork's parent accepts only such writes. */
  onOwnChange?: boolean;
  /** A stranger can see its repository, so outside the grant it is worth sending without the credential that it offers. */
  isPublic?: boolean;
  /** It is about the project of its repository, which stands for that project, and the grant must name this too. */
  capability?: Capability;
  /** The labels that a `label` action adds to a change. */
  labels?: string[];
}

export function isRead(action: Action): boolean {
  return ACTIONS[action.name].mode === "read-only";
}

export function hasEffect(action: Action): boolean {
  return ACTIONS[action.name].hasEffect;
}
