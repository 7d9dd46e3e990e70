import type { Database } from "./schema.ts";

/** What each person has cleared from their inbox. */
export class DismissalStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** It is remembered until `expires_at`. */
  async add(owner: string, keys: string[], expires_at: number): Promise<void> {
    await this.#db.deleteFrom("dismissals").where("expires_at", "<=", Date.now()).execute();
    if (keys.length === 0) return;
    await this.#db
      .insertInto("dismissals")
      .values(keys.map((key) => ({ owner, key, expires_at })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async of(owner: string): Promise<Set<string>> {
    const rows = await this.#db
      .selectFrom("dismissals")
      .select("key")
      .where("owner", "=", owner)
      .where("expires_at", ">", Date.now())
      .execute();
    return new Set(rows.map(({ key }) => key));
  }
}
