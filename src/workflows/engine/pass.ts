import type { Claim } from "./engine.ts";
import { Interrupted } from "./failures.ts";

/** Well within the engine's limit of 1,000, and few enough to read back each time that a wait looks again. */
const ATTEMPTS_IN_A_LEG = 250;

/** How long a step that ignores its signal is waited for. */
const GRACE_MS = 10_000;

export type PassEnd =
  | { kind: "returned"; result: unknown }
  | { kind: "threw"; error: unknown }
  /** Every branch waits. `signal` tells the engine until when. */
  | { kind: "parked"; signal: unknown; waitingFor: string }
  /** The run goes on in a new leg. */
  | { kind: "full" }
  /** Aborted, or a database failed. Neither is the workflow's doing, and it is not told. */
  | { kind: "broken"; error: unknown };

/** Thrown from `Pass.track` to say that this branch goes no further for now. */
export class Halt extends Error {
  readonly end: PassEnd;

  constructor(end: PassEnd) {
    super(end.kind);
    this.end = end;
  }
}

/**
 * One call of a workflow's function, from the top until it ends or has to wait.
 *
 * A branch that must stop is left with a promise that never settles, so no `catch` or `finally` in a workflow can take
 * a wait or a restart for a failure. The pass ends once no other branch has a step under way.
 */
export class Pass {
  readonly claim: Claim;
  readonly #abort = new AbortController();
  readonly #quiet = Promise.withResolvers<void>();
  #attempts: number;
  #underWay = 0;
  #end: PassEnd | undefined;

  constructor(claim: Claim) {
    this.claim = claim;
    this.#attempts = claim.history.attempts;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  async run(workflow: () => Promise<unknown>): Promise<PassEnd> {
    if (!this.signal.aborted) {
      workflow().then(
        (result) => this.#finish({ kind: "returned", result }),
        (error: unknown) => this.#finish({ kind: "threw", error }),
      );
    }
    await this.#quiet.promise;
    this.#abort.abort(new Interrupted("The run is not being worked on here any more."));
    return this.#end as PassEnd;
  }

  interrupt(why: Interrupted): void {
    this.#finish({ kind: "broken", error: why });
  }

  /** Everything that a workflow awaits goes through here. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    if (this.signal.aborted) return new Promise(() => {});
    this.#underWay++;
    try {
      const value = await work();
      if (!this.signal.aborted) return value;
    } catch (error) {
      if (!(error instanceof Halt)) this.#finish({ kind: "broken", error });
      else if (!this.signal.aborted && this.#end?.kind !== "full") this.#end = error.end;
    } finally {
      this.#underWay--;
      this.#settleWhenQuiet();
    }
    return new Promise(() => {});
  }

  /** Call it before asking the engine for anything new. */
  spendAttempt(): void {
    if (this.#attempts++ >= ATTEMPTS_IN_A_LEG) throw new Halt({ kind: "full" });
  }

  #finish(end: PassEnd): void {
    if (this.signal.aborted) return;
    this.#end = end;
    this.#abort.abort(end.kind === "broken" ? end.error : new Interrupted("The run has ended."));
    if (this.#underWay > 0) setTimeout(this.#quiet.resolve, GRACE_MS).unref();
    this.#settleWhenQuiet();
  }

  #settleWhenQuiet(): void {
    // A branch whose step has just finished gets its turn to begin the next.
    setImmediate(() => this.#end && this.#underWay === 0 && this.#quiet.resolve());
  }
}
