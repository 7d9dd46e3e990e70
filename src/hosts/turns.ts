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

  constructor(key: string) {
    this.key = key;
  }

  /** Resolves when `take` is no longer wanted. */
  async takeWith(take: Take): Promise<void> {
    if (this.#isOver) return;
    this.#handTo(take);
    await this.#change.promise;
  }

  async report(tool: string, input: unknown): Promise<string> {
    const call = { id: crypto.randomUUID(), tool, input };
    while (!this.#isOver) {
      const changed = this.#change.promise;
      const answering = this.#take?.(call).catch((error: unknown) =>
        isCutOff(error) ? changed : Promise.reject(error),
      );
      const answer = await Promise.race([answering ?? changed, changed]);
      if (answer !== undefined) return answer;
    }
    throw noSuchTool(tool);
  }

  end(): void {
    this.#isOver = true;
    this.#handTo(undefined);
  }

  #handTo(take: Take | undefined): void {
    this.#take = take;
    this.#change.resolve(undefined);
    this.#change = Promise.withResolvers();
  }
}
