import { noSuchTool } from "../agents/tools/reporting.ts";
import type { ReportCall } from "./host.ts";
import { isCutOff } from "./problems.ts";

type Take = (call: ReportCall) => Promise<string>;

/**
 * An agent's turn in a run. Its reports wait here while no server is there to take them, so the agent notices nothing
 * when its run moves from one server to another.
 */
export class Turn {
  readonly key: string;
  #take: Take | undefined;
  #isOver = false;
  /** Resolves when the taker is replaced, or the turn is over. */
  #change = Promise.withResolvers<undefined>();
  #last: { text: string; answer: Promise<string>; during: unknown } | undefined;

  constructor(key: string) {
    this.key = key;
  }

  /** Resolves when `take` is no longer wanted. */
  async takeWith(take: Take): Promise<void> {
    if (this.#isOver) return;
    this.#handTo(take);
    await this.#change.promise;
  }

  /** An agent's call goes by way of a server. If that has changed, the same call again is one whose answer was lost. */
  report(tool: string, input: unknown): Promise<string> {
    const text = JSON.stringify([tool, input]);
    const isRetry = this.#last?.text === text && this.#last.during !== this.#change && !this.#isOver;
    const answer = (isRetry && this.#last?.answer) || this.#ask({ id: crypto.randomUUID(), tool, input });
    this.#last = { text, answer, during: this.#change };
    return answer;
  }

  end(): void {
    this.#isOver = true;
    this.#handTo(undefined);
  }

  async #ask(call: ReportCall): Promise<string> {
    while (!this.#isOver) {
      const changed = this.#change.promise;
      const answering = this.#take?.(call).catch((error: unknown) =>
        isCutOff(error) ? changed : Promise.reject(error),
      );
      const answer = await Promise.race([answering ?? changed, changed]);
      if (answer !== undefined) return answer;
    }
    throw noSuchTool(call.tool);
  }

  #handTo(take: Take | undefined): void {
    this.#take = take;
    this.#change.resolve(undefined);
    this.#change = Promise.withResolvers();
  }
}
