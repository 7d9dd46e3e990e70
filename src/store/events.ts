import { sql } from "kysely";
import type { Database } from "./schema.ts";

/** Says that the access of one session, or of all of an owner's, has changed. */
export interface AccessEvent {
  sequence: number;
  owner: string;
  session: string | null;
}

/** Events only hurry along what a lease's expiry would do anyway, so old ones are of no use. */
const KEPT_FOR_MS = 60 * 60 * 1000;

export class EventStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async announce(owner: string, session: string | null): Promise<void> {
    const time = Date.now();
    // A counter would let a later number be committed first, and a reader that had seen it would skip the earlier.
    const sequence = sql<number>`(select coalesce(max(sequence), 0) + 1 from events)`;
    const append = this.#db
      .insertInto("events")
      .values({ sequence, time, owner, session })
      .onConflict((conflict) => conflict.column("sequence").doNothing());
    while ((await append.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows === 0n);
    await this.#db
      .deleteFrom("events")
      .where("time", "<", time - KEPT_FOR_MS)
      .execute();
  }

  async after(sequence: number): Promise<AccessEvent[]> {
    return this.#db
      .selectFrom("events")
      .select(["sequence", "owner", "session"])
      .where("sequence", ">", sequence)
      .orderBy("sequence")
      .execute();
  }
}
