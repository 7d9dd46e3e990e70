import type { Selectable } from "kysely";
import type { Database, Tables } from "./schema.ts";

type Row = Selectable<Tables["model_usage"]>;

/** What some calls to one model used. */
export interface UsageLine extends Pick<Row, "connection" | "model" | "billing" | "calls" | "input" | "output"> {
  cacheRead: number;
  cacheWrite: number;
  /** Null unless `billing` is `priced`. */
  usd: number | null;
  /** The calls that ended before the router had said what they used. */
  estimatedCalls: number;
}

/** What a session and its descendants have used. */
export interface Spending {
  tokens: number;
  /** The part of `tokens` that descendants used. */
  childTokens: number;
  /** Null when a price is unknown, and when nothing was paid for by the token. */
  usd: number | null;
  models: (UsageLine & { byChildren: boolean })[];
}

/** Money is stored in whole billionths, so that sums are exact. */
export const NANO = 1e9;

/** Both databases limit the parameters of a query. */
const RUNS_IN_A_QUERY = 1000;

const SUMMED = ["calls", "estimated", "input", "output", "cache_read", "cache_write", "nano_usd"] as const;

export class UsageStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /**
   * `lineage` is the session, then its ancestors. Each gets its own copy, which outlasts the removal of a child, and
   * so does the run that one of them is working for.
   */
  async add(lineage: string[], { cacheRead, cacheWrite, usd, estimatedCalls, ...plain }: UsageLine): Promise<void> {
    const amounts = {
      ...{ cache_read: cacheRead, cache_write: cacheWrite },
      ...{ estimated: estimatedCalls, nano_usd: Math.round((usd ?? 0) * NANO) },
    };
    const payer = await this.#db
      .selectFrom("run_sessions")
      .select(["session", "paid_by"])
      .where("session", "in", lineage)
      .where("paid_by", "is not", null)
      .executeTakeFirst();
    const copyFor = (session: string, depth: number) => ({
      ...plain,
      ...amounts,
      session,
      by_children: Math.sign(depth),
    });
    const forRun = payer?.paid_by ? [copyFor(payer.paid_by, lineage.indexOf(payer.session))] : [];
    await this.#db
      .insertInto("model_usage")
      .values([...lineage.map(copyFor), ...forRun])
      .onConflict((conflict) =>
        conflict
          .columns(["session", "by_children", "connection", "model", "billing"])
          .doUpdateSet((sum) =>
            Object.fromEntries(
              SUMMED.map((name) => [name, sum(`model_usage.${name}`, "+", sum.ref(`excluded.${name}`))]),
            ),
          ),
      )
      .execute();
  }

  /** By session, for those that have used anything. */
  async of(
    sessions: { id: string } | { owner: string } | { family: string } | string[],
  ): Promise<Map<string, Spending>> {
    const rows = await this.#db
      .selectFrom("model_usage")
      .innerJoin("sessions", "sessions.id", "model_usage.session")
      .selectAll("model_usage")
      .where((where) => (Array.isArray(sessions) ? where("session", "in", ["", ...sessions]) : where.and(sessions)))
      .orderBy("by_children")
      .orderBy("model")
      .execute();
    return new Map([...Map.groupBy(rows, ({ session }) => session)].map(([id, own]) => [id, spendingOf(own)]));
  }

  /** All that was added under this id, whether or not it is a session's. */
  async total(id: string): Promise<{ tokens: number; usd: number }> {
    const rows = await this.#db.selectFrom("model_usage").selectAll().where("session", "=", id).execute();
    return { tokens: spendingOf(rows).tokens, usd: rows.reduce((sum, row) => sum + row.nano_usd, 0) / NANO };
  }

  /** By run, what its sessions used while they worked for it. */
  async ofRuns(runs: string[]): Promise<Map<string, Spending>> {
    const spending = new Map<string, Spending>();
    for (let from = 0; from < runs.length; from += RUNS_IN_A_QUERY) {
      const rows = await this.#db
        .selectFrom("model_usage")
        .selectAll()
        .where("session", "in", runs.slice(from, from + RUNS_IN_A_QUERY))
        .orderBy("model")
        .execute();
      for (const [id, own] of Map.groupBy(rows, ({ session }) => session)) spending.set(id, spendingOf(own));
    }
    return spending;
  }
}

function spendingOf(rows: Row[]): Spending {
  const tokensIn = (some: Row[]) =>
    some.reduce((sum, row) => sum + row.input + row.output + row.cache_read + row.cache_write, 0);
  const billed = new Set(rows.map(({ billing }) => billing));
  return {
    tokens: tokensIn(rows),
    childTokens: tokensIn(rows.filter(({ by_children }) => by_children)),
    usd:
      billed.has("priced") && !billed.has("unknown") ? rows.reduce((sum, row) => sum + row.nano_usd, 0) / NANO : null,
    models: rows.map(({ session: _session, by_children, cache_read, cache_write, nano_usd, estimated, ...plain }) => ({
      ...plain,
      cacheRead: cache_read,
      cacheWrite: cache_write,
      usd: plain.billing === "priced" ? nano_usd / NANO : null,
      estimatedCalls: estimated,
      byChildren: by_children === 1,
    })),
  };
}
