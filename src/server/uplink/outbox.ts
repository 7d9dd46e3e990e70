import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { LARGEST_MESSAGE } from "../../platform/link/wire.ts";
import type { Desk, Entry, Records } from "../nodes/protocol.ts";

const MOST_ENTRIES = 200;
const FULL_BATCH = 1024 * 1024;
const AGAIN_AFTER_MS = 250;

/** Leaves room for the rest of a batch, and for how a link writes values. */
const LARGEST_ENTRY = LARGEST_MESSAGE / 2;

const TOO_LARGE = { code: "too-large", message: "A record is too large to send.", fix: "It has been left out." };

interface Pending extends PromiseWithResolvers<void> {
  entry: Entry;
  size: number;
}

/** Delivers a node's records in order, however often the link drops. Their numbers let a server take each once. */
export class Outbox {
  readonly #desk: () => Promise<Pick<Desk, "book">>;
  readonly #pending: Pending[] = [];
  #numbered = 0;

  /** `desk` waits for a link, and throws once there will be none. */
  constructor(desk: () => Promise<Pick<Desk, "book">>) {
    this.#desk = desk;
  }

  /** Resolves once the store has it. */
  async send<K extends keyof Records>(kind: K, ...args: Parameters<Records[K]>): Promise<void> {
    const size = Buffer.byteLength(JSON.stringify(args));
    if (size > LARGEST_ENTRY) throw new Failure(TOO_LARGE);
    const pending = { ...Promise.withResolvers<void>(), entry: { number: ++this.#numbered, kind, args }, size };
    if (this.#pending.push(pending) === 1) void this.#deliver();
    return pending.promise;
  }

  async #deliver(): Promise<void> {
    try {
      while (this.#pending.length > 0) {
        const desk = await this.#desk();
        const batch = this.#nextBatch();
        const refusals = await desk.book(batch).catch(() => pause(AGAIN_AFTER_MS));
        if (!refusals) continue;
        for (const [index, { resolve, reject }] of this.#pending.splice(0, batch.length).entries()) {
          if (refusals[index]) reject(refusals[index]);
          else resolve();
        }
      }
    } catch (error) {
      for (const { reject } of this.#pending.splice(0)) reject(error);
    }
  }

  #nextBatch(): Entry[] {
    const batch: Entry[] = [];
    let total = 0;
    for (const { entry, size } of this.#pending) {
      total += size;
      if (batch.push(entry) === MOST_ENTRIES || total >= FULL_BATCH) break;
    }
    return batch;
  }
}
