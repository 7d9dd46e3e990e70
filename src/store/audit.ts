import { EventEmitter } from "node:events";
import { CompiledQuery, type Insertable, type Selectable, sql } from "kysely";
import { LRUCache } from "lru-cache";
import { type Page, type PageQuery, pageOf } from "./paging.ts";
import type { Database, Tables } from "./schema.ts";

export type AuditEntry = Omit<Selectable<Tables["audit"]>, "id">;

export type StoredAuditEntry = Selectable<Tables["audit"]>;

export interface AuditQuery extends PageQuery {
  /** Undefined for everybody's. */
  owner: string | undefined;
  session?: string;
  /** Tells apart the sessions that have had one name. Give `session` too, which is what the index knows. */
  sessionId?: string;
  refusedOnly?: boolean;
  decision?: AuditEntry["decision"];
  action?: string;
}

/** Keeps one statement well under both databases' limits on parameters. */
const ROWS_PER_INSERT = 1000;

const BLANK_ENTRY: AuditEntry = {
  ...{ time: 0, owner: "", action: "", target: "", decision: "allow", reason: "" },
  ...{ session_id: null, session: null, actor: null, flag: null },
};

const COLUMNS = Object.keys(BLANK_ENTRY) as (keyof AuditEntry)[];

type NewEntry = Omit<Insertable<Tables["audit"]>, "id">;

export class AuditLog extends EventEmitter<{ appended: [{ decision: string }[]] }> {
  readonly #db: Database;
  /** By the number of rows. Building a statement costs the proxy's thread more than running it costs the database. */
  readonly #inserts = new LRUCache<number, string>({
    max: 100,
    memoMethod: (rows) => this.#db.insertInto("audit").values(Array(rows).fill(BLANK_ENTRY)).compile().sql,
  });

  constructor(db: Database) {
    super();
    this.#db = db;
  }

  /** Commits all of the entries or none. */
  async append(entries: NewEntry[]): Promise<void> {
    if (entries.length === 0) return;
    await this.#insert(entries);
    this.emit("appended", entries);
  }

  async #insert(entries: NewEntry[]): Promise<void> {
    if (entries.length <= ROWS_PER_INSERT) return void (await this.#db.executeQuery(this.#insertOf(entries)));
    await this.#db.transaction().execute(async (db) => {
      for (let start = 0; start < entries.length; start += ROWS_PER_INSERT)
        await db.executeQuery(this.#insertOf(entries.slice(start, start + ROWS_PER_INSERT)));
    });
  }

  #insertOf(entries: NewEntry[]): CompiledQuery {
    const values = [];
    for (const entry of entries) for (const column of COLUMNS) values.push(entry[column] ?? null);
    return CompiledQuery.raw(this.#inserts.memo(entries.length), values);
  }

  /** The writes of these kinds that Purser has let through to a repository (`connection/path`), for any owner. */
  async allowedSince(time: number, repository: string, actions: readonly string[]) {
    const entries = await this.#db
      .selectFrom("audit")
      .select(["action", "actor", "session_id", "target"])
      .distinct()
      .where("time", ">=", time)
      .where("decision", "=", "allow")
      .where("action", "in", actions)
      .execute();
    return entries.filter(({ target }) => target.split(" ")[0] === repository);
  }

  page(query: AuditQuery): Promise<Page<StoredAuditEntry>> {
    const { owner, session, sessionId, decision, action } = query;
    const filters = { owner, session_id: sessionId, decision, action };
    let indexed = this.#db.selectFrom("audit").selectAll();
    // Spelled out, since a partial index is used only where the query's text shows that it applies.
    const refused = sql<boolean>`decision <> 'allow'`;
    const refusedOnly = query.refusedOnly || (decision !== undefined && decision !== "allow");
    const tests = [];
    if (session !== undefined) {
      indexed = indexed.where("session", "=", session);
      if (refusedOnly) tests.push(refused);
    } else if (action !== undefined && !refusedOnly) {
      indexed = indexed.where("action", "=", action);
      filters.action = undefined;
    } else {
      if (refusedOnly) indexed = indexed.where(refused);
      if (owner !== undefined) indexed = indexed.where("owner", "=", owner);
      filters.owner = undefined;
    }
    const text = ["action", "target", "reason", "session", "actor"].map((name) => sql.ref<string>(name));
    return pageOf<StoredAuditEntry>(
      this.#db,
      { indexed, key: { time: "number", id: "number" }, time: "time", filters, tests, text },
      query,
    );
  }
}
