import { Failure, type Problem } from "../platform/failure.ts";
import type { Evidence } from "./evidence.ts";

/** `semi-linear` rebases, and then makes a merge commit. */
export const MERGE_METHODS = ["merge", "squash", "rebase", "semi-linear"] as const;

export type MergeMethod = (typeof MERGE_METHODS)[number];

/** A change or an issue, on the connection that the forge serves. */
export interface Numbered {
  /** The repository, in the form that `RepositoryHost.repositoryKey` gives. */
  path: string;
  number: number;
  /** On a change that the forge returns, where it numbers them apart from issues and `#7` would be an issue. */
  sign?: "!";
}

/** Some forges number changes and issues apart, so a call that serves both is told which is meant. */
export interface Topic extends Numbered {
  kind: "change" | "issue";
}

/** A `Topic` that is a change unless it says otherwise. */
export type ChangeOrTopic = Numbered & Partial<Topic>;

export interface Person {
  /** Undefined for a deleted account. */
  login: string | undefined;
  isBot: boolean;
}

/** A pull request or merge request. */
export interface Change extends Numbered {
  url: string;
  title: string;
  author: Person;
  state: "open" | "closed" | "merged";
  draft: boolean;
  /** `path` is undefined once the fork that it came from is gone. */
  head: { path: string | undefined; branch: string; commit: string };
  base: { branch: string };
  labels: string[];
  /** The forge will merge it by itself: it is in a merge queue, or has auto-merge armed. Only evidence says `unknown`. */
  pendingMerge: "queued" | "auto-merge" | "unknown" | undefined;
  mergeCommit: string | undefined;
}

export interface Comment {
  id: string;
  url: string;
  author: Person;
  text: string;
}

export interface Review extends Comment {
  commit: string | undefined;
  state: "approved" | "changes-requested" | "commented" | "dismissed" | "pending";
}

/** A conversation on a line of a change. */
export interface ReviewThread {
  id: string;
  url: string;
  file: string;
  /** Undefined once the line has gone. */
  line: number | undefined;
  resolved: boolean;
  resolvedBy: Person | undefined;
  comments: Comment[];
}

/** Lines that lie within one hunk of a change's diff. They are counted from 1, and inclusive. */
export interface DiffPosition {
  /** As the head names the file, or the base if it was deleted. */
  path: string;
  side: "new" | "old";
  startLine: number;
  endLine: number;
}

export interface InlineComment extends DiffPosition {
  text: string;
}

/** What a forge's comments can hold. */
export interface CommentStyle {
  longestText: number;
  /** The info string of a code block that offers to replace the lines commented on. Absent where there is none. */
  suggestionInfo?(position: DiffPosition, replacement: string): string | undefined;
}

/** A check as a verdict lists it. */
export interface NamedCheck {
  name: string;
  url?: string;
}

/** What Purser says of a change's head, among its checks. */
export interface Status {
  name: string;
  state: "passed" | "pending" | "failed";
  /** One line, of at most 140 characters. */
  description: string;
}

export interface Issue extends Numbered {
  url: string;
  title: string;
  text: string;
  author: Person;
  labels: string[];
  /** Their logins. */
  assignees: string[];
  state: "open" | "closed";
}

export interface MergeOrder {
  /** The forge must refuse the merge if the head is anything else. */
  head: string;
  method: MergeMethod;
  route: Evidence["merging"]["route"];
  title?: string;
  message?: string;
}

/** What the forge says of a merge that it has accepted. `pending` comes with a ticket to ask about it by. */
export type MergeProgress = { state: "merged" | "queued" } | { state: "pending"; ticket: string };

/** What a provider cannot do, so that callers need never ask which provider it is. */
export interface ForgeCapabilities {
  mergeQueues: boolean;
  nativeStacks: boolean;
  conditionalReads: boolean;
  /** Set where changes are numbered apart from issues, and written with this in place of `#`. Each `Change` has it too. */
  changeSign?: "!";
  /** Set where a change is a draft for as long as its title starts like this. */
  draftPrefix?: RegExp;
  /** Set where a repository's issues are those of a project that it shares with others. */
  issuesBelongTo?: "project";
  /**
   * What most forges have and this one has not: assignees on a change, more than one on an issue, a record of who
   * resolved a thread, and a repository that still answers to its name after a rename.
   */
  lacks?: ("change-assignees" | "several-assignees" | "thread-resolvers" | "former-names")[];
}

/**
 * `permanent`: the forge did nothing, and would do the same again. `passing`: it did nothing, and may later.
 * `unclear`: a write may or may not have happened.
 */
export type Persistence = "permanent" | "passing" | "unclear";

/** Every failure of a `Forge` method. A write that throws anything else must be taken as unclear. */
export class ForgeFailure extends Failure {
  readonly persistence: Persistence;

  constructor(problem: Problem, persistence: Persistence) {
    super(problem);
    this.persistence = persistence;
  }
}

const PASSING_TROUBLE = ["unreachable", "forge-unclear", "forge-busy", "rate-limited"];

/** Whether a read that failed like this is worth repeating later. It goes by the code, which outlasts the API. */
export function isPassingTrouble(error: unknown): error is Failure {
  return error instanceof Failure && PASSING_TROUBLE.includes(error.problem.code);
}

/** Lists are whole, or the call throws: one that cannot be read is never "none". */
export interface ForgeReads {
  change(change: Numbered): Promise<Change | undefined>;
  /** What its author wrote about a change. Empty if there is no such change. */
  description(change: Numbered): Promise<string>;
  /** Open changes into `path`, from the given branch or into the given one. */
  openChanges(path: string, filter?: { head?: { path: string; branch: string }; base?: string }): Promise<Change[]>;
  /** The change that merged this branch of `path` as it now stands. Only recent changes are looked at. */
  mergedFrom(path: string, branch: string, tip: string): Promise<{ number: number; base: string } | undefined>;
  /** Of a change or an issue, oldest first. */
  comments(on: ChangeOrTopic): Promise<Comment[]>;
  reviews(change: Numbered): Promise<Review[]>;
  threads(change: Numbered): Promise<ReviewThread[]>;
  /** Whether this person may write to the repository. */
  hasSay(path: string, login: string): Promise<boolean>;
  /** The logins of those who have been asked for a review. */
  requestedReviewers(change: Numbered): Promise<string[]>;
  /** Undefined when the check has no log or report. Absent where the forge keeps none that Purser can read. */
  checkLog?(path: string, commit: string, check: NamedCheck): Promise<string | undefined>;
  /** One page of them, the newest first. */
  newestIssues(path: string): Promise<Issue[]>;
  /** Every one, the oldest first. */
  openIssues(path: string): Promise<Issue[]>;
  issue(issue: Numbered): Promise<Issue | undefined>;
  /** What a change has in common with an issue. A merged one is `closed`. */
  topic(on: Topic): Promise<Issue | undefined>;
  /** The names of the labels that the repository defines. */
  labels(path: string): Promise<string[]>;
  /** The text of a small file on a branch, or on the default one. Undefined when there is none. */
  file(path: string, name: string, branch?: string): Promise<string | undefined>;
  branchTip(path: string, branch: string): Promise<string | undefined>;
  /** Whether `commit` is in the history of `tip`. Both are full ids. */
  isAncestor(path: string, commit: string, tip: string): Promise<boolean>;
  /** What merging `head` into `base` would add, as a patch. Undefined where the forge cannot give it for that commit. */
  patch(change: Numbered, base: string, head: string): Promise<string | undefined>;
  /** Throws a permanent failure, with the forge's reason, once the merge has failed. */
  mergeProgress(change: Numbered, ticket: string): Promise<MergeProgress>;
  links: {
    change(change: Numbered): string;
    commit(path: string, commit: string): string;
    clone(path: string): string;
  };
}

/** Each sends its write once, and never repeats it. Only the broker calls these. */
export interface ForgeWrites {
  addComment(on: ChangeOrTopic, text: string): Promise<Comment>;
  /** Where `resolveThread` is absent, this must also take the id of a comment in a thread. */
  editComment(on: ChangeOrTopic, id: string, text: string): Promise<void>;
  /** A review that only comments, on that commit. Each of `inline` starts a thread. One bad position may fail it all. */
  addReview(change: Numbered, commit: string, text: string, inline?: InlineComment[]): Promise<Review>;
  openChange(
    path: string,
    proposal: { head: { path: string; branch: string }; base: string; title: string; text: string; draft?: boolean },
  ): Promise<Change>;
  retarget(change: Numbered, base: string): Promise<void>;
  openIssue(path: string, title: string, text: string): Promise<Issue>;
  /** A field that is left out stays as it is. */
  edit(on: Topic, fields: { title?: string; text?: string }): Promise<void>;
  /** A label that the repository lacks is created. */
  addLabels(on: ChangeOrTopic, names: string[]): Promise<void>;
  /** One that it does not have is passed over. */
  removeLabels(on: Topic, names: string[]): Promise<void>;
  /** Replaces them all. */
  setAssignees(on: Topic, logins: string[]): Promise<void>;
  setDraft(change: Numbered, draft: boolean): Promise<void>;
  closeChange(change: Numbered): Promise<void>;
  requestReviews(change: Numbered, logins: string[]): Promise<void>;
  /** These three are absent where the forge's API cannot do it. */
  replyToThread?(thread: string, text: string): Promise<void>;
  resolveThread?(thread: string): Promise<void>;
  /** False for a check that the forge did not run and cannot ask for again. */
  rerunCheck?(path: string, commit: string, check: NamedCheck): Promise<boolean>;
  /** Replaces any status of that name on the head. It must leave the other checks in the evidence as they were. */
  setStatus?(change: Change, status: Status): Promise<void>;
  closeIssue(issue: Numbered): Promise<void>;
  reopenIssue(issue: Numbered): Promise<void>;
  deleteBranch(path: string, branch: string): Promise<void>;
  /** Never arms auto-merge, and never uses an admin's bypass. */
  merge(change: Numbered, order: MergeOrder): Promise<MergeProgress>;
}

export interface EvidenceSource {
  /** One consistent snapshot. What cannot be read is marked so in it; only a missing change or forge throws. */
  evidence(change: Numbered): Promise<Evidence>;
  /** A cheap look for watching: the same text means that a new snapshot is very unlikely to differ. */
  pulse(change: Numbered, head: string): Promise<string>;
}

/** Changes and issues on one connection, as one account. */
export interface Forge extends ForgeReads, ForgeWrites, EvidenceSource {
  readonly capabilities: ForgeCapabilities;
  readonly commentStyle: CommentStyle;
}
