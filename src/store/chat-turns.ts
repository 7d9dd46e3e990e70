import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";

export type ChatTurnRow = Selectable<Tables["chat_turns"]>;

type Place = "connection" | "channel" | "thread";

/** What people have asked for in chat threads: the run of each request, what it settled, and what the thread was shown. */
export class ChatTurnStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** One that has this key already is left as it is. */
  async add(turn: Pick<ChatTurnRow, Place | "key" | "owner" | "chat_user">): Promise<void> {
    await this.#db
      .insertInto("chat_turns")
      .values({ ...turn, notes: "{}", shown: "{}", told: 0 })
      .onConflict((conflict) => conflict.column("key").doNothing())
      .execute();
  }

  /** Oldest first. */
  where(wanted: Partial<Pick<ChatTurnRow, Place | "key" | "owner" | "run" | "told">>): Promise<ChatTurnRow[]> {
    return this.#db
      .selectFrom("chat_turns")
      .selectAll()
      .where((where) => where.and(wanted))
      .orderBy("sequence")
      .execute();
  }

  /** The turn as it stands, which no other server shows until `release`. Undefined while another is showing it. */
  hold(key: string, teller: string, forMs: number): Promise<ChatTurnRow | undefined> {
    return this.#db
      .updateTable("chat_turns")
      .set({ teller, telling_until: Date.now() + forMs })
      .where("key", "=", key)
      .where((where) => where("teller", "is", null).or("teller", "=", teller).or("telling_until", "<", Date.now()))
      .returningAll()
      .executeTakeFirst();
  }

  async release(held: { teller: string; key?: string }): Promise<void> {
    await this.#db
      .updateTable("chat_turns")
      .set({ teller: null, telling_until: null })
      .where((where) => where.and(held))
      .execute();
  }

  async change(key: string, changes: Partial<Pick<ChatTurnRow, "run" | "notes" | "shown" | "told">>): Promise<void> {
    await this.#db.updateTable("chat_turns").set(changes).where("key", "=", key).execute();
  }
}
