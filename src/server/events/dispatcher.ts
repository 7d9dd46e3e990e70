import { Failure, messageOf, sentenceOf } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { InboxOutcome, InboxRow, InboxStore } from "../../store/inbox.ts";
import { Alarm } from "./alarm.ts";
import { batched } from "./batches.ts";

/** The waits after each failure. One more, and the event is set aside. */
const RETRY_DELAYS_MS = [1000, 10_000, 60_000, 300_000];

const HANDLER_LIMIT_MS = 30_000;
const LEASE_MS = 2 * HANDLER_LIMIT_MS;
const MOST_IN_HAND = 256;
const LONGEST_REASON = 1000;

export type Subscriber = (event: StoredEvent) => Promise<unknown>;

export interface DispatcherParts {
  store: { inbox: InboxStore };
  node: string;
  complain(error: unknown): void;
  /** One server hands all events out, which keeps those of a change in order. The others only tell it of them. */
  replicas?: { leads: boolean; tell(topic: "inbox"): void };
  retryDelaysMs?: number[];
  handlerLimitMs?: number;
}

export function eventOf({ id, key, connection, time, happening }: InboxRow): StoredEvent | undefined {
  return happening === null ? undefined : { ...JSON.parse(happening), id, key, connection, time };
}

/** The events of one change, issue, branch or thread are handed out in order. All others go side by side. */
function laneOf(event: StoredEvent): string {
  if ("topic" in event)
    return JSON.stringify([event.connection, event.repository, event.topic.kind, event.topic.number]);
  if ("branch" in event) return JSON.stringify([event.connection, event.repository, event.branch]);
  return "thread" in event ? JSON.stringify([event.connection, event.channel, event.thread]) : event.key;
}

/** Hands each stored event to every subscriber, at least once. It is woken, and has a timer only while one is due. */
export class Dispatcher {
  readonly #parts: DispatcherParts;
  readonly #subscribers: ReadonlyMap<string, Subscriber>;
  readonly #lanes = new Map<string, Promise<void>>();
  readonly #inHand = new Set<number>();
  readonly #alarm: Alarm;
  #wasFull = false;

  readonly #finish = batched(async (sequences: number[]) => {
    await this.#parts.store.inbox.settle(sequences, {
      state: "done",
      handled: JSON.stringify([...this.#subscribers.keys()]),
      failures: 0,
      reason: null,
      due_at: null,
    });
    return sequences;
  });

  constructor(parts: DispatcherParts, subscribers: ReadonlyMap<string, Subscriber>) {
    this.#parts = parts;
    this.#subscribers = subscribers;
    this.#alarm = new Alarm(() => this.#takeWhatIsDue(), parts.complain);
  }

  wake(): void {
    this.#alarm.ring();
  }

  /** Waits for the subscribers that have been called. What is left goes to the next process. */
  async close(): Promise<void> {
    await this.#alarm.close();
    await Promise.all(this.#lanes.values());
  }

  async #takeWhatIsDue(): Promise<number | undefined> {
    const { store, node, replicas } = this.#parts;
    if (replicas?.leads === false) return undefined;
    const now = Date.now();
    for (const row of await store.inbox.claim(node, now, now + LEASE_MS, MOST_IN_HAND - this.#inHand.size))
      this.#enqueue(row);
    // While there is no room, whatever is in hand wakes this again when it is settled.
    this.#wasFull = this.#inHand.size >= MOST_IN_HAND;
    return this.#wasFull ? undefined : store.inbox.nextDue();
  }

  #enqueue(row: InboxRow): void {
    const event = eventOf(row);
    if (!event || this.#inHand.has(row.sequence)) return;
    this.#inHand.add(row.sequence);
    const lane = laneOf(event);
    let failed = true;
    const turn = (this.#lanes.get(lane) ?? Promise.resolve())
      .then(async () => {
        failed = this.#alarm.closed || !(await this.#handOut(row, event));
      })
      .catch(this.#parts.complain)
      .finally(() => {
        this.#inHand.delete(row.sequence);
        if (this.#lanes.get(lane) === turn) this.#lanes.delete(lane);
        if (this.#wasFull || failed) this.wake();
      });
    this.#lanes.set(lane, turn);
  }

  /** Whether every subscriber has now had it. */
  async #handOut(row: InboxRow, event: StoredEvent): Promise<boolean> {
    const { store, complain, retryDelaysMs = RETRY_DELAYS_MS } = this.#parts;
    const handled: string[] = JSON.parse(row.handled);
    const reasons: string[] = [];
    const calls = [...this.#subscribers]
      .filter(([name]) => !handled.includes(name))
      .map(async ([name, subscriber]) => {
        try {
          await this.#withinLimit(subscriber(event));
          handled.push(name);
        } catch (error) {
          if (!(error instanceof Failure)) complain(error);
          reasons.push(`${name}: ${error instanceof Failure ? sentenceOf(error.problem) : messageOf(error)}`);
        }
      });
    await Promise.all(calls);
    if (reasons.length === 0) return this.#finish(row.sequence).then(() => true);

    const delay = retryDelaysMs[row.failures];
    const next: Pick<InboxOutcome, "state" | "due_at"> =
      delay === undefined ? { state: "set-aside", due_at: null } : { state: "pending", due_at: Date.now() + delay };
    await store.inbox.settle([row.sequence], {
      ...next,
      handled: JSON.stringify(handled),
      failures: row.failures + 1,
      reason: printable(shorten(reasons.join(" "), LONGEST_REASON).toWellFormed()),
    });
    return false;
  }

  async #withinLimit(work: Promise<unknown>): Promise<void> {
    const { handlerLimitMs = HANDLER_LIMIT_MS } = this.#parts;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`It did not finish in ${handlerLimitMs / 1000} s.`)), handlerLimitMs);
    });
    await Promise.race([work, late]).finally(() => clearTimeout(timer));
  }
}
