import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { InboxRow } from "../../store/inbox.ts";
import { type Arrival, admit, type Receipt } from "./admission.ts";
import { batched } from "./batches.ts";
import { Dispatcher, type DispatcherParts, eventOf, type Subscriber } from "./dispatcher.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

/** Longer than any forge offers to redeliver. */
const KEPT_FOR_MS = 30 * DAY_MS;

export function noSuchEvent(id: string): Failure {
  const message = `There is no event with the id ${printable(id)}.`;
  return new Failure({ code: "no-such-event", message, fix: "purser events lists those of the last 30 days." });
}

/** Where every event arrives, however it came, and where subscribers get it from. */
export class Inbox {
  readonly #parts: DispatcherParts;
  readonly #subscribers = new Map<string, Subscriber>();
  readonly #doors = new Map<string, (arrival: Arrival) => Promise<Receipt>>();
  #dispatcher: Dispatcher | undefined;
  #prunedAt = 0;

  constructor(parts: DispatcherParts) {
    this.#parts = parts;
  }

  /**
   * Call it before `resume`. A subscriber gets each event at least once, so it keys its effect by `event.key`. It has
   * 30 s, in which it should start a run and not do the work. If it throws, it alone is given the event again.
   */
  subscribe(name: string, subscriber: Subscriber): void {
    if (this.#dispatcher) throw new Error(`${name} subscribed after events had begun to be handed out.`);
    this.#subscribers.set(name, subscriber);
  }

  /** Begins to hand out events, first those that the last process left. Call it only while holding the daemon's lock. */
  async resume(): Promise<void> {
    const { store, node, complain } = this.#parts;
    this.#dispatcher = new Dispatcher(this.#parts, this.#subscribers);
    await store.inbox.release(node).catch(complain);
    this.#dispatcher.wake();
  }

  wake(): void {
    this.#dispatcher?.wake();
  }

  async close(): Promise<void> {
    await this.#dispatcher?.close();
  }

  /** Resolves once it is on disk, and only then may the sender be told. What was seen before starts nothing. */
  async accept(connection: string, arrival: Arrival): Promise<Receipt> {
    const door =
      this.#doors.get(connection) ?? batched((all: Arrival[]) => admit(this.#parts.store.inbox, connection, all));
    this.#doors.set(connection, door);
    const receipt = await door(arrival);
    if (receipt.events.length > 0) this.#announce();
    this.#prune().catch(this.#parts.complain);
    return receipt;
  }

  /** The caller checks who may see it. */
  async find(id: string): Promise<{ row: InboxRow; event: StoredEvent | undefined }> {
    const [row] = await this.#parts.store.inbox.newest({ id: printable(id) }, 1);
    if (!row) throw noSuchEvent(id);
    return { row, event: eventOf(row) };
  }

  /** Hands an event that was set aside to the subscribers that failed at it. */
  async retry(row: InboxRow): Promise<void> {
    if (await this.#parts.store.inbox.revive(row.sequence, Date.now())) return this.#announce();
    throw new Failure({
      code: "nothing-to-retry",
      message: `Event ${row.id} has not been set aside.`,
      fix: "purser events --state set-aside lists those that have.",
    });
  }

  #announce(): void {
    const { replicas } = this.#parts;
    if (replicas?.leads === false) replicas.tell("inbox");
    else this.wake();
  }

  async #prune(): Promise<void> {
    if (Date.now() - this.#prunedAt < DAY_MS) return;
    this.#prunedAt = Date.now();
    while (await this.#parts.store.inbox.prune(this.#prunedAt - KEPT_FOR_MS));
  }
}
