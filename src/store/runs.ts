import { type Selectable, sql, type Updateable } from "kysely";
import type { Problem } from "../platform/failure.ts";
import { type Page, type PageQuery, pageOf } from "./paging.ts";
import type { Database, Tables } from "./schema.ts";

export type RunRow = Selectable<Tables["runs"]>;

export type RunState = RunRow["state"];

export type RunEnding =
  | { state: "done"; result: unknown }
  | { state: "failed"; problem: Problem; step?: string; result?: unknown }
  | { state: "cancelled" | "superseded" | "paused"; problem: Problem };

/** How one step of an automation's file went. A test is `true` or `false`, and a loop tells of each `round`. */
export interface Passage {
  /** Counted from 0, in the order of the file. */
  step: number;
  outcome: "done" | "stopped" | "true" | "false" | "round";
  detail?: string;
}

export type RunHappening =
  /** With `step`, that step of an automation's file begins. */
  | { type: "phase" | "note"; text: string; step?: number }
  | ({ type: "passage" } & Passage)
  | { type: "session"; name: string }
  /** The run waits for a person to decide this approval. */
  | { type: "approval"; id: string; summary: string }
  /** With no choices, any text answers it. */
  | { type: "question"; key: string; text: string; choices: string[] }
  | { type: "answer"; key: string; text: string }
  /** A step met a passing failure, and will be tried again. */
  | { type: "setback"; step: string; problem: Problem }
  /** Taken up again after the daemon that was running it had stopped. */
  | { type: "resumed" }
  | { type: "retried" }
  | { type: "ended"; state: RunEnding["state"] };

export type RunEvent = RunHappening & { sequence: number; time: string };

type Given = "id" | "owner" | "workflow" | "version" | "title" | "input" | "cwd" | "origin" | "node";

export type NewRun = Pick<RunRow, Given | "dedupe_key" | "once" | "group_key" | "lane">;

export interface RunQuery extends PageQuery {
  owner: string;
  state?: RunState | "unfinished";
  workflow?: string;
}

/** Changes made for a leg that is no longer the run's last come to nothing. */
type Leg = Pick<RunRow, "id" | "leg">;

const UNFINISHED = ["running", "waiting"] as const;

export const isUnfinished = ({ state }: { state: RunState }) => state === "running" || state === "waiting";

export class RunStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the run that holds the key, which is the new one unless another had it. */
  async add(run: NewRun): Promise<RunRow> {
    const { owner, dedupe_key: held_key } = run;
    for (;;) {
      const added = await this.#db
        .insertInto("runs")
        .values({ ...run, held_key, state: "running", leg: 0, retries: 0, events: 0, started_at: Date.now() })
        .onConflict((conflict) => conflict.columns(["owner", "held_key"]).doNothing())
        .returningAll()
        .executeTakeFirst();
      // The holder may have ended in between.
      const holder = added ?? (await this.newest({ owner, held_key }, 1))[0];
      if (holder) return holder;
    }
  }

  async find(id: string): Promise<RunRow | undefined> {
    return (await this.newest({ id }, 1))[0];
  }

  newest(wanted: Partial<Pick<RunRow, "id" | "owner" | "held_key" | "group_key">>, limit: number): Promise<RunRow[]> {
    return this.#db
      .selectFrom("runs")
      .selectAll()
      .where((where) => where.and(wanted))
      .orderBy("sequence", "desc")
      .limit(limit)
      .execute();
  }

  page(query: RunQuery): Promise<Page<RunRow>> {
    const { owner, state, workflow } = query;
    let indexed = this.#db.selectFrom("runs").selectAll().where("owner", "=", owner);
    if (state === "unfinished" || (state && isUnfinished({ state }))) indexed = indexed.where("ended_at", "is", null);
    const filters = { workflow, state: state === "unfinished" ? undefined : state };
    const text = [sql.ref<string>("id"), sql.ref<string>("title")];
    return pageOf<RunRow>(this.#db, { indexed, key: { sequence: "number" }, time: "started_at", filters, text }, query);
  }

  unfinished(wanted: Partial<Pick<RunRow, "owner" | "node" | "group_key" | "lane" | "execution">>): Promise<RunRow[]> {
    return this.#db
      .selectFrom("runs")
      .selectAll()
      .where("state", "in", UNFINISHED)
      .where((where) => where.and(wanted))
      .orderBy("sequence")
      .execute();
  }

  /** The ids of a lane's two oldest unfinished runs: one that may be under way, and the next. */
  async firstIn(lane: string): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("runs")
      .select("id")
      .where((where) => where.and({ lane, ended_at: null }))
      .orderBy("sequence")
      .limit(2)
      .execute();
    return rows.map(({ id }) => id);
  }

  async anyUnfinished(): Promise<boolean> {
    const some = await this.#db.selectFrom("runs").select("id").where("state", "in", UNFINISHED).limit(1).execute();
    return some.length > 0;
  }

  /** Undefined when the leg is over, or belongs to another of the engine's executions. */
  bind(leg: Leg, execution: string, changes: Partial<Pick<RunRow, "node" | "state" | "waiting_for">> = {}) {
    return this.#change(leg, { execution, ...changes })
      .where((where) => where("execution", "is", null).or("execution", "=", execution))
      .executeTakeFirst();
  }

  async wait(leg: Leg, what: string): Promise<void> {
    await this.#change(leg, { state: "waiting", waiting_for: what }).execute();
  }

  nextLeg(run: RunRow): Promise<RunRow | undefined> {
    return this.#change(run, legAfter(run)).executeTakeFirst();
  }

  /** Undefined when it had ended already. With `leg`, also when it has gone on to another. */
  end({ id, leg }: { id: string; leg?: number }, ending: RunEnding): Promise<RunRow | undefined> {
    return atomically(this.#db, async (db) => {
      const ended = await db
        .updateTable("runs")
        .set((run) => ({
          state: ending.state,
          result: "result" in ending ? JSON.stringify(ending.result ?? null) : null,
          problem: ending.state === "done" ? null : JSON.stringify(ending.problem),
          failed_step: (ending.state === "failed" && ending.step) || null,
          held_key: run.case().when("once", "=", 1).thenRef("held_key").end(),
          ...{ origin: null, waiting_for: null, ended_at: Date.now() },
        }))
        .where((where) => where.and(leg === undefined ? { id } : { id, leg }))
        .where("state", "in", ending.state === "cancelled" ? [...UNFINISHED, "paused"] : UNFINISHED)
        .returningAll()
        .executeTakeFirst();
      if (ended) await append(db, id, { type: "ended", state: ending.state }, null);
      return ended;
    });
  }

  /** Undefined when someone else has retried it first. */
  reopen(run: RunRow, from: Pick<RunRow, "origin" | "node">): Promise<RunRow | undefined> {
    const { id, leg, state, retries, dedupe_key } = run;
    return this.#db.transaction().execute(async (db) => {
      const reopened = await db
        .updateTable("runs")
        .set({ ...legAfter(run), ...from, state: "running", retries: retries + 1, held_key: dedupe_key })
        .set({ result: null, problem: null, failed_step: null, ended_at: null })
        .where((where) => where.and({ id, leg, state }))
        .returningAll()
        .executeTakeFirst();
      if (reopened) await append(db, id, { type: "retried" }, null);
      return reopened;
    });
  }

  /** `key` marks an event that `toldKeys` will report. */
  tell(id: string, happening: RunHappening, key: string | null = null): Promise<void> {
    return this.#db.transaction().execute((db) => append(db, id, happening, key));
  }

  async toldKeys(run: string): Promise<Set<string | null>> {
    const rows = await this.#db.selectFrom("run_events").select("key").distinct().where("run", "=", run).execute();
    return new Set(rows.map(({ key }) => key));
  }

  async eventsAfter(run: string, sequence: number): Promise<RunEvent[]> {
    const rows = await this.#db
      .selectFrom("run_events")
      .select(["sequence", "time", "event"])
      .where("run", "=", run)
      .where("sequence", ">", sequence)
      .orderBy("sequence")
      .execute();
    return rows.map((row) => ({
      sequence: row.sequence,
      time: new Date(row.time).toISOString(),
      ...JSON.parse(row.event),
    }));
  }

  /** The run that adopted it. */
  ofSession(session: string): Promise<Pick<RunRow, "id" | "title"> | undefined> {
    return this.#db
      .selectFrom("run_sessions")
      .innerJoin("runs", "runs.id", "run_sessions.run")
      .select(["id", "title"])
      .where("session", "=", session)
      .executeTakeFirst();
  }

  async adopt(run: string, session: string): Promise<void> {
    await this.#db
      .insertInto("run_sessions")
      .values({ run, session, held_by: run, paid_by: run })
      .onConflict((conflict) => conflict.column("session").doUpdateSet({ held_by: run, paid_by: run }))
      .execute();
  }

  /** The id of the latest removed session of that name that worked for one of the owner's runs. */
  async removedSession(owner: string, name: string): Promise<string | undefined> {
    const found = await this.#db
      .selectFrom("run_sessions")
      .innerJoin("runs", "runs.id", "run_sessions.run")
      .select("session")
      .where((where) => where.and({ "runs.owner": owner, removed_name: name }))
      .orderBy("removed_at", "desc")
      .limit(1)
      .executeTakeFirst();
    return found?.session;
  }

  async heldSessions(run: string): Promise<string[]> {
    const rows = await this.#db.selectFrom("run_sessions").select("session").where("held_by", "=", run).execute();
    return rows.map(({ session }) => session);
  }

  async letGo(run: string, session: string): Promise<void> {
    await this.#db
      .updateTable("run_sessions")
      .set({ held_by: null })
      .where((where) => where.and({ session, held_by: run }))
      .execute();
  }

  #change({ id, leg }: Leg, changes: Updateable<Tables["runs"]>) {
    return this.#db
      .updateTable("runs")
      .set(changes)
      .where((where) => where.and({ id, leg }))
      .where("state", "in", UNFINISHED)
      .returningAll();
  }
}

/** A restore is one transaction already. */
function atomically<T>(db: Database, work: (db: Database) => Promise<T>): Promise<T> {
  return db.isTransaction ? work(db) : db.transaction().execute(work);
}

function legAfter({ leg, execution, inherits }: RunRow) {
  return { leg: leg + 1, execution: null, inherits: execution ?? inherits };
}

/** The run's row stays locked until the event is committed, so a reader never sees a later event before an earlier. */
async function append(db: Database, run: string, happening: RunHappening, key: string | null): Promise<void> {
  const { events: sequence } = await db
    .updateTable("runs")
    .set((row) => ({ events: row("events", "+", 1), ...(happening.type === "phase" && { phase: happening.text }) }))
    .where("id", "=", run)
    .returning("events")
    .executeTakeFirstOrThrow();
  await db
    .insertInto("run_events")
    .values({ run, sequence, key, time: Date.now(), event: JSON.stringify(happening) })
    .execute();
}
