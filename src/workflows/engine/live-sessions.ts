import type { RunStore } from "../../store/runs.ts";

/**
 * The sessions that runs have started and not yet stopped. They are stored, since a run can end on another server than
 * the one that started them. A session which a person has since resumed is no longer the run's to stop.
 */
export class LiveSessions {
  readonly #runs: RunStore;
  readonly #stopSession: (id: string) => Promise<unknown>;

  constructor(runs: RunStore, stopSession: (id: string) => Promise<unknown>) {
    this.#runs = runs;
    this.#stopSession = stopSession;
  }

  async stop(run: string, session: string): Promise<void> {
    await this.#stopSession(session);
    await this.#runs.letGo(run, session);
  }

  async stopAll(run: string): Promise<void> {
    await Promise.all((await this.#runs.heldSessions(run)).map((session) => this.stop(run, session)));
  }
}
