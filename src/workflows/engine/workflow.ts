import type { z } from "zod";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Environment } from "../../platform/paths.ts";
import type { Passage } from "../../store/runs.ts";

// What a workflow is written against. This file loads nothing, the engine least of all.

/**
 * `run` is called again from the top after each wait, crash and retry, and a step that has finished then returns what it
 * returned before. So `run` itself only decides: whatever reads or changes the world, the clock included, goes in a step.
 *
 * `Tools` is what the workflow needs from the daemon. It declares that interface, and `server/workflows.ts` fills it.
 */
export interface Workflow<Input = unknown, Result = unknown, Tools = unknown> {
  name: string;
  /** Raise it when a step's name, meaning or result changes. A run only ever continues on the version that it began with. */
  version: number;
  /** The input is stored in the clear, so it never holds a credential. */
  input: z.ZodType<Input>;
  /** The result is stored as JSON. A `Failure` that escapes ends the run with its problem and fix. */
  run(context: RunContext<Tools>, input: Input): Promise<Result>;
}

export function defineWorkflow<Input, Result, Tools = unknown>(
  workflow: Workflow<Input, Result, Tools>,
): Workflow<Input, Result, Tools> {
  return workflow;
}

/** A workflow that the daemon can run. */
export interface Provided {
  workflow: Workflow;
  toolsFor(run: RunIdentity, input: unknown): unknown;
}

/** `toolsFor` is called each time that a run is taken up. */
export function provide<Input, Result, Tools>(
  workflow: Workflow<Input, Result, Tools>,
  toolsFor: (run: RunIdentity, input: Input) => Tools | Promise<Tools>,
): Provided {
  return { workflow, toolsFor };
}

/** Where a run was asked for, which is what it takes to start sessions and reach forges as that command would have. */
export interface Origin {
  cwd: string;
  /** Once the daemon has restarted, it lacks the variables that look like credentials: those are never stored. */
  env: Environment;
  network: NetworkSettings;
}

export interface RunIdentity {
  id: string;
  owner: string;
  origin: Origin;
}

export interface RunContext<Tools = unknown> extends RunIdentity {
  tools: Tools;

  /** A workflow sets this where its sessions and commits are to outlast the run, and be found by later runs. */
  home?: string;

  /**
   * Does `work` and stores its result as JSON. A crash may cut it short at any point, so it must be safe to repeat.
   *
   * A passing failure (see `isPassing`) is tried three more times. Any other is thrown here as a `Failure`, which may be
   * caught, and `purser runs retry` does that step again. A name that is used again, as in a loop, is a new step each
   * time. Steps may run side by side if their names differ, and a wait beside them ends no sooner than they do. They do
   * not nest.
   */
  step<T>(name: string, work: (step: Step) => Promise<T> | T): Promise<T>;

  /** Says what the run is doing from here on, in a few words, such as `Challenging 3 findings`. */
  phase(title: string, step?: number): Promise<void>;

  /** For the picture of an automation's run, in which `phase` has said which step began. It is stored once, as a note is. */
  passed(passage: Passage): Promise<void>;

  /** Tells whoever follows the run, once, however often the run is taken up again. */
  note(text: string): Promise<void>;

  /** Holds nothing while it sleeps, and outlasts a restart. */
  sleep(name: string, milliseconds: number): Promise<void>;

  /**
   * Looks until `look` returns something other than undefined, and stores that. Undefined means that time ran out.
   * `look` only reads, and a passing failure of it counts as "not yet". There is no limit to the number of looks.
   */
  waitUntil<T>(name: string, look: (step: Step) => Promise<T | undefined>, options?: Waiting): Promise<T | undefined>;

  /**
   * Runs another workflow's steps as part of this run, under `prefix`. Each use of a prefix has steps of its own. When
   * that workflow's version is raised, raise this one's too.
   */
  include<Input, Result>(prefix: string, workflow: Workflow<Input, Result, Tools>, input: Input): Promise<Result>;
}

export interface Waiting {
  /** `Runs.wake(topic)` makes it look at once. Store the fact first, then wake. A run has one wait on a topic at a time. */
  topic?: string;
  /** The time between looks when nothing wakes it. 30 s by default. */
  everyMs?: number;
  /** Counted from the first look. No limit by default. */
  timeoutMs?: number;
}

/** The topic that is woken when a person answers this approval. */
export const approvalTopic = (id: string) => `approval ${id}`;

/** The topic that is woken when this run ends. */
export const endedTopic = (run: string) => `ended ${run}`;

/** The topic that is woken when this run is among the first in its lane, and one before it has ended. */
export const turnTopic = (run: string) => `turn ${run}`;

export interface Step {
  /** The same for every try of this step, and for no other step of any run: the key for a write's intent record. */
  key: string;
  /** How often a person has retried the run. A crash or a move to another server adds nothing to it. */
  retries: number;
  /** Aborted when the run is cancelled or superseded, or the daemon stops. What the step returns after that is dropped. */
  signal: AbortSignal;
  /** Unlike the context's, these are said again when the step is repeated. */
  phase(title: string): Promise<void>;
  note(text: string): Promise<void>;
  /** Call it as soon as a session has started. Its cost is then the run's, and it is stopped when the run ends. */
  adopt(session: { id: string; name: string }): Promise<void>;
}

/** For `Runs.start(workflow, input, options)`, which returns `{ run, joined }`. */
export interface StartOptions {
  owner: string;
  origin: Origin;
  /** What lists call it, such as `Review acme/app#42`. */
  title: string;
  /** While the owner has an unfinished run of this workflow with this key, starting another joins that one. */
  key?: string;
  /** Keeps the key taken after the run has ended, as for an event that must start one run however late it comes again. */
  once?: boolean;
  /** Among an owner's runs in one group, a newer run supersedes those that are unfinished. */
  group?: string;
  /** A name under which unfinished runs can be found in order, whoever owns them. It holds none of them back. */
  lane?: string;
}
