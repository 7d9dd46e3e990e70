import type { Change, MergeMethod, Numbered } from "./forge.ts";

/** Milliseconds since 1970, by the forge's clock. Never a commit's date, which its author chooses. */
export type ForgeTime = number;

/** Whole only when nothing was `unreadable` and there are `total` items. What was read still counts. */
export interface Listing<T> {
  items: T[];
  total: number;
  /** Why some or all of it could not be read. */
  unreadable: string | null;
}

export type Reading<T> = { value: T } | { unreadable: string };

export const CHECK_STATES = ["passed", "skipped", "pending", "failed", "unrecognised"] as const;

/** The latest result of a CI job or a status. Namesakes from different workflows or apps are all listed. */
export interface Check {
  /** What a rule calls it. */
  name: string;
  workflow: string | null;
  /** The id of the app that reported it. Null where the forge does not say. */
  app: string | null;
  /** Tells it from its namesakes, and is the same on every commit. */
  identity: string;
  state: (typeof CHECK_STATES)[number];
  url: string | null;
  changedAt: ForgeTime | null;
  workflowStartedAt: ForgeTime | null;
}

/** One demand on changes into the base. Several of a type may apply, and all must be met. */
export type Rule =
  | { type: "check"; name: string; app: string | null }
  | { type: "approvals"; count: number }
  | { type: "up-to-date" | "fresh-approvals" | "code-owners" | "last-push-approval" | "requested-reviews" }
  /** The base is protected, this account may not read all of how, and the forge's merge state does not tell. */
  | { type: "hidden" }
  /** `left-to-forge` is documented, and the forge's merge state covers it. */
  | { type: "left-to-forge" | "unrecognised"; name: string };

export interface Remark {
  id: string;
  url: string;
  /** Null for a deleted account. */
  author: string | null;
  /** A person with a say in the repository. Never a bot. */
  byMaintainer: boolean;
  text: string;
  /** When it was written or last edited. */
  changedAt: ForgeTime;
}

export const REVIEW_STATES = ["approved", "changes-requested", "commented", "dismissed", "unrecognised"] as const;

/** A review that has been submitted. */
export interface SubmittedReview extends Remark {
  state: (typeof REVIEW_STATES)[number];
  submittedAt: ForgeTime;
  /** The forge counts this reviewer's approval. */
  counts: boolean;
  /** The change has been altered since. */
  stale: boolean;
}

export interface Thread {
  id: string;
  url: string;
  file: string;
  resolved: boolean;
  changedAt: ForgeTime;
  /** Given where the API cannot resolve a thread: the first comment's text, in which Purser closes its own. */
  opening?: string;
  /** The id of the last comment, given along with `opening`. */
  lastComment?: string;
}

/** `blocked` and `behind` are the forge's own word that its rules hold the change back. */
export const MERGE_STATES = ["clean", "conflicts", "behind", "blocked", "uncomputed", "unrecognised"] as const;

export const REVIEW_DECISIONS = ["approved", "required", "changes-requested", "none", "unrecognised"] as const;

/**
 * Everything that the gate judges a change by, in terms that are the same for every forge. Plain data, in which
 * "none" is spelled null and lists carry their length, so that a part that has gone missing shows.
 */
export interface Evidence {
  change: Change;
  /** What the merge driver needs besides a verdict. */
  merging: {
    /** Those that the repository and the base's rules allow, the preferred one first. */
    methods: MergeMethod[];
    /** `stack`: the forge keeps the stack itself, and merging a change also merges every open one below it. */
    route: "direct" | "queue" | "stack";
    /** On the `stack` route, the open changes below this one, bottom first. */
    below: number[];
    /** Open issues that the change says it closes. */
    closes: Numbered[];
    defaultBranch: string;
  };
  capturedAt: ForgeTime;
  /** False when the head or the base moved during every attempt at a capture. */
  steady: boolean;
  openedAt: ForgeTime;
  updatedAt: ForgeTime;
  /** The push that made the head what it is. Null where the forge does not say. */
  lastPush: { at: ForgeTime; by: string | null } | null;
  mergeState: (typeof MERGE_STATES)[number];
  /** With `blocked`: the obstacle in the forge's words, where it names one. */
  obstacle?: string;
  /** Whether the base has commits that the head lacks. */
  behind: Reading<boolean>;
  /** The text of purser.toml on the base branch, or null when it has none. */
  policyFile: Reading<string | null>;
  rules: Listing<Rule>;
  checks: Listing<Check>;
  /** On the forge's trial merge. When there are any, the forge looks for required checks here. */
  mergeChecks: Listing<Check>;
  /** On the base's tip. May be cut short unless a check on the change has failed. */
  baseChecks: Listing<Check>;
  reviews: Listing<SubmittedReview>;
  /** The forge's own summary of the reviews, where it gives one. */
  reviewDecision: (typeof REVIEW_DECISIONS)[number];
  /** People and teams who were asked for a review and have not given it. */
  awaitedReviewers: Listing<{ name: string; codeOwner: boolean }>;
  threads: Listing<Thread>;
  comments: Listing<Remark>;
  /** Open changes whose head is this one's base. */
  parents: Listing<{ number: number; url: string }>;
  /** Whether the base still has the commit from which an approving review of Purser's read the diff. No provider adds it. */
  forkPoint?: { commit: string; inBase: Reading<boolean> };
  /** Added by the installation that captured it, and never by a provider. */
  installation?: {
    reviewKey: string;
    /** When it last signed a review of this head that did not approve. A comment can be deleted, and this cannot. */
    objectedAt: number | null;
  };
}
