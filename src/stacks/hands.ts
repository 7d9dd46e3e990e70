import type { Approval } from "../broker/approvals.ts";
import type { MergeAsk } from "../broker/merge/order.ts";
import type { MergeReport } from "../broker/merge/report.ts";
import type { JudgedStack } from "../broker/stack/judge.ts";
import type { MergeOutline, StackAsk } from "../broker/stack/plan.ts";
import type { Layer, Stack } from "../broker/stack/survey.ts";
import type { Verdict } from "../gate/verdict.ts";
import type { Problem } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import type { RunSettings } from "../policy/settings.ts";
import type { KnownRemote } from "./remote.ts";
import type { RestackReport } from "./restack-whole.ts";

// Restacking and merging a stack are written once, against `Hands`. `purser stack` lends those of a terminal, and
// `purser do` those of a durable run.

/** A layer of the stack. Undefined is the one that the user named. */
export type LayerName = Pick<Layer, "path" | "number" | "url"> | undefined;

export interface Hands {
  /** All that reads or changes the world goes in one of these. It must be safe to repeat, and return plain data. */
  step<T>(name: string, work: (reach: Reach) => Promise<T>): Promise<T>;
  note(text: string): Promise<void> | void;
  /** These two throw unless the answer is yes. */
  confirmRestack(planned: RestackReport): Promise<void>;
  /** Hears of a restack that had to come before the first merge, since what follows may throw. */
  caughtUp?(done: RestackReport): void;
  /** Why a layer must not be merged at this head, though the gate is content. It is asked just before each merge. */
  objection?(layer: Layer, head: string): Promise<Problem | undefined>;
  obtainApproval(id: string): Promise<void>;
  /** Approvals are given without being looked at, as with `--yes`. */
  approvesUnseen: boolean;
  /** The verdict once the checks have ended. A forge may go on showing the `stale` head for a moment. */
  awaitChecks(layer: LayerName, stale: string | undefined): Promise<Verdict>;
  /** Follows a merge to its end, through any queue. */
  followMerge(started: MergeReport): Promise<MergeReport>;
}

export interface Located {
  stack: Stack;
  cloneUrls: Record<string, string>;
  remotes: KnownRemote[];
}

/** What a step can reach. */
export interface Reach {
  /** Where the work was asked for. */
  place: { cwd: string; env: Environment };
  judge(layer: LayerName): Promise<JudgedStack>;
  locate(layer: LayerName, remotes: { name: string; url: string }[]): Promise<Located>;
  /** Moves the bottom layer off a merged parent's branch. */
  retarget(layer: LayerName): Promise<unknown>;
  /** Unless it is a dry run, this also asks for the one approval that the plan needs. */
  planMerge(ask: StackAsk, dryRun: boolean): Promise<MergeOutline & { approval?: Approval }>;
  requestMerge(layer: NonNullable<LayerName>, ask: Omit<MergeAsk, "change">): Promise<MergeReport>;
  /** Runs it in a session that starts from the empty repository at `cwd`, and has only `grant`. */
  startScript(script: string, cwd: string, grant: RunSettings, on: Listeners): Promise<Running>;
  /** For an approval that such a session waits for. Throws unless it is given. */
  obtainApproval(id: string): Promise<void>;
}

/** A shell script that is running in a session. */
export interface Running {
  answer(line: string): void;
  exitCode: Promise<number>;
}

export interface Listeners {
  output(chunk: Buffer): void;
  errors(chunk: Buffer): void;
}
