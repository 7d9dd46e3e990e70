import { defineWorkflow, OpenWorkflow, Worker } from "openworkflow";
import type { Backend, ClaimWorkflowRunParams, WorkflowRun } from "openworkflow/internal";
import type { StoreLocation } from "../../store/open.ts";
import { asBackend, type CallBackend, connectBackend } from "./backend.ts";
import { SET_BACK_MS } from "./clock.ts";
import { Interrupted, PASS_MS, PassedOn } from "./failures.ts";
import { legKey, WORKFLOW_NAME } from "./forgetting.ts";
import { type History, historyOf, type Outcomes } from "./history.ts";

/** One execution in the engine. A run is a chain of these: a retry starts the next, and so does growing long. */
export interface Leg {
  id: string;
  leg: number;
}

/** A leg that this process has claimed. Whatever `record` or `pause` throws must be thrown back to the engine. */
export interface Claim extends Leg {
  execution: string;
  history: History;
  record(key: string, work: () => Promise<string>): Promise<string>;
  /** Returns when this pause is over, and throws while it is not. */
  pause(name: string, topic: string, until: Date): Promise<unknown>;
}

type Execute = (claim: Claim) => Promise<void>;

interface LegInput extends Leg {
  inherited: Outcomes;
}

/** The most runs that one daemon works on at a time. Those that wait do not count. */
const MOST_AT_ONCE = 64;

/** The engine's own limits. */
const LEASE_MS = 30_000;
const MOST_ATTEMPTS = 1000;

/** Sooner than the engine does, so that a server which is cut off has most of a lease left in which to let go. */
const EXTEND_EVERY_MS = 4000;

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A timer can fire a moment before the clock agrees that it is time. */
const TIMER_SLACK_MS = 2;

/** Workflows' failures never reach the engine. What does is trouble with a database, which ends no run. */
const KEEP_TRYING = { maximumAttempts: 0, maximumInterval: "10s" } as const;

const SPEC = { name: WORKFLOW_NAME, retryPolicy: KEEP_TRYING };

/** The calls with which the engine lets go of an execution. */
const LETTING_GO: (keyof Backend)[] = [
  "sleepWorkflowRun",
  "failWorkflowRun",
  "rescheduleWorkflowRunAfterFailedStepAttempt",
];

/** OpenWorkflow, woken when there is work instead of polling for it. */
export class Engine {
  readonly #backend: Backend;
  readonly #call: CallBackend;
  readonly #client: OpenWorkflow;
  readonly #execute: Execute;
  readonly #complain: (error: unknown) => void;
  readonly #alarms = new Map<string, NodeJS.Timeout>();
  /** The executions under way here, by the id under which each holds its lease. */
  readonly #held = new Map<string, string>();
  /** By the same id, from before a claim is asked for until the engine has let go. */
  readonly #workers = new Map<string, Worker>();
  /** What each execution that is about to pause will listen to. */
  readonly #topics = new Map<string, string>();
  #claiming: Promise<void> | undefined;
  #again = false;
  #lastExtended = Date.now();
  #closed = false;

  static async open(location: StoreLocation, execute: Execute, complain: (error: unknown) => void) {
    return new Engine(await connectBackend(location), execute, complain);
  }

  private constructor(call: CallBackend, execute: Execute, complain: (error: unknown) => void) {
    this.#call = call;
    this.#execute = execute;
    this.#complain = complain;
    this.#backend = asBackend(async (method, parameters) => {
      const answer = await call(method, parameters);
      if (LETTING_GO.includes(method)) this.#setAlarm(answer as WorkflowRun);
      return answer;
    });
    this.#client = new OpenWorkflow({ backend: this.#backend });
  }

  /** Returns the leg's execution, which is the same however often this is called. */
  async begin({ id, leg }: Leg, inherits: string | null): Promise<string> {
    const earlier = inherits === null ? null : await this.#backend.getWorkflowRun({ workflowRunId: inherits });
    const inherited = earlier ? (await this.#historyOf(earlier)).outcomes : {};
    const input: LegInput = { id, leg, inherited };
    const { workflowRun } = await this.#client.runWorkflow(SPEC, input, { idempotencyKey: legKey(input) });
    this.claim();
    return workflowRun.id;
  }

  /** For an execution whose holder is known to be dead, so that nobody waits for its lease to end. */
  async takeOver(workflowRunId: string): Promise<"interrupted" | "waiting" | "lost"> {
    const execution = await this.#backend.getWorkflowRun({ workflowRunId });
    if (!execution?.availableAt) return "lost";
    const { workerId } = execution;
    if (workerId === null || this.#workers.has(workerId)) {
      this.#setAlarm(execution);
      return "waiting";
    }
    await this.#release(workflowRunId, workerId);
    return "interrupted";
  }

  async cancel(workflowRunId: string): Promise<void> {
    clearTimeout(this.#alarms.get(workflowRunId));
    this.#alarms.delete(workflowRunId);
    // It is refused for one that has just ended. Any other that is missed ends by itself when it is next claimed.
    await this.#client.cancelWorkflowRun(workflowRunId).catch(() => {});
  }

  /** Removes the record of these legs, and of all before them. */
  async forget(last: Leg[]): Promise<void> {
    await this.#call(
      "forget",
      last.flatMap(({ id, leg }) => Array.from({ length: leg + 1 }, (_, each) => legKey({ id, leg: each }))),
    );
  }

  async wake(topic: string): Promise<void> {
    const { workflowRunIds } = await this.#client.sendSignal({ signal: topic });
    if (workflowRunIds.length > 0) this.claim();
  }

  /** Takes up whatever is due, in the background. */
  claim(): void {
    this.#again = true;
    this.#claiming ??= this.#claimAll()
      .catch(this.#complain)
      .finally(() => {
        this.#claiming = undefined;
        if (this.#again && !this.#closed) this.claim();
      });
  }

  /** Call it once the executions under way have been told to stop. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#claiming;
    await Promise.all([...this.#workers.values()].map((worker) => worker.stop()));
    for (const alarm of this.#alarms.values()) clearTimeout(alarm);
    await this.#backend.stop();
  }

  async #claimAll(): Promise<void> {
    this.#again = false;
    // After a laptop has slept, its own leases have lapsed, and it would take its running steps from itself.
    if (Math.abs(Date.now() - this.#lastExtended) > EXTEND_EVERY_MS) {
      this.#lastExtended = Date.now();
      for (const [workerId, workflowRunId] of this.#held)
        await this.#backend
          .extendWorkflowRunLease({ workflowRunId, workerId, leaseDurationMs: LEASE_MS })
          .catch(() => {});
    }
    while (!this.#closed && this.#held.size < MOST_AT_ONCE && (await this.#claimOne()));
  }

  /** A worker asks the database once for each free place that it has, so each execution gets a worker with one. */
  async #claimOne(): Promise<boolean> {
    let claimed: WorkflowRun | null = null;
    const backend = asBackend(async (method, parameters) => {
      if (method !== "claimWorkflowRun") return this.#backend[method](parameters as never);
      const request = parameters as ClaimWorkflowRunParams;
      this.#workers.set(request.workerId, worker);
      try {
        claimed = await this.#backend.claimWorkflowRun(request);
        return claimed;
      } finally {
        if (!claimed) this.#workers.delete(request.workerId);
      }
    });
    const workflow = defineWorkflow<unknown, void>(SPEC, async ({ step }) => {
      const execution = claimed as WorkflowRun & { workerId: string };
      const { id, leg } = execution.input as unknown as LegInput;
      this.#held.set(execution.workerId, execution.id);
      try {
        await this.#execute({
          ...{ id, leg, execution: execution.id, history: await this.#historyOf(execution) },
          record: (name, work) => step.run({ name, retryPolicy: KEEP_TRYING }, work),
          pause: (name, signal, timeout) => {
            this.#topics.set(execution.id, signal);
            return step.waitForSignal({ name, signal, timeout }).then(() => this.#topics.delete(execution.id));
          },
        });
      } catch (error) {
        // Whoever comes next need not wait as after a failure.
        if (error instanceof PassedOn) await this.#pass(execution.id, execution.workerId).catch(() => {});
        else if (error instanceof Interrupted) await this.#release(execution.id, execution.workerId).catch(() => {});
        throw error;
      } finally {
        const wasFull = this.#held.size >= MOST_AT_ONCE;
        this.#held.delete(execution.workerId);
        void worker.stop().then(() => this.#workers.delete(execution.workerId));
        if (wasFull) this.claim();
      }
    });
    const worker: Worker = new Worker({ backend, workflows: [workflow] });
    return (await worker.tick()) > 0;
  }

  async #release(workflowRunId: string, workerId: string): Promise<void> {
    await this.#backend.sleepWorkflowRun({ workflowRunId, workerId, availableAt: new Date() });
  }

  /** It sets no alarm here, or this server would be the first to ask for it again. */
  async #pass(workflowRunId: string, workerId: string): Promise<void> {
    await this.#call("sleepWorkflowRun", { workflowRunId, workerId, availableAt: new Date(Date.now() + PASS_MS) });
  }

  async #historyOf({ id, input }: WorkflowRun): Promise<History> {
    const { data } = await this.#backend.listStepAttempts({ workflowRunId: id, limit: MOST_ATTEMPTS });
    return historyOf((input as unknown as LegInput).inherited, data);
  }

  #setAlarm({ id, availableAt }: WorkflowRun): void {
    clearTimeout(this.#alarms.get(id));
    const topic = this.#topics.get(id);
    this.#topics.delete(id);
    if (!availableAt) return void this.#alarms.delete(id);
    const ring = () => {
      this.#alarms.delete(id);
      // The time has passed and the clock has been set back. A wait would not look again until that had caught up.
      if (topic && availableAt.getTime() - Date.now() > SET_BACK_MS) this.wake(topic).catch(this.#complain);
      this.claim();
    };
    const delay = Math.max(0, availableAt.getTime() - Date.now()) + TIMER_SLACK_MS;
    this.#alarms.set(id, setTimeout(ring, Math.min(delay, LONGEST_TIMER_MS)).unref());
  }
}
