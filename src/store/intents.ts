import { randomUUID } from "node:crypto";
import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";

export type IntentRow = Selectable<Tables["intents"]>;

export class IntentStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async find(owner: string, key: string): Promise<IntentRow | undefined> {
    return this.#db
      .selectFrom("intents")
      .selectAll()
      .where((where) => where.and({ owner, key }))
      .executeTakeFirst();
  }

  /** Those of these actions that may have reached the forge since then, oldest first. */
  async sentSince(owner: string, actions: readonly string[], time: number): Promise<IntentRow[]> {
    return this.#db
      .selectFrom("intents")
      .selectAll()
      .where("owner", "=", owner)
      .where("action", "in", actions)
      .where("state", "in", ["sent", "done", "unknown"])
      .where("updated_at", ">", time)
      .orderBy("updated_at")
      .execute();
  }

  /** Stores the intent unless its key is taken. Returns whichever holds the key. */
  async prepare(intent: Pick<IntentRow, "owner" | "key" | "node" | "action" | "payload">): Promise<IntentRow> {
    return this.#db
      .insertInto("intents")
      .values({ ...intent, state: "prepared", revision: randomUUID(), busy_until: 0, updated_at: Date.now() })
      .onConflict((conflict) => conflict.columns(["owner", "key"]).doUpdateSet({ key: intent.key }))
      .returningAll()
      .executeTakeFirstOrThrow();
  }

  /** Undefined when somebody else has moved it since `row` was read. */
  async move(
    { owner, key, revision }: IntentRow,
    to: Pick<IntentRow, "state"> & Partial<Pick<IntentRow, "node" | "payload" | "receipt" | "busy_until">>,
  ): Promise<IntentRow | undefined> {
    return this.#db
      .updateTable("intents")
      .set({ busy_until: 0, ...to, revision: randomUUID(), updated_at: Date.now() })
      .where((where) => where.and({ owner, key, revision }))
      .returningAll()
      .executeTakeFirst();
  }

  /** Nobody on that server is waiting for an answer any more: to any write, or only to this one. */
  async abandon(node: string, only?: Pick<IntentRow, "owner" | "key">): Promise<void> {
    await this.#db
      .updateTable("intents")
      .set({ busy_until: 0 })
      .where((where) => where.and({ ...only, node, state: "sent" }))
      .execute();
  }
}
