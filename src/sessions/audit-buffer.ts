import type { AuditEntry } from "../store/audit.ts";

const FLUSH_AFTER_MS = 200;
const FULL_BATCH = 1000;
const LARGEST_BACKLOG = 100_000;

/** Batches the audit of reads and refusals. A write's entry does not come this way: it is committed first. */
export class AuditBuffer {
  readonly #write: (entries: AuditEntry[]) => Promise<void>;
  readonly #failed: (error: unknown) => void;
  #pending: AuditEntry[] = [];
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> = Promise.resolve();
  #inFlight = 0;

  constructor(write: (entries: AuditEntry[]) => Promise<void>, failed: (error: unknown) => void) {
    this.#write = write;
    this.#failed = failed;
  }

  /** The store is failing or far behind. What cannot be audited is not allowed. */
  get full(): boolean {
    return this.#pending.length + this.#inFlight >= LARGEST_BACKLOG;
  }

  add(entry: AuditEntry): void {
    if (this.full) return;
    if (this.#pending.push(entry) === FULL_BATCH) void this.flush();
    else this.#schedule();
  }

  /** Never rejects. What could not be written is kept, and tried again. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushing = this.#flushing.then(async () => {
      while (this.#pending.length > 0) {
        const batch = this.#pending.splice(0, FULL_BATCH);
        const more = this.#pending.length > 0;
        this.#inFlight = batch.length;
        try {
          await this.#write(batch);
        } catch (error) {
          this.#pending = [...batch, ...this.#pending];
          this.#failed(error);
          break;
        } finally {
          this.#inFlight = 0;
        }
        if (!more) break;
      }
      if (this.#pending.length > 0) this.#schedule();
    });
    return this.#flushing;
  }

  #schedule(): void {
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_AFTER_MS).unref();
  }
}
