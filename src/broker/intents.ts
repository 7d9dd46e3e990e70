import { setTimeout as pause } from "node:timers/promises";
import { Failure, messageOf, type Problem } from "../platform/failure.ts";
import type { ActionName } from "../policy/actions.ts";
import { ForgeFailure } from "../roles/forge.ts";
import { isStoreFailure } from "../store/failures.ts";
import type { IntentRow, IntentStore } from "../store/intents.ts";

/** Longer than any write, with its wait for the forge to finish, is allowed to take. */
const BUSY_MS = 10 * 60_000;
const POLL_MS = 50;

/** A write that was cut off may still be on its way through the forge. */
const READ_BACK_DELAYS_MS = [0, 300, 1200];

/** One of Purser's own writes. */
export interface Intent<Receipt> {
  /** The same for every attempt at the same effect. */
  key: string;
  action: ActionName;
  payload: unknown;
  /** A person has seen that an earlier attempt's outcome is unknown, and wants another. */
  again?: boolean;
  /** Commits the audit's record, before anything is sent. */
  audit(): Promise<void>;
  write(): Promise<unknown>;
  /** The proof that it has happened, read from the forge. Undefined when there is none. */
  readBack(): Promise<Receipt | undefined>;
}

export type WriteOutcome<Receipt> =
  { outcome: "done"; receipt: Receipt } | { outcome: "failed" | "unknown"; problem: Problem; passing?: boolean };

/** The one way in which Purser itself writes: store, mark as sent, write, read back. */
export class Intents {
  readonly #store: IntentStore;
  readonly #node: string;
  readonly #wait: (ms: number) => Promise<unknown>;
  readonly #stranded = new Set<{ owner: string; key: string }>();

  constructor(store: IntentStore, node: string, wait: (ms: number) => Promise<unknown> = pause) {
    this.#store = store;
    this.#node = node;
    this.#wait = wait;
  }

  /** Whether the write may already have reached the forge. */
  async wasSent(owner: string, key: string): Promise<boolean> {
    const row = await this.#store.find(owner, key);
    return row !== undefined && row.state !== "prepared" && row.state !== "failed";
  }

  async perform<Receipt>(owner: string, intent: Intent<Receipt>): Promise<WriteOutcome<Receipt>> {
    await this.freeStranded();
    return this.#perform(owner, intent).catch((error: unknown) => {
      if (isStoreFailure(error)) this.#stranded.add({ owner, key: intent.key });
      throw error;
    });
  }

  /** A write whose end could not be stored looks busy, and would hold up the next attempt for minutes. */
  async freeStranded(): Promise<void> {
    for (const intent of this.#stranded) {
      await this.#store.abandon(this.#node, intent);
      this.#stranded.delete(intent);
    }
  }

  async #perform<Receipt>(owner: string, intent: Intent<Receipt>): Promise<WriteOutcome<Receipt>> {
    const record = {
      owner,
      key: intent.key,
      node: this.#node,
      action: intent.action,
      payload: JSON.stringify(intent.payload),
    };
    let row: IntentRow | undefined = await this.#store.prepare(record);
    // A person cannot have seen the outcome of an attempt that ended while this call was waiting.
    const again = intent.again === true && row.state === "unknown";
    for (; ; row = await this.#store.find(owner, intent.key)) {
      if (!row) throw new Error("an intent has vanished");
      if (row.state === "done") return { outcome: "done", receipt: JSON.parse(row.receipt ?? "null") };
      if (row.state === "sent" && row.busy_until > Date.now()) {
        await pause(POLL_MS);
        continue;
      }
      if (row.state === "sent" || row.state === "unknown") {
        const found = await this.#look(intent);
        if (found.receipt !== undefined || !found.read || !again)
          return this.#settle(row, found.receipt, "an earlier attempt was cut off");
      }
      const sent = await this.#store.move(row, {
        state: "sent",
        node: this.#node,
        payload: record.payload,
        busy_until: Date.now() + BUSY_MS,
      });
      if (sent) return this.#send(sent, intent);
    }
  }

  async #send<Receipt>(sent: IntentRow, intent: Intent<Receipt>): Promise<WriteOutcome<Receipt>> {
    let doubt = "the forge accepted it, but does not show it";
    let started = false;
    try {
      await intent.audit();
      started = true;
      await intent.write();
    } catch (error) {
      if (!started || (error instanceof ForgeFailure && error.persistence !== "unclear")) {
        await this.#store.move(sent, { state: "failed" });
        const passing = error instanceof ForgeFailure && error.persistence === "passing";
        if (error instanceof Failure) return { outcome: "failed", problem: error.problem, passing };
        throw error;
      }
      doubt = messageOf(error).replace(/\.$/, "");
    }
    return this.#settle(sent, (await this.#look(intent)).receipt, doubt);
  }

  /** `read` is false when the last look failed, which proves nothing either way. */
  async #look<Receipt>(intent: Intent<Receipt>): Promise<{ receipt?: Receipt; read: boolean }> {
    let read = false;
    for (const delay of READ_BACK_DELAYS_MS) {
      if (delay > 0) await this.#wait(delay);
      const found = await intent.readBack().then(
        (receipt) => ({ receipt, read: true }),
        () => ({ receipt: undefined, read: false }),
      );
      if (found.receipt !== undefined) return found;
      read = found.read;
    }
    return { read };
  }

  async #settle<Receipt>(row: IntentRow, receipt: Receipt | undefined, doubt: string): Promise<WriteOutcome<Receipt>> {
    if (receipt !== undefined) {
      await this.#store.move(row, { state: "done", receipt: JSON.stringify(receipt) });
      return { outcome: "done", receipt };
    }
    await this.#store.move(row, { state: "unknown" });
    const message = `It is not known whether the forge acted: ${doubt}.`;
    return {
      outcome: "unknown",
      problem: {
        code: "outcome-unknown",
        message,
        fix: "Look on the forge. Purser sends it again only if you repeat the command.",
      },
    };
  }
}
