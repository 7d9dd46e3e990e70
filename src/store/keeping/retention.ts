import { sql } from "kysely";
import type { Database } from "../schema.ts";
import { type Period, TABLE_NAMES, TABLES } from "./tables.ts";

/** Each statement is short, so that the store is never held for long. */
const ROWS_AT_ONCE = 1000;
const RUNS_AT_ONCE = 50;

/** A write that was on its way when its run was cancelled ends after the run. */
const LATE_WRITE_MS = 60 * 60_000;

const MAY_GO_ON = ["running", "waiting", "paused"] as const;

/** What the engine must forget of a run: one execution for each leg. */
export interface Legs {
  id: string;
  leg: number;
}

/** Removes what is past its time. Each generator does one short piece of work, and yields how many rows that removed. */
export class RetentionStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Entries that allowed one of the `spared` actions stay. */
  async *audit(before: number, spared: readonly string[]): AsyncGenerator<number> {
    for (let from = { time: 0, id: 0 }; ; ) {
      const rows = await this.#db
        .selectFrom("audit")
        .select(["id", "time", "action", "decision"])
        .where(sql`(time, id)`, ">", sql`(${from.time}, ${from.id})`)
        .where("time", "<", before)
        .orderBy("time")
        .orderBy("id")
        .limit(ROWS_AT_ONCE)
        .execute();
      const ids = rows.filter((row) => row.decision !== "allow" || !spared.includes(row.action)).map(({ id }) => id);
      if (ids.length > 0) await this.#db.deleteFrom("audit").where("id", "in", ids).execute();
      yield ids.length;
      if (rows.length < ROWS_AT_ONCE) return;
      from = rows.at(-1) ?? from;
    }
  }

  /** A child cannot be resumed without its parent, nor a run without its sessions. */
  async isNeeded({ id, family }: { id: string; family: string }): Promise<boolean> {
    const [child, run] = await Promise.all([
      this.#db
        .selectFrom("sessions")
        .select("id")
        .where((where) => where.and({ family, parent: id }))
        .executeTakeFirst(),
      this.#db
        .selectFrom("run_sessions")
        .innerJoin("runs", (on) =>
          on.on((row) => row("runs.id", "in", [row.ref("run_sessions.run"), row.ref("held_by")])),
        )
        .select("runs.id")
        .where("session", "=", id)
        .where("runs.state", "in", MAY_GO_ON)
        .executeTakeFirst(),
    ]);
    return child !== undefined || run !== undefined;
  }

  /** A run stays while it is paused, and while any of its sessions is kept. `forget` comes first, so a crash leaves no orphan. */
  async *runs(before: number, forget: (runs: Legs[]) => Promise<void>): AsyncGenerator<number> {
    const expired = this.#db
      .selectFrom("runs")
      .select(["id", "leg", "sequence"])
      .where("ended_at", "<", before)
      .where("state", "!=", "paused")
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom("run_sessions")
              .innerJoin("sessions", "sessions.id", "run_sessions.session")
              .select("session")
              .whereRef("run_sessions.run", "=", "runs.id"),
          ),
        ),
      );
    for (let after = 0; ; ) {
      const runs = await expired.where("sequence", ">", after).orderBy("sequence").limit(RUNS_AT_ONCE).execute();
      if (runs.length === 0) return;
      after = runs.at(-1)?.sequence ?? after;
      await forget(runs);
      yield await this.#db.transaction().execute(async (db) => {
        // One that has been retried meanwhile stays.
        const gone = await db
          .deleteFrom("runs")
          .where(
            "id",
            "in",
            runs.map(({ id }) => id),
          )
          .where("ended_at", "<", before)
          .returning("id")
          .execute();
        if (gone.length > 0)
          await removeTraces(
            db,
            gone.map(({ id }) => id),
          );
        return gone.length;
      });
    }
  }

  /** The records of writes and merges that are over, and every table that names this period. */
  async *others(period: Period, before: number): AsyncGenerator<number> {
    if (period === "runs") {
      // A run that may yet repeat a step needs the record of each write that it has made.
      const { oldest } = await this.#db
        .selectFrom("runs")
        .select(({ fn }) => fn.min("started_at").as("oldest"))
        .where((run) =>
          run.or([
            run("state", "in", MAY_GO_ON),
            run("state", "in", ["failed", "cancelled"]).and("ended_at", ">=", before),
          ]),
        )
        .executeTakeFirstOrThrow();
      const unneeded = Math.min(before, oldest ?? before);
      // An older one that is kept for its session's sake can still be retried. It holds only those of its own time.
      const { last } = await this.#db
        .selectFrom("runs")
        .select(({ fn }) => fn.max("sequence").as("last"))
        .where("started_at", "<", unneeded)
        .executeTakeFirstOrThrow();
      const retriable = sql`select 1 from runs where runs.owner = intents.owner and runs.sequence <= ${last ?? 0}
        and runs.state in ('failed', 'cancelled')
        and runs.started_at <= intents.updated_at and runs.ended_at + ${LATE_WRITE_MS} >= intents.updated_at`;
      const over = sql`updated_at < ${unneeded} and state not in ('sent', 'unknown')`;
      yield* this.#remove("intents", "owner, key", sql`${over} and not exists (${retriable})`);
      yield* this.#remove("merges", "id", sql`created_at < ${unneeded} and active_key is null`);
    }
    for (const name of TABLE_NAMES) {
      const { bound } = TABLES[name] as { bound: string | { period?: Period; time: string } };
      if (typeof bound === "object" && bound.period === period)
        yield* this.#remove(name, `"${bound.time}"`, sql`${sql.ref(bound.time)} < ${before}`);
    }
  }

  async *#remove(name: string, key: string, condition: unknown): AsyncGenerator<number> {
    const [table, columns] = [sql.table(name), sql.raw(key)];
    for (;;) {
      const { numAffectedRows = 0n } = await sql`
        delete from ${table} where (${columns}) in (select ${columns} from ${table} where ${condition} limit ${ROWS_AT_ONCE})
      `.execute(this.#db);
      yield Number(numAffectedRows);
      if (numAffectedRows < ROWS_AT_ONCE) return;
    }
  }
}

async function removeTraces(db: Database, runs: string[]): Promise<void> {
  const sessions = db.selectFrom("run_sessions").select("session").where("run", "in", runs);
  await db.deleteFrom("agent_events").where("session", "in", sessions).execute();
  await db.deleteFrom("model_usage").where("session", "in", runs).execute();
  await db.deleteFrom("model_usage").where("session", "in", sessions).execute();
  for (const name of TABLE_NAMES) {
    const { bound } = TABLES[name];
    if (typeof bound === "object" && "run" in bound)
      await sql`delete from ${sql.table(name)} where ${sql.ref(bound.run)} in (${sql.join(runs)})`.execute(db);
  }
}
