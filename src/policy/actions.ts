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
  /** The fields that tell one effect of this action from another. Reads have no effect. */
  effect: readonly EffectField[];
  /** What to read afterwards to tell that it happened. */
  proof: Proof;
}

export type EffectField = "subject" | "text" | "ref" | "head" | "base" | "method" | "names" | "state";

/** `tip`: the ref points at the new commit. `listed`: the new item is in its list. `state`: the subject shows it. */
export type Proof = "none" | "tip" | "listed" | "state";

const read = (does: string) => rule("read-only", "ordinary", does, [], "none");
const review = (does: string, effect: EffectField[], proof: Proof) => rule("review", "ordinary", does, effect, proof);
const maintain = (does: string, effect: EffectField[], proof: Proof) =>
  rule("maintainer", "ordinary", does, effect, proof);
const sensitive = (does: string, effect: EffectField[], proof: Proof) =>
  rule("maintainer", "sensitive", does, effect, proof);
const never = (does: string) => rule("maintainer", "never", does, [], "none");

function rule(mode: Mode, standing: Standing, does: string, effect: EffectField[], proof: Proof): ActionRule {
  return { mode, standing, does, effect, proof };
}

/** Everything that a request can mean. Providers translate into these names, and policy knows no others. */
export const ACTIONS = {
  fetch: read("fetch"),
  read: read("read"),
  call: read("call"),

  comment: review("comment", ["subject", "text"], "listed"),
  review: review("leave a review that only comments", ["subject", "head", "text"], "listed"),
  "edit-own-comment": review("edit or delete its own comment", ["subject", "text"], "state"),
  "close-finding": review(
    "resolve the thread that Purser's review opened for a finding",
    ["subject", "state"],
    "state",
  ),
  "reply-to-bot": review("reply to a bot's review thread", ["subject", "text"], "listed"),

  "prepare-push": maintain("push", [], "none"),
  push: maintain("push", ["ref", "head"], "tip"),
  "upload-object": maintain("upload content", ["subject"], "none"),
  "open-change": maintain("open a change", ["ref", "base", "text"], "listed"),
  "edit-change": maintain("edit a change", ["subject", "text"], "state"),
  "open-issue": maintain("open an issue", ["text"], "listed"),
  "edit-issue": maintain("edit an issue", ["subject", "text"], "state"),
  label: maintain("change labels", ["subject", "names"], "state"),
  assign: maintain("change assignees", ["subject", "names"], "state"),
  "request-review": maintain("change reviewers", ["subject", "names"], "state"),
  "set-draft": maintain("change a draft state", ["subject", "state"], "state"),
  retarget: maintain("retarget a change", ["subject", "base"], "state"),
  "rerun-checks": maintain("rerun checks", ["subject"], "state"),
  "resolve-bot-thread": maintain("resolve a bot's thread that it has answered", ["subject", "state"], "state"),
  "close-own": maintain("close or reopen its own change or issue", ["subject", "state"], "state"),

  merge: sensitive("merge", ["subject", "head", "base", "method", "text"], "state"),
  "judge-change": sensitive("approve, reject or dismiss a review", ["subject", "head", "state", "text"], "listed"),
  "reply-to-person": sensitive("reply to a person's review thread", ["subject", "text"], "listed"),
  "resolve-thread": sensitive("resolve a person's thread or an unanswered one", ["subject", "state"], "state"),
  "close-others": sensitive("close or reopen someone else's change or issue", ["subject", "state"], "state"),
  "edit-others-comment": sensitive("edit or delete someone else's comment", ["subject", "text"], "state"),
  "push-other-branch": sensitive("push to or delete another branch", ["ref", "head"], "tip"),
  "drop-commits": sensitive("drop commits that someone else wrote", ["ref", "head"], "tip"),
  "change-ci": sensitive("change CI definitions", ["ref", "head"], "tip"),
  tag: sensitive("change tags", ["ref", "head"], "tip"),
  release: sensitive("change releases", ["subject", "text"], "state"),
  "run-workflow": sensitive("start, approve or cancel a workflow", ["subject", "ref"], "listed"),
  "write-public": sensitive("write to a public repository while it holds a private one", ["subject"], "none"),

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

/** Whether it can change anything. Such an action is recorded before it is forwarded, and is never retried. */
export function hasEffect(action: Action): boolean {
  return ACTIONS[action.name].effect.length > 0;
}
