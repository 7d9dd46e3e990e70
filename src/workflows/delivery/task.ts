import type { Actor } from "../../broker/actor.ts";
import type { Approval, Approvals, Question } from "../../broker/approvals.ts";
import type { Intents } from "../../broker/intents.ts";
import type { MergeDriver } from "../../broker/merge/driver.ts";
import type { MergeRequests } from "../../broker/merge/requests.ts";
import type { JudgedStack } from "../../broker/stack/judge.ts";
import type { MergePlan } from "../../broker/stack/plan.ts";
import type { ActionName } from "../../policy/actions.ts";
import type { Authority } from "../../policy/authority.ts";
import type { Bounds } from "../../policy/bounds.ts";
import type { RepositoryFacts } from "../../policy/branches.ts";
import type { Repository } from "../../policy/grant.ts";
import type { Mode } from "../../policy/modes.ts";
import type { Change, Forge, Numbered, Topic } from "../../roles/forge.ts";
import type { MergeTerms } from "../../routing/merge-terms.ts";
import type { Step, Workflow } from "../../routing/workflows.ts";
import type { Located } from "../../stacks/hands.ts";
import type { RunContext } from "../engine/workflow.ts";
import type { ReviewTools } from "../review-input.ts";
import type { Staffing } from "../steps/grants.ts";
import type { Logbook } from "./logbook.ts";

// What a workflow of `purser do` is written against. Each is a `Work`, with a row in table.ts.

/** What the user asked for and confirmed. It is settled before the run starts, and nothing that the run reads alters it. */
export interface Task {
  /** The user's own words. */
  request: string;
  workflow: Workflow;
  /** The most that the run may do. It can be below the workflow's own, as for "fix it but don't push". */
  mode: Mode;
  /** False where the user said not to answer comments. */
  mayReply: boolean;
  /** False where the user said not to close issues. */
  mayClose: boolean;
  /** A change that the run opens is a draft. */
  draft: boolean;
  repository: Repository;
  /** The repository that the checkout pushes to, where it is on the same connection. It may be a fork. */
  workbench?: string;
  /** It existed when the run began, and is of a kind that the workflow's row takes. */
  target?: Target;
  /** For `supersede`. */
  replacement?: Target;
  /** The work on a change that was asked for, in order. The dispatcher runs each, and then any merge. */
  steps: Step[];
  /** Present only if the user ordered a merge. The dispatcher does it once the work is `done`. */
  merge?: OrderedMerge;
  /** For `stack`: whether to bring its layers up to date, which comes before any merge. */
  restack?: boolean;
  /** Its agent is settled if the workflow's row asks for one. The budgets are for the whole run. */
  staffing: Staffing;
  bounds: Bounds;
  /** The sensitive actions that an autonomous profile lists, which the plan showed. They need no approval. */
  permitted: ActionName[];
  /** When the user said yes to the plan. Absent if it needed none, or if only their passkey approves. */
  confirmedAt?: number;
  /** The built-in automation reviews each new head of the target, so the run waits for that and does no review of its own. */
  isReviewedAnyway?: boolean;
  /** Orders in the request that no workflow carries out. */
  leftOut: string[];
}

/** What a run's writes are held to. */
export type Terms = Pick<Task, "repository" | "workbench" | "mode" | "permitted">;

export interface Target extends Topic {
  url: string;
  title: string;
  /** When the run was asked for. */
  state: Change["state"];
}

export interface OrderedMerge extends MergeTerms {
  /** The hashes of the merges that the plan showed. There are none if there was no change yet. */
  shown?: string[];
  /** The only head that it may merge of each change, by number. */
  heads?: Record<number, string>;
}

/** A run of `purser do`. As in any run, whatever reads or changes the world goes in a step, and logging does not. */
export interface Delivery extends RunContext<DeliveryTools> {
  task: Task;
  log: Logbook;
}

export interface Ending {
  /** `blocked`: it stopped short of what was asked. `unknown`: Purser could not tell. They exit with 0, 1 and 2. */
  outcome: "done" | "blocked" | "unknown";
  /** One sentence, which heads the report. */
  summary: string;
}

/** Return `blocked` for bad news. Throw a `Failure` only where `purser runs retry` could get further. */
export type Work = (run: Delivery) => Promise<Ending>;

export const done = (summary: string): Ending => ({ outcome: "done", summary });

export const blocked = (summary: string): Ending => ({ outcome: "blocked", summary });

/** For a workflow whose row demands a target. */
export function targetOf({ task }: Delivery): Target {
  if (!task.target) throw new Error(`${task.workflow} was started without a target`);
  return task.target;
}

export { nameOf } from "../../roles/numbering.ts";

/** An approval that a run holds, and the actions that it was given for. */
export interface Leave {
  approval: string;
  actions: readonly ActionName[];
}

export interface DeliveryTools extends ReviewTools {
  /** The run's owner on the task's repository, held to the task's mode. Use its forge only to read. */
  actor(): Promise<Actor>;
  /** Judges and audits each write. One that takes an approval which `leave` is not fails with `needs-approval`. */
  judgedForge(leave?: Leave): Promise<Forge>;
  describe(path: string): Promise<RepositoryFacts>;
  authority(): Promise<Authority>;
  approvals: Pick<Approvals, "find" | "wait">;
  intents: Intents;
  merges: MergeRequests;
  driver: MergeDriver;
  person: Person;
  /** Starts or joins the built-in review of the change as it stands. `read` gives what it found, once it has ended. */
  builtInReview: { join(on: Numbered): Promise<string>; read(id: string): Promise<string | undefined> };
  stacks: {
    locate(named: Numbered, remotes: { name: string; url: string }[]): Promise<Located>;
    retarget(named: Numbered): Promise<void>;
    askForBatch(stack: JudgedStack, plan: MergePlan): Promise<Approval | undefined>;
  };
}

/** The run's owner, as steps/ask.ts reaches them. Each call is safe to repeat. */
export interface Person {
  /** A run that has ended takes their yes with it, and a retry shows them no plan. */
  hasRetried(): Promise<boolean>;
  /** Makes a pending approval, and returns its id. With `confirmed` it is given at once, unless that takes a passkey. */
  propose(question: Question, confirmed: boolean): Promise<string>;
  /** Tells their terminal and desktop that the run waits for this approval. */
  await(approval: string): Promise<void>;
  ask(key: string, text: string, choices: string[]): Promise<void>;
  answerTo(key: string): Promise<string | undefined>;
}
