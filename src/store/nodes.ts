import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { hashOfSecret, newSecret } from "./member-keys.ts";
import type { Database, Tables } from "./schema.ts";

type Row = Tables["nodes"];

/** A machine that runs sessions. A session's `node` is its id. */
export interface NodeRecord
  extends Pick<Row, "id" | "name" | "kind" | "owner" | "capacity" | "server" | "address" | "build"> {
  /** It takes no new sessions. */
  drained: boolean;
  seenAt: number | null;
  joinedAt: number;
}

/** Whoever holds a node's link says this often that it is still there. */
export const SEEN_EVERY_MS = 5000;

/** By then every lease that it held has run out. */
export const LOST_AFTER_MS = 60_000;

export type Presence = "online" | "away" | "lost";

/** A node that is `away` cannot be reached, but its sessions may be running, and it may be back at any moment. */
export function presenceOf({ server, seenAt, joinedAt }: NodeRecord, now = Date.now()): Presence {
  const unseen = now - (seenAt ?? joinedAt);
  if (unseen >= LOST_AFTER_MS) return "lost";
  return server !== null && unseen < 3 * SEEN_EVERY_MS ? "online" : "away";
}

type Joining = Pick<Row, "name" | "capacity"> & { secret: string };

export class NodeStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The token is not stored, and cannot be had again. */
  async addToken(uses: number, expiresAt: number): Promise<string> {
    const token = `purser_join_${newSecret()}`;
    await this.#db.deleteFrom("node_tokens").where("expires_at", "<=", Date.now()).execute();
    await this.#db
      .insertInto("node_tokens")
      .values({ hash: hashOfSecret(token), uses_left: uses, expires_at: expiresAt })
      .execute();
    return token;
  }

  async voidTokens(): Promise<void> {
    await this.#db.deleteFrom("node_tokens").execute();
  }

  /** Spends a use of the token, and is false if it has none. A name that is taken gets a number. */
  join(token: string, { name, capacity, secret }: Joining): Promise<boolean> {
    return this.#db.transaction().execute(async (db) => {
      const { numUpdatedRows } = await db
        .updateTable("node_tokens")
        .set((row) => ({ uses_left: row("uses_left", "-", 1) }))
        .where("hash", "=", hashOfSecret(token))
        .where("uses_left", ">", 0)
        .where("expires_at", ">", Date.now())
        .executeTakeFirstOrThrow();
      if (numUpdatedRows === 0n) return false;
      const node = { id: randomUUID(), kind: "node", owner: null, capacity, hash: hashOfSecret(secret) } as const;
      for (let number = 1; ; number++) {
        const { numInsertedOrUpdatedRows } = await db
          .insertInto("nodes")
          .values({ ...UNLINKED, ...node, name: number === 1 ? name : `${name}-${number}`, joined_at: Date.now() })
          .onConflict((conflict) => conflict.column("name").where(sql<boolean>`kind = 'node'`).doNothing())
          .executeTakeFirstOrThrow();
        if (numInsertedOrUpdatedRows === 1n) return true;
      }
    });
  }

  async addLaptop(laptop: Pick<Row, "id" | "name" | "capacity"> & { owner: string }): Promise<void> {
    await this.#db
      .insertInto("nodes")
      .values({ ...UNLINKED, ...laptop, kind: "laptop", hash: null, joined_at: Date.now() })
      .onConflict((conflict) => conflict.column("id").doNothing())
      .execute();
  }

  /** A server says of itself that it is there. It holds its own link, and stays drained if it was. */
  async announce(server: Pick<Row, "id" | "name" | "capacity" | "address" | "build">): Promise<void> {
    const present = { ...server, server: server.id, seen_at: Date.now() };
    await this.#db
      .insertInto("nodes")
      .values({ ...UNLINKED, ...present, kind: "server", owner: null, hash: null, joined_at: Date.now() })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(present))
      .execute();
  }

  /** Oldest first. */
  async where(wanted: Partial<Pick<Row, "id" | "name" | "kind" | "owner" | "server">>): Promise<NodeRecord[]> {
    return (await this.#rows(wanted)).map(recordOf);
  }

  /** With the id of the link that it has, or last had if that was cut. */
  async find(which: { id: string } | { secret: string }): Promise<(NodeRecord & Pick<Row, "link">) | undefined> {
    const [row] = await this.#rows("id" in which ? which : { hash: hashOfSecret(which.secret) });
    return row && { ...recordOf(row), link: row.link };
  }

  /** How many of the records that this start of the node has sent are in the store. */
  async booked(id: string, boot: string): Promise<number> {
    return (await this.#rows({ id, booked_boot: boot }))[0]?.booked ?? 0;
  }

  /** False when the count had got that far already. */
  async markBooked(id: string, boot: string, booked: number): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("nodes")
      .set({ booked_boot: boot, booked })
      .where("id", "=", id)
      .where((where) => where("booked_boot", "is", null).or("booked_boot", "<>", boot).or("booked", "<", booked))
      .executeTakeFirstOrThrow();
    return numUpdatedRows === 1n;
  }

  /** Gives a node to its newest link. False when it has been removed. */
  hold(id: string, held: Pick<Row, "server" | "link" | "build" | "capacity">): Promise<boolean> {
    return this.#update({ id }, { ...held, seen_at: Date.now() });
  }

  /** False when that link is no longer the node's. */
  seen(id: string, link: string): Promise<boolean> {
    return this.#update({ id, link }, { seen_at: Date.now() });
  }

  /** Without `link`, it is a server that says that it is leaving. */
  async release(id: string, link?: string): Promise<void> {
    await this.#update(link === undefined ? { id } : { id, link }, { server: null, link: null });
  }

  change(id: string, { drained }: { drained: boolean }): Promise<boolean> {
    return this.#update({ id }, { drained: Number(drained) });
  }

  async remove(id: string): Promise<void> {
    await this.#db.deleteFrom("nodes").where("id", "=", id).execute();
  }

  #rows(wanted: Partial<Row>): Promise<Row[]> {
    return this.#db
      .selectFrom("nodes")
      .selectAll()
      .where((where) => where.and(wanted))
      .orderBy("joined_at")
      .orderBy("id")
      .execute();
  }

  async #update(which: Partial<Row>, values: Partial<Row>): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("nodes")
      .set(values)
      .where((where) => where.and(which))
      .executeTakeFirstOrThrow();
    return numUpdatedRows === 1n;
  }
}

const UNLINKED = {
  drained: 0,
  booked: 0,
  booked_boot: null,
  server: null,
  link: null,
  address: null,
  build: null,
  seen_at: null,
};

function recordOf({ id, name, kind, owner, capacity, server, address, build, ...row }: Row): NodeRecord {
  const plain = { id, name, kind, owner, capacity, server, address, build };
  return { ...plain, drained: row.drained === 1, seenAt: row.seen_at, joinedAt: row.joined_at };
}
