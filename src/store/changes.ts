import { expressionBuilder, type Insertable, type Selectable, sql } from "kysely";
import type { Verdict } from "../gate/verdict.ts";
import type { Change } from "../roles/forge.ts";
import { type Page, type PageQuery, pageOf, withItems } from "./paging.ts";
import type { Database, Tables } from "./schema.ts";

type Row = Selectable<Tables["changes"]>;

export type Push = Selectable<Tables["pushes"]>;

type Branch = Pick<Push, "owner" | "connection" | "path" | "branch">;

/** A change as the forge last showed it to its owner. Nothing is decided on it: the gate always asks again. */
export interface KnownChange {
  key: string;
  connection: string;
  change: Change;
  /** The gate's last answer for this head. */
  judged: { verdict: Verdict["verdict"]; reasons: number; at: number } | null;
  /** When it was first seen, or last seen with another head or state. */
  activeAt: number;
  seenAt: number;
}

/** The changes that each owner's work has touched, and the pushes that made them. */
export class ChangeStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A branch that is made anew has nothing to do with earlier pushes to its name. */
  async pushed(push: Omit<Insertable<Tables["pushes"]>, "change" | "looked_at">, creates: boolean): Promise<void> {
    if (creates) await this.#db.deleteFrom("pushes").where(unclaimedOn(push)).execute();
    await this.#db
      .insertInto("pushes")
      .values({ ...push, change: null, looked_at: 0 })
      .execute();
  }

  /** The sessions that pushed this commit to the branch. */
  async pushersOf(push: Pick<Push, "owner" | "connection" | "branch"> & { commit: string }): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("pushes")
      .select("session_id")
      .where((where) => where.and(push))
      .execute();
    return rows.map(({ session_id }) => session_id);
  }

  async saw(owner: string, seen: Pick<KnownChange, "key" | "connection" | "change" | "judged">, now: number) {
    const { key, connection, change } = seen;
    const before = await this.find(owner, key);
    const isSame = before?.change.head.commit === change.head.commit && before.change.state === change.state;
    const row = {
      state: change.state,
      words: `${key} ${change.head.branch} ${change.title}`.replaceAll("\0", ""),
      content: JSON.stringify({ connection, change, judged: seen.judged ?? (isSame ? before.judged : null) }),
      active_at: isSame ? before.activeAt : now,
      seen_at: now,
    };
    await this.#db
      .insertInto("changes")
      .values({ owner, key, ...row })
      .onConflict((conflict) => conflict.columns(["owner", "key"]).doUpdateSet(row))
      .execute();
    const { path, branch, commit } = change.head;
    if (path === undefined) return;
    const unclaimed = unclaimedOn({ owner, connection, path, branch });
    // Whatever was pushed after the last head of a change that has ended belongs to another.
    const lastHead = this.#db.selectFrom("pushes").select(({ fn }) => fn.max("id").as("id"));
    await this.#db
      .updateTable("pushes")
      .set({ change: key })
      .where(unclaimed)
      .$if(change.state !== "open", (all) =>
        all.where("id", "<=", lastHead.where(unclaimed).where("commit", "=", commit)),
      )
      .execute();
  }

  async find(owner: string, key: string): Promise<KnownChange | undefined> {
    const row = await this.#of(owner).where("key", "=", key).executeTakeFirst();
    return row && knownIn(row);
  }

  /** The most lately active first. */
  async page(owner: string, { state, ...query }: PageQuery & { state?: Change["state"] }): Promise<Page<KnownChange>> {
    const indexed = state ? this.#of(owner).where("state", "=", state) : this.#of(owner);
    const text = [sql.ref<string>("words")];
    const page = await pageOf<Row>(
      this.#db,
      { indexed, key: { active_at: "number", id: "number" }, time: "active_at", filters: {}, text },
      query,
    );
    return withItems(page, page.items.map(knownIn));
  }

  /** The open ones that have gone longest without a look. */
  async stalest(owner: string, limit: number): Promise<KnownChange[]> {
    return (await this.#of(owner).where("state", "=", "open").orderBy("seen_at").limit(limit).execute()).map(knownIn);
  }

  /** For one that the forge did not show, so that it does not stay first in line. */
  async missed(owner: string, key: string, now: number): Promise<void> {
    await this.#db
      .updateTable("changes")
      .set({ seen_at: now })
      .where((where) => where.and({ owner, key }))
      .execute();
  }

  /** Newest first, with the run that each one's session worked for. `change: null` gives those of no known change. */
  pushes(wanted: { owner: string } & ({ change: string | null } | { session_id: string }), limit: number) {
    return this.#db
      .selectFrom("pushes")
      .leftJoin("run_sessions", "run_sessions.session", "pushes.family")
      .selectAll("pushes")
      .select("run")
      .where((where) => where.and(wanted))
      .orderBy("id", "desc")
      .limit(limit)
      .execute();
  }

  /** Notes that the forge has been asked which change this branch heads. */
  async lookedFor(branch: Branch, now: number): Promise<void> {
    await this.#db.updateTable("pushes").set({ looked_at: now }).where(unclaimedOn(branch)).execute();
  }

  #of(owner: string) {
    return this.#db.selectFrom("changes").selectAll().where("owner", "=", owner);
  }
}

function unclaimedOn({ owner, connection, path, branch }: Branch) {
  return expressionBuilder<Tables, "pushes">().and({ owner, change: null, connection, path, branch });
}

function knownIn({ key, content, active_at, seen_at }: Row): KnownChange {
  return { key, ...JSON.parse(content), activeAt: active_at, seenAt: seen_at };
}
