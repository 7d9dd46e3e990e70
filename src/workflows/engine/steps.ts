import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { RunHappening, RunRow } from "../../store/runs.ts";
import { SET_BACK_MS } from "./clock.ts";
import { HandedOver, isPassing, problemOf, StepFailure } from "./failures.ts";
import { type Outcome, standingOutcome } from "./history.ts";
import { Halt, type Pass } from "./pass.ts";
import type { Step, Waiting } from "./workflow.ts";

/** One for each retry. */
const PAUSES_MS = [1000, 2000, 4000];

/** A step that the daemon dies in this often may be what kills it. */
const MOST_CRASHES = 5;

const LOOK_EVERY_MS = 30_000;

const LONGEST_TEXT = 2000;

/** What steps need from the daemon. */
export interface StepHost {
  tell(happening: RunHappening, key?: string): Promise<void>;
  adopt(session: string): Promise<void>;
  stopSession(id: string): Promise<unknown>;
  wake(topic: string): Promise<void>;
  complain(error: unknown): void;
}

/** `key` is unique within the run, and `name` is what people are told. */
export interface Named {
  key: string;
  name: string;
}

export const asLine = (text: string) => printable(shorten(text, LONGEST_TEXT).replace(/\s+/g, " ").toWellFormed());

/** Does the steps and waits of one pass, or recalls how they ended. */
export class Steps {
  readonly #pass: Pass;
  readonly #run: RunRow;
  readonly #host: StepHost;

  constructor(pass: Pass, run: RunRow, host: StepHost) {
    this.#pass = pass;
    this.#run = run;
    this.#host = host;
  }

  do<T>(named: Named, work: (step: Step) => Promise<T> | T): Promise<T> {
    return this.#outcome(named, () => this.#record(named.key, () => this.#try(named, work))) as Promise<T>;
  }

  async sleep(named: Named, milliseconds: number): Promise<void> {
    const until = await this.do({ ...named, key: `${named.key} until` }, () => Date.now() + milliseconds);
    await this.#outcome(named, async () => {
      // With more left than there was to begin with, it has been woken on time by a clock that was set back.
      const isOver = (leftMs: number) => leftMs <= 0 || leftMs > milliseconds + SET_BACK_MS;
      await this.#pauseUntil(named, () => (isOver(until - Date.now()) ? undefined : new Date(until)));
      return this.#record(named.key, async () => ({}));
    });
  }

  async waitUntil<T>(named: Named, look: (step: Step) => Promise<T | undefined>, waiting: Waiting) {
    const { topic, everyMs = LOOK_EVERY_MS, timeoutMs } = waiting;
    const { retries } = this.#run;
    const peek = async (): Promise<Outcome | undefined> => {
      try {
        const value = await look(this.#stepFor(named.key, []));
        return value === undefined ? undefined : { value: asStored(value) };
      } catch (error) {
        return isPassing(error) ? undefined : this.#failure(error);
      }
    };
    // A retry gets the whole time again.
    const deadline =
      timeoutMs === undefined || this.#recall(named.key)
        ? Infinity
        : await this.do({ ...named, key: `${named.key} deadline ${retries}` }, () => Date.now() + timeoutMs);

    return this.#outcome(named, async () => {
      let found: Outcome | undefined;
      const nextLook = async () => {
        found = await peek();
        return found || Date.now() >= deadline ? undefined : new Date(Math.min(Date.now() + everyMs, deadline));
      };
      await this.#pauseUntil(named, nextLook, topic).catch(async (halt: unknown) => {
        // The engine drops a wake that came between the look and the pause. From here on it keeps them.
        if (topic && halt instanceof Halt && halt.end.kind === "parked" && (await peek())) await this.#host.wake(topic);
        throw halt;
      });
      return this.#record(named.key, async () => found ?? { retries, timedOut: true });
    }) as Promise<T | undefined>;
  }

  /** Pauses for as long as `next` gives a time to pause until. */
  async #pauseUntil({ key, name }: Named, next: () => Promise<Date | undefined> | Date | undefined, topic?: string) {
    const { history, pause } = this.#pass.claim;
    for (let round = 0; ; round++) {
      const label = `${key} pause ${round}`;
      const earlier = history.pauses.get(label);
      if (earlier === "over") continue;
      // The engine knows when an open one ends.
      const until = earlier === "open" ? new Date() : await next();
      if (!until) return;
      this.#pass.signal.throwIfAborted();
      if (!earlier) this.#pass.spendAttempt();
      await pause(label, topic ?? `${this.#run.id} ${key}`, until).catch((signal: Error) => {
        throw signal.name === "SleepSignalError" ? new Halt({ kind: "parked", signal, waitingFor: name }) : signal;
      });
    }
  }

  #recall(key: string): Outcome | undefined {
    return standingOutcome(this.#pass.claim.history, key, this.#run.retries);
  }

  async #outcome({ key, name }: Named, reach: () => Promise<Outcome>): Promise<unknown> {
    const outcome = await this.#pass.track(async () => this.#recall(key) ?? reach());
    if ("problem" in outcome) throw new StepFailure(outcome.problem, name);
    return "value" in outcome ? outcome.value : undefined;
  }

  async #record(key: string, reach: () => Promise<Outcome>): Promise<Outcome> {
    const { signal, claim } = this.#pass;
    this.#pass.spendAttempt();
    const text = await claim.record(key, async () => {
      signal.throwIfAborted();
      const outcome = await reach();
      // What a step makes of being cut short, such as "the agent did not finish", must not stand as its result.
      signal.throwIfAborted();
      return JSON.stringify(outcome);
    });
    return JSON.parse(text);
  }

  async #try({ key, name }: Named, work: (step: Step) => unknown): Promise<Outcome> {
    const { signal, claim } = this.#pass;
    if (claim.history.cutShort.filter((each) => each === key).length >= MOST_CRASHES) {
      const message = `The daemon died ${MOST_CRASHES} times during the step "${name}".`;
      const fix = "Look for the cause in the daemon's log.";
      return this.#failure(new Failure({ code: "step-keeps-crashing", message, fix }));
    }
    for (let tries = 0; ; tries++) {
      const sessions: string[] = [];
      try {
        return { value: asStored(await work(this.#stepFor(key, sessions))) };
      } catch (error) {
        if (!(signal.reason instanceof HandedOver)) await Promise.all(sessions.map(this.#host.stopSession));
        signal.throwIfAborted();
        if (tries === PAUSES_MS.length || !isPassing(error)) return this.#failure(error);
        await this.#host.tell({ type: "setback", step: name, problem: problemOf(error) });
        await pause(PAUSES_MS[tries], undefined, { signal });
      }
    }
  }

  #failure(error: unknown): Outcome {
    if (!(error instanceof Failure) && !this.#pass.signal.aborted) this.#host.complain(error);
    return { retries: this.#run.retries, problem: problemOf(error) };
  }

  #stepFor(key: string, sessions: string[]): Step {
    const { signal } = this.#pass;
    // Steps call these from callbacks, where nobody would hear of a failure.
    const say = (type: "phase" | "note") => async (text: string) => {
      if (!signal.aborted) await this.#host.tell({ type, text: asLine(text) }).catch(this.#host.complain);
    };
    return {
      ...{ key: `${this.#run.id}/${key}`, retries: this.#run.retries, signal },
      ...{ phase: say("phase"), note: say("note") },
      adopt: async ({ id, name }) => {
        sessions.push(id);
        await this.#host.adopt(id);
        // It was still starting when the run's other sessions were stopped.
        if (signal.aborted && !(signal.reason instanceof HandedOver)) await this.#host.stopSession(id);
        signal.throwIfAborted();
        await this.#host.tell({ type: "session", name });
      },
    };
  }
}

/** Throws for a value that JSON cannot hold, while that still counts as the step's own failure. */
export function asStored<T>(value: T): T {
  return JSON.parse(JSON.stringify({ value })).value;
}
