import type { Database } from "./schema.ts";
import { NANO } from "./usage.ts";

interface Amount {
  tokens: number;
  usd: number;
}

/** What the model calls under way, on every node, have set aside of a person's month. */
export class BudgetHoldStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Replaces all that the session holds. */
  async set(session: string, month: string, { tokens, usd }: Amount): Promise<void> {
    const held = { month, tokens: Math.ceil(tokens), nano_usd: Math.floor(usd * NANO) };
    await (held.tokens + held.nano_usd === 0
      ? this.#db.deleteFrom("budget_holds").where("session", "=", session).execute()
      : this.#db
          .insertInto("budget_holds")
          .values({ session, ...held })
          .onConflict((conflict) => conflict.column("session").doUpdateSet(held))
          .execute());
  }

  /** A session that has ended, or whose node is lost, holds nothing. */
  async ofOthers(session: string, month: string): Promise<Amount> {
    const rows = await this.#db
      .selectFrom("budget_holds")
      .innerJoin("sessions", "sessions.id", "budget_holds.session")
      .select(["tokens", "nano_usd"])
      .where((where) => where.and({ month, state: "running" }))
      .where("session", "!=", session)
      .execute();
    const sum = (column: "tokens" | "nano_usd") => rows.reduce((total, row) => total + row[column], 0);
    return { tokens: sum("tokens"), usd: sum("nano_usd") / NANO };
  }
}
