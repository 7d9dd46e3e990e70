import type { Database, Tables } from "./schema.ts";

export type DataKeyRow = Omit<Tables["data_key"], "only" | "restored_at" | "restored_from">;

/** The one row that holds the key which everything else is encrypted under. */
export class DataKeyStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  read(): Promise<DataKeyRow | undefined> {
    return this.#db.selectFrom("data_key").select(["installation", "generation", "wrapped"]).executeTakeFirst();
  }

  /** When the store was last put back from a backup, or 0. */
  async restoredAt(): Promise<number> {
    return (await this.#db.selectFrom("data_key").select("restored_at").executeTakeFirst())?.restored_at ?? 0;
  }

  /** Of servers that start together on an empty store, one's row is kept, and all get that one. */
  add(row: DataKeyRow): Promise<DataKeyRow> {
    return this.#db
      .insertInto("data_key")
      .values({ ...row, only: 1 })
      .onConflict((conflict) => conflict.column("only").doUpdateSet({ only: 1 }))
      .returning(["installation", "generation", "wrapped"])
      .executeTakeFirstOrThrow();
  }

  /** False when somebody else has changed it since `from` was read. */
  async replace(from: DataKeyRow, to: Partial<DataKeyRow>): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("data_key")
      .set(to)
      .where("wrapped", "=", from.wrapped)
      .executeTakeFirstOrThrow();
    return numUpdatedRows === 1n;
  }
}
