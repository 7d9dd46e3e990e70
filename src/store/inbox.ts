import { type ExpressionBuilder, type Selectable, sql } from "kysely";
import type { Database, Tables } from "./schema.ts";

export type InboxRow = Selectable<Tables["inbox"]>;

export type NewInboxRow = Omit<InboxRow, "sequence">;

/** How one aspect of a change, an issue or a branch stood when it was last seen. */
export type SightedRow = Selectable<Tables["sighted"]>;

export type InboxOutcome = Pick<InboxRow, "state" | "handled" | "failures" | "reason" | "due_at">;

/** What the store already holds of the ids, keys and subjects that were asked about. */
export interface Held {
  rows: Pick<InboxRow, "connection" | "id" | "key">[];
  sighted: SightedRow[];
}

/** Keeps each statement under both databases' limits on parameters. */
const ROWS_AT_ONCE = 500;

function chunks<T>(items: T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / ROWS_AT_ONCE) }, (_, index) =>
    items.slice(index * ROWS_AT_ONCE, (index + 1) * ROWS_AT_ONCE),
  );
}

/** No lease or retry is put this far off, so one that is has seen the clock set back. */
const FURTHEST_DUE_MS = 15 * 60_000;

/** Accepted deliveries and the events in them, from their arrival until every subscriber has had them. */
export class InboxStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Reads, decides and writes in one transaction. Servers take turns at a connection, so none decides on old facts. */
  add<Decision extends { rows: NewInboxRow[]; sighted: SightedRow[] }>(
    connection: string,
    asked: { ids: string[]; subjects: string[]; keys: string[] },
    decide: (held: Held) => Decision,
  ): Promise<Decision> {
    return this.#db.transaction().execute(async (db) => {
      await upsert(db, [{ connection, subject: "", value: "", time: 0, revision: 0, noted_at: 0, via: "hook" }]);
      const held: Held = { rows: [], sighted: [] };
      const sighted = db.selectFrom("sighted").selectAll().where("connection", "=", connection);
      for (const some of chunks(asked.subjects))
        held.sighted.push(...(await sighted.where("subject", "in", some).execute()));
      const rows = db.selectFrom("inbox").select(["connection", "id", "key"]);
      for (const some of chunks(asked.ids))
        held.rows.push(...(await rows.where("id", "in", some).where("connection", "=", connection).execute()));
      for (const some of chunks(asked.keys)) held.rows.push(...(await rows.where("key", "in", some).execute()));

      const decision = decide(held);
      for (const some of chunks(decision.rows)) await db.insertInto("inbox").values(some).execute();
      for (const some of chunks(decision.sighted)) await upsert(db, some);
      return decision;
    });
  }

  /** Leases the events that are due, oldest first. Each goes to one of all who ask, on any server. */
  async claim(node: string, now: number, until: number, limit: number): Promise<InboxRow[]> {
    const isDue = (where: ExpressionBuilder<Tables, "inbox">) =>
      where("due_at", "<=", now).or("due_at", ">", now + FURTHEST_DUE_MS);
    const due = this.#db
      .selectFrom("inbox")
      .select("sequence")
      .where("state", "=", "pending")
      .where(isDue)
      .orderBy("due_at")
      .orderBy("sequence")
      .limit(limit);
    const claimed = await this.#db
      .updateTable("inbox")
      .set({ node, due_at: until })
      .where("sequence", "in", due)
      .where(isDue)
      .returningAll()
      .execute();
    return claimed.sort((one, other) => one.sequence - other.sequence);
  }

  /** Takes back what the last process on this node was handing out. */
  async release(node: string): Promise<void> {
    await this.#db
      .updateTable("inbox")
      .set({ node: null, due_at: sql.ref("time") })
      .where((where) => where.and({ state: "pending", node }))
      .execute();
  }

  async settle(sequences: number[], outcome: InboxOutcome): Promise<void> {
    await this.#db
      .updateTable("inbox")
      .set({ ...outcome, node: null })
      .where("sequence", "in", sequences)
      .where("state", "=", "pending")
      .execute();
  }

  /** Gives an event that was set aside a fresh start. False if it was not. */
  async revive(sequence: number, now: number): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("inbox")
      .set({ state: "pending", failures: 0, due_at: now })
      .where((where) => where.and({ sequence, state: "set-aside" }))
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }

  async nextDue(): Promise<number | undefined> {
    const { due } = await this.#db
      .selectFrom("inbox")
      .select(({ fn }) => fn.min("due_at").as("due"))
      .where("state", "=", "pending")
      .executeTakeFirstOrThrow();
    return due ?? undefined;
  }

  newest(
    filter: Partial<Pick<InboxRow, "id" | "connection" | "repository" | "state">>,
    limit: number,
    before = Number.MAX_SAFE_INTEGER,
  ): Promise<InboxRow[]> {
    return this.#db
      .selectFrom("inbox")
      .selectAll()
      .where((where) => where.and(filter))
      .where("state", "<>", "known")
      .where("sequence", "<", before)
      .orderBy("sequence", "desc")
      .limit(limit)
      .execute();
  }

  /** Removes some of the settled rows from before `time`, and says whether more may be left. */
  async prune(time: number): Promise<boolean> {
    const oldest = this.#db
      .selectFrom("inbox")
      .select(["sequence", "time"])
      .where("state", "not in", ["pending", "set-aside"])
      .orderBy("sequence")
      .limit(ROWS_AT_ONCE);
    const old = (await oldest.execute()).filter((row) => row.time < time).map(({ sequence }) => sequence);
    if (old.length > 0) await this.#db.deleteFrom("inbox").where("sequence", "in", old).execute();
    return old.length === ROWS_AT_ONCE;
  }
}

async function upsert(db: Database, rows: SightedRow[]): Promise<void> {
  await db
    .insertInto("sighted")
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(["connection", "subject"]).doUpdateSet(({ ref }) => ({
        value: ref("excluded.value"),
        time: ref("excluded.time"),
        revision: ref("excluded.revision"),
        via: ref("excluded.via"),
        noted_at: ref("excluded.noted_at"),
      })),
    )
    .execute();
}
