import type { Repository } from "../policy/grant.ts";
import type { Database } from "./schema.ts";
import { NANO, type UsageLine } from "./usage.ts";

export const USAGE_GROUPS = ["model", "repository", "owner"] as const;

export type UsageGroup = (typeof USAGE_GROUPS)[number];

/** What one model, repository or person used on one day. */
export interface DayOfUsage {
  day: string;
  name: string;
  calls: number;
  tokens: number;
  /** For the tokens that had a price. */
  usd: number;
  /** The part of `tokens` whose price was unknown, and the part that a subscription covered. */
  unpricedTokens: number;
  subscriptionTokens: number;
}

export const dayOf = (time: number) => new Date(time).toISOString().slice(0, "2000-01-01".length);

const SUMMED = ["calls", "tokens", "nano_usd"] as const;

/** Spending over time. A call counts to the day on which it ended. */
export class DailyUsageStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async add(by: { owner: string; repository?: Repository }, line: UsageLine, time = Date.now()): Promise<void> {
    const { connection, model, billing, calls } = line;
    await this.#db
      .insertInto("daily_usage")
      .values({
        ...{ day: dayOf(time), owner: by.owner, connection, model, billing, calls },
        repository: by.repository ? `${by.repository.connection}/${by.repository.path}` : "",
        tokens: line.input + line.output + line.cacheRead + line.cacheWrite,
        nano_usd: Math.round((line.usd ?? 0) * NANO),
      })
      .onConflict((conflict) =>
        conflict
          .columns(["day", "owner", "repository", "connection", "model", "billing"])
          .doUpdateSet((sum) =>
            Object.fromEntries(
              SUMMED.map((name) => [name, sum(`daily_usage.${name}`, "+", sum.ref(`excluded.${name}`))]),
            ),
          ),
      )
      .execute();
  }

  /** Oldest first. With no `owner`, everybody's. */
  async since(firstDay: string, by: UsageGroup, owner: string | undefined): Promise<DayOfUsage[]> {
    const rows = await this.#db
      .selectFrom("daily_usage")
      .select(({ fn, ref }) => [
        ...(["day", "billing", ref(by).as("name")] as const),
        ...([fn.sum("calls").as("calls"), fn.sum("tokens").as("tokens"), fn.sum("nano_usd").as("nano")] as const),
      ])
      .where("day", ">=", firstDay)
      .where((where) => where.and(owner === undefined ? {} : { owner }))
      .groupBy(["day", by, "billing"])
      .orderBy("day")
      .orderBy(by)
      .execute();
    return [...Map.groupBy(rows, ({ day, name }) => `${day} ${name}`).values()].map((billed) => {
      // PostgreSQL gives a sum as text.
      const sum = (column: "calls" | "tokens" | "nano", billing?: string) =>
        billed.reduce((all, row) => all + (row.billing === (billing ?? row.billing) ? Number(row[column]) : 0), 0);
      const [{ day, name }] = billed as [(typeof rows)[number]];
      return {
        ...{ day, name, calls: sum("calls"), tokens: sum("tokens"), usd: sum("nano") / NANO },
        ...{ unpricedTokens: sum("tokens", "unknown"), subscriptionTokens: sum("tokens", "subscription") },
      };
    });
  }
}
