const AFTER_FAILURE_MS = 5000;

/** A timer stands still while a laptop sleeps, and other servers move what is due, so none is set for longer. */
const LONGEST_WAIT_MS = 60_000;

/** Runs a pass when rung, one at a time, and again at the time that the pass gives. If it gives none, there is no timer. */
export class Alarm {
  readonly #pass: () => Promise<number | undefined>;
  readonly #complain: (error: unknown) => void;
  readonly #retryMs: number;
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #rung = false;
  #closed = false;

  constructor(pass: () => Promise<number | undefined>, complain: (error: unknown) => void, retryMs = AFTER_FAILURE_MS) {
    this.#retryMs = retryMs;
    this.#pass = pass;
    this.#complain = complain;
  }

  get closed(): boolean {
    return this.#closed;
  }

  ring(): void {
    this.#rung = true;
    if (!this.#closed) this.#running ??= this.#run();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#running;
    clearTimeout(this.#timer);
  }

  async #run(): Promise<void> {
    let due: number | undefined;
    do {
      this.#rung = false;
      due = await this.#pass().catch((error: unknown) => {
        this.#complain(error);
        return Date.now() + this.#retryMs;
      });
    } while (this.#rung && !this.#closed);
    clearTimeout(this.#timer);
    if (due !== undefined)
      this.#timer = setTimeout(() => this.ring(), Math.min(LONGEST_WAIT_MS, Math.max(1, due - Date.now()))).unref();
    this.#running = undefined;
  }
}
