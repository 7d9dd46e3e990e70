import { EventEmitter } from "node:events";
import { type Insertable, type Selectable, sql } from "kysely";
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

export class AuditLog extends EventEmitter<{ appended: [{ decision: string }[]] }> {
  readonly #db: Database;

  constructor(db: Database) {
    super();
    this.#db = db;
  }

  /** Commits all of the entries or none. */
  async append(entries: Insertable<Tables["audit"]>[]): Promise<void> {
    if (entries.length === 0) return;
    await this.#insert(entries);
    this.emit("appended", entries);
  }

  async #insert(entries: Insertable<Tables["audit"]>[]): Promise<void> {
    if (entries.length <= ROWS_PER_INSERT) return void (await this.#db.insertInto("audit").values(entries).execute());
    await this.#db.transaction().execute(async (db) => {
      for (let start = 0; start < entries.length; start += ROWS_PER_INSERT) {
        await db
          .insertInto("audit")
          .values(entries.slice(start, start + ROWS_PER_INSERT))
          .execute();
      }
    });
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
