import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";

export type MergeRow = Selectable<Tables["merges"]>;

export class MergeStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** False when the change already has a merge under way. */
  async add(row: Omit<MergeRow, "active_key" | "called_off_at">): Promise<boolean> {
    const { numInsertedOrUpdatedRows } = await this.#db
      .insertInto("merges")
      .values({ ...row, active_key: row.change })
      .onConflict((conflict) => conflict.column("active_key").doNothing())
      .executeTakeFirstOrThrow();
    return numInsertedOrUpdatedRows === 1n;
  }

  /** The newest that matches. */
  async latest(
    wanted: Partial<Pick<MergeRow, "id" | "owner" | "change" | "active_key">>,
  ): Promise<MergeRow | undefined> {
    return this.#db
      .selectFrom("merges")
      .selectAll()
      .where((where) => where.and(wanted))
      .orderBy("created_at", "desc")
      .limit(1)
      .executeTakeFirst();
  }

  newest(owner: string, limit: number): Promise<Pick<MergeRow, "change" | "report" | "created_at">[]> {
    return this.#db
      .selectFrom("merges")
      .select(["change", "report", "created_at"])
      .where("owner", "=", owner)
      .orderBy("created_at", "desc")
      .limit(limit)
      .execute();
  }

  async active(wanted: Partial<Pick<MergeRow, "owner" | "node">>): Promise<MergeRow[]> {
    return this.#db
      .selectFrom("merges")
      .selectAll()
      .where((where) => where.and(wanted))
      .where("active_key", "is not", null)
      .orderBy("created_at")
      .execute();
  }

  /** Of all the servers that try to take it from the same one, one succeeds. */
  async takeOver({ id, node: from }: MergeRow, node: string): Promise<boolean> {
    return (await this.#change({ id, node: from }, { node }).where("active_key", "is not", null).execute()).length > 0;
  }

  async callOff(id: string): Promise<void> {
    await this.#change({ id }, { called_off_at: Date.now() }).execute();
  }

  /** With `node`, it is undefined, and nothing is stored, unless that server is still the one that drives it. */
  report(which: { id: string; node?: string }, report: string, finished: boolean): Promise<MergeRow | undefined> {
    return this.#change(which, { report, ...(finished && { active_key: null }) }).executeTakeFirst();
  }

  #change(which: Partial<MergeRow>, changes: Partial<MergeRow>) {
    return this.#db
      .updateTable("merges")
      .set(changes)
      .where((where) => where.and(which))
      .returningAll();
  }
}
