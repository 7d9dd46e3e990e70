import { globMatcher, withPlainBrackets } from "../platform/glob.ts";
import type { RefUpdate } from "./actions.ts";
import { type Grant, type Repository, sameRepository } from "./grant.ts";
import { AS_ACCOUNT, ask, type Decision, liftedBy, refuse } from "./refusal.ts";

export interface RepositoryFacts {
  /** Undefined when the forge does not say. */
  defaultBranch: string | undefined;
  visibility: "public" | "private";
  /** The repository that this one is a fork of. */
  parent?: string;
}

/** Who else has a claim on a branch. Anything that cannot be read is `unknown`. */
export type BranchStanding = "free" | "protected" | "heads-others-change" | "unknown";

export interface BranchFacts {
  defaultBranch: string | undefined;
  /** The branches of this repository that the session, or its family, created. */
  created: readonly string[];
  /** Of the branch that the session started on. Needed only when `dependsOnStanding` says so. */
  startStanding: BranchStanding;
}

const BRANCH_PREFIX = "refs/heads/";

const CLAIMS: Record<Exclude<BranchStanding, "free">, string> = {
  protected: "is protected",
  "heads-others-change": "heads someone else's change",
  unknown: "may be protected, and the forge does not say",
};

export function branchOf(ref: string): string | undefined {
  return ref.startsWith(BRANCH_PREFIX) ? ref.slice(BRANCH_PREFIX.length) : undefined;
}

export function isGlob(pattern: string): boolean {
  return pattern.includes("*");
}

export function branchMatcher(patterns: readonly string[]): (branch: string) => boolean {
  return globMatcher(patterns.map(withPlainBrackets));
}

/** The branch whose standing must be looked up before `update` can be decided, if there is one. */
export function dependsOnStanding(grant: Grant, repository: Repository, update: RefUpdate): string | undefined {
  const branch = branchOf(update.ref);
  const startedThere = sameRepository(repository, grant.workbench) && branch === grant.workbench?.branch;
  return startedThere && update.change !== "create" ? branch : undefined;
}

/** The branch rule. It holds for `git push` and for writes to refs and files through an API alike. */
export function decideRef(grant: Grant, repository: Repository, update: RefUpdate, facts: BranchFacts): Decision {
  const branch = branchOf(update.ref);
  if (update.ref.startsWith("refs/tags/")) return ask("tag");
  // A branch called HEAD, refs/heads/main or tags/v1 would stand in for another ref wherever a short name is used.
  if (!branch || /^(head$|refs\/|heads\/|tags\/|remotes\/|[0-9a-f]{40}$|[0-9a-f]{64}$)/i.test(branch)) {
    const message = `${update.ref} is not an ordinary branch.`;
    return refuse({ code: "ref-not-a-branch", message, fix: "Push to a branch with a plain name." });
  }
  if (grant.namedBranches.includes(branch)) return AS_ACCOUNT;

  const instead = (code: string, message: string) => liftedBy(code, message, "--branch", branch, "Push a new branch");
  if (facts.defaultBranch === undefined) {
    return refuse(instead("default-branch-unknown", "The forge does not say which branch is the default."));
  }
  // Some servers keep refs on file systems that ignore letter case.
  if (branch.toLowerCase() === facts.defaultBranch.toLowerCase()) {
    return refuse(instead("default-branch", `${branch} is the default branch.`));
  }
  if (update.change === "create" || facts.created.includes(branch)) return AS_ACCOUNT;
  if (branchMatcher(grant.branches)(branch)) return AS_ACCOUNT;

  if (dependsOnStanding(grant, repository, update) === undefined) {
    return ask("push-other-branch", instead("other-branch", `${branch} is not one of this session's branches.`));
  }
  if (facts.startStanding === "free") return AS_ACCOUNT;
  return ask("push-other-branch", instead("other-branch", `${branch} ${CLAIMS[facts.startStanding]}.`));
}
