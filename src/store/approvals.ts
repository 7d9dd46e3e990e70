import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";

export type ApprovalRow = Selectable<Tables["approvals"]>;

export class ApprovalStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Stores a pending approval, unless the same one is pending already. Returns whichever is. */
  async addPending(row: ApprovalRow, effects: { hash: string; uses: number }[]): Promise<ApprovalRow> {
    return this.#db.transaction().execute(async (db) => {
      const { pending_key } = row;
      await db
        .updateTable("approvals")
        .set({ pending_key: null })
        .where("pending_key", "=", pending_key)
        .where("expires_at", "<=", row.created_at)
        .execute();
      // One statement, since the one that is pending could be decided between two.
      const pending = await db
        .insertInto("approvals")
        .values(row)
        .onConflict((conflict) => conflict.column("pending_key").doUpdateSet({ pending_key }))
        .returningAll()
        .executeTakeFirstOrThrow();
      if (pending.id !== row.id) return pending;
      await db
        .insertInto("approved_effects")
        .values(effects.map(({ hash, uses }) => ({ approval: row.id, hash, uses_left: uses })))
        .execute();
      return pending;
    });
  }

  async find(owner: string, id: string): Promise<ApprovalRow | undefined> {
    return this.#db
      .selectFrom("approvals")
      .selectAll()
      .where((where) => where.and({ owner, id }))
      .executeTakeFirst();
  }

  /** Those that have not lapsed, oldest first. */
  async current(
    wanted: Pick<ApprovalRow, "owner" | "state"> & Partial<Pick<ApprovalRow, "family" | "digest">>,
    now: number,
  ): Promise<ApprovalRow[]> {
    return this.#db
      .selectFrom("approvals")
      .selectAll()
      .where((where) => where.and(wanted))
      .where("expires_at", ">", now)
      .orderBy("created_at")
      .execute();
  }

  /** Undefined when it is no longer in one of the states `from`. */
  async decide(
    id: string,
    from: ApprovalRow["state"][],
    to: Pick<ApprovalRow, "state" | "expires_at" | "decided_by">,
    now: number,
  ): Promise<ApprovalRow | undefined> {
    return this.#db
      .updateTable("approvals")
      .set({ ...to, pending_key: null })
      .where("id", "=", id)
      .where("state", "in", from)
      .where("expires_at", ">", now)
      .returningAll()
      .executeTakeFirst();
  }

  /** Approvals under which this effect can still happen. */
  async covering(owner: string, hash: string, now: number): Promise<ApprovalRow[]> {
    return this.#db
      .selectFrom("approved_effects")
      .innerJoin("approvals", "approvals.id", "approved_effects.approval")
      .selectAll("approvals")
      .where((where) => where.and({ owner, hash, state: "approved" }))
      .where("uses_left", ">", 0)
      .where("expires_at", ">", now)
      .execute();
  }

  /** Of all who try for the last use, one gets it, unless the approval was taken back first. */
  async spend(approval: string, hash: string): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("approved_effects")
      .set((set) => ({ uses_left: set("uses_left", "-", 1) }))
      .where((where) => where.and({ approval, hash }))
      .where("uses_left", ">", 0)
      .where("approval", "in", (where) =>
        where.selectFrom("approvals").select("id").where("id", "=", approval).where("state", "=", "approved"),
      )
      .executeTakeFirstOrThrow();
    return numUpdatedRows === 1n;
  }

  async forgetLapsed(owner: string, before: number): Promise<void> {
    const lapsed = this.#db
      .selectFrom("approvals")
      .select("id")
      .where("owner", "=", owner)
      .where("expires_at", "<", before);
    await this.#db.deleteFrom("approved_effects").where("approval", "in", lapsed).execute();
    await this.#db.deleteFrom("approvals").where("id", "in", lapsed).execute();
  }
}
