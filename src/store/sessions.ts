import { type Selectable, sql } from "kysely";
import type { Grant } from "../policy/grant.ts";
import { type Page, type PageQuery, pageOf, withItems } from "./paging.ts";
import type { Database, Tables } from "./schema.ts";

type Row = Selectable<Tables["sessions"]>;

export interface SessionRecord
  extends Pick<Row, "id" | "owner" | "name" | "node" | "parent" | "depth" | "state" | "identity"> {
  /** The id of the session that a person started, from which this one descends. */
  family: string;
  command: string[];
  /** Where its workspace came from. Only the node reads this. */
  source: unknown;
  grant: Grant;
  startedAt: number;
  endedAt: number | null;
  exitCode: number | null;
}

export interface SessionQuery extends PageQuery, Partial<Pick<Row, "state" | "family">> {
  /** Undefined for everybody's. */
  owner: string | undefined;
  exceptOwner?: string;
  /** Only these, which must be few. */
  among?: string[];
}

export class SessionStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** False when the owner already has a session of that name. */
  async add({ command, source, grant, startedAt, endedAt, exitCode, ...plain }: SessionRecord): Promise<boolean> {
    const { numInsertedOrUpdatedRows } = await this.#db
      .insertInto("sessions")
      .values({
        ...plain,
        command: JSON.stringify(command),
        source: JSON.stringify(source),
        grant: JSON.stringify(grant),
        started_at: startedAt,
        ended_at: endedAt,
        exit_code: exitCode,
      })
      .onConflict((conflict) => conflict.columns(["owner", "name"]).doNothing())
      .executeTakeFirstOrThrow();
    return numInsertedOrUpdatedRows === 1n;
  }

  async where(
    wanted: Partial<Pick<Row, "id" | "owner" | "name" | "node" | "family" | "state">>,
  ): Promise<SessionRecord[]> {
    const rows = await this.#db
      .selectFrom("sessions")
      .selectAll()
      .where((where) => where.and(wanted))
      .orderBy("started_at")
      .execute();
    return rows.map(recordOf);
  }

  async page(query: SessionQuery): Promise<Page<SessionRecord>> {
    const { owner, state, family, exceptOwner, among } = query;
    if (among?.length === 0) return { items: [], next: null, reached: null };
    const filters = { owner, state, family };
    const lead = family !== undefined ? "family" : state && state !== "ended" ? "state" : "owner";
    let indexed = this.#db.selectFrom("sessions").selectAll();
    if (filters[lead] !== undefined) indexed = indexed.where(lead, "=", filters[lead]);
    filters[lead] = undefined;
    const tests = [
      ...(exceptOwner === undefined ? [] : [sql<boolean>`owner <> ${exceptOwner}`]),
      ...(among ? [sql<boolean>`id in (${sql.join(among)})`] : []),
    ];
    const title = sql<string>`(select title from session_titles where session = listed.id)`;
    const text = [sql.ref<string>("name"), sql.ref<string>("command"), title];
    const page = await pageOf<Row>(
      this.#db,
      { indexed, key: { started_at: "number", id: "string" }, time: "started_at", filters, tests, text },
      query,
    );
    return withItems(page, page.items.map(recordOf));
  }

  /** By id, for a page's worth. */
  async names(ids: string[]): Promise<Map<string, string>> {
    if (ids.length === 0) return new Map();
    const rows = await this.#db.selectFrom("sessions").select(["id", "name"]).where("id", "in", ids).execute();
    return new Map(rows.map(({ id, name }) => [id, name]));
  }

  /** How many sessions run on each node that has any. */
  async runningByNode(): Promise<Map<string, number>> {
    const rows = await this.#db
      .selectFrom("sessions")
      .select(({ fn }) => ["node", fn.countAll().as("running")])
      .where("state", "=", "running")
      .groupBy("node")
      .execute();
    return new Map(rows.map(({ node, running }) => [node, Number(running)]));
  }

  async rename(id: string, name: string): Promise<void> {
    await this.#db.updateTable("sessions").set({ name }).where("id", "=", id).execute();
  }

  /** False when the grant is no longer `from`, or the session has ended. */
  async replaceGrant(id: string, from: Grant, to: Grant): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("sessions")
      .set({ grant: JSON.stringify(to) })
      .where((where) => where.and({ id, state: "running", grant: JSON.stringify(from) }))
      .executeTakeFirstOrThrow();
    return numUpdatedRows === 1n;
  }

  async end(id: string, state: "ended" | "interrupted", exitCode: number | null): Promise<void> {
    await this.#db
      .updateTable("sessions")
      .set({ state, exit_code: exitCode, ended_at: Date.now() })
      .where((where) => where.and({ id, state: "running" }))
      .execute();
  }

  /** False when it is running already, or is gone. */
  async revive(id: string): Promise<boolean> {
    // What it held when its node was lost, no call holds now.
    await this.#db
      .deleteFrom("budget_holds")
      .where("session", "=", id)
      .where("session", "not in", this.#db.selectFrom("sessions").select("id").where("state", "=", "running"))
      .execute();
    const { numUpdatedRows } = await this.#db
      .updateTable("sessions")
      .set({ state: "running", exit_code: null, ended_at: null })
      .where("id", "=", id)
      .where("state", "!=", "running")
      .executeTakeFirstOrThrow();
    if (numUpdatedRows !== 1n) return false;
    // It is a person's now, unless a run adopts it again.
    await this.#db
      .updateTable("run_sessions")
      .set({ held_by: null, paid_by: null })
      .where("session", "=", id)
      .execute();
    return true;
  }

  /** The family's claim on the branches that it created goes with its last member. */
  async remove({ id, name, family }: SessionRecord): Promise<void> {
    // What an agent did for a run is part of that run's record, and goes with it.
    const { numUpdatedRows: ofRuns } = await this.#db
      .updateTable("run_sessions")
      .set({ removed_name: name, removed_at: Date.now() })
      .where("session", "=", id)
      .where("paid_by", "is not", null)
      .executeTakeFirstOrThrow();
    if (ofRuns === 0n) await this.#db.deleteFrom("agent_events").where("session", "=", id).execute();
    await this.#db.deleteFrom("sessions").where("id", "=", id).execute();
    await this.#db.deleteFrom("budget_holds").where("session", "=", id).execute();
    await this.#db.deleteFrom("session_titles").where("session", "=", id).execute();
    await this.#db.deleteFrom("model_usage").where("session", "=", id).execute();
    await this.#db
      .deleteFrom("created_branches")
      .where("family", "=", family)
      .where(({ not, exists, selectFrom }) =>
        not(exists(selectFrom("sessions").select("id").where("family", "=", family))),
      )
      .execute();
  }
}

function recordOf({ command, source, grant, started_at, ended_at, exit_code, ...plain }: Row): SessionRecord {
  return {
    ...plain,
    command: JSON.parse(command),
    source: JSON.parse(source),
    grant: JSON.parse(grant),
    startedAt: started_at,
    endedAt: ended_at,
    exitCode: exit_code,
  };
}
