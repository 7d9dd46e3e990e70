import type { Problem } from "../../platform/failure.ts";
import type { ModelCall, ReplyListener } from "../traffic/events.ts";
import type { Outcome } from "./driven.ts";
import type { Problems } from "./problems.ts";

/** One rejection may be a token that is being renewed. Left alone, some agents retry for minutes. */
const MOST_REJECTIONS = 3;

export interface HealthParts {
  problems: Problems;
  /** The one that was chosen for the task. */
  model: string | undefined;
  /** What is wrong with the router's sign-in, if anything is. */
  lapsed(): Problem | undefined;
  alive(): void;
  hopeless(problem: Problem): void;
}

/** What the proxy saw of a turn's model calls, which is more to be trusted than the agent's own account. */
export class ModelHealth {
  readonly #parts: HealthParts;
  #lastCall: Outcome | undefined;
  #rejections = 0;
  #usesChosen = false;

  constructor(parts: HealthParts) {
    this.#parts = parts;
  }

  /** Undefined unless the turn cannot have finished its work. */
  get setback(): Outcome | undefined {
    const lapsed = this.#parts.lapsed();
    return lapsed ? { kind: "failed", problem: this.#parts.problems.signIn(lapsed.message) } : this.#lastCall;
  }

  /** Purser would not send a call, as when the budget is spent. */
  refused(problem: Problem, model: string | undefined): void {
    if (model === undefined || !this.#isAside(model)) this.#lastCall = { kind: "stopped", problem };
  }

  reset(): void {
    this.#lastCall = undefined;
    this.#rejections = 0;
  }

  called({ tools, model }: ModelCall): ReplyListener {
    const { problems, alive, hopeless } = this.#parts;
    let problem = problems.model("it broke off");
    this.#usesChosen ||= model === this.#parts.model;
    alive();
    return (event) => {
      alive();
      // The turn does not depend on a side task, such as a title, which has no tools or goes to another model.
      if (tools.length === 0 || this.#isAside(model)) return;
      if (event.type === "error") {
        problem = event.status === 401 ? problems.signIn(event.message) : problems.model(event.message);
        this.#rejections = event.status === 401 ? this.#rejections + 1 : 0;
        if (this.#rejections >= MOST_REJECTIONS) hopeless(problem);
      }
      if (event.type !== "end" || event.how === "hung-up") return;
      if (event.how !== "failed") this.#rejections = 0;
      const stopped = event.problem && ({ kind: "stopped", problem: event.problem } as const);
      this.#lastCall = event.how === "failed" ? { kind: "failed", problem } : stopped;
    };
  }

  #isAside(model: string): boolean {
    return this.#usesChosen && model !== this.#parts.model;
  }
}
