import { randomUUID } from "node:crypto";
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

/** Secret scanners go by a prefix. */
const SECRET_PREFIX = "purser_node_";

export class NodeStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Undefined when the name is taken. The secret is not stored, and cannot be had again. */
  async enrol(
    node: Pick<Row, "name" | "owner" | "capacity"> & { kind: "node" | "laptop"; key?: string },
  ): Promise<{ id: string; secret: string } | undefined> {
    const [id, secret] = [randomUUID(), SECRET_PREFIX + newSecret()];
    const { numInsertedOrUpdatedRows } = await this.#db
      .insertInto("nodes")
      .values({ ...UNLINKED, ...node, id, hash: hashOfSecret(secret), joined_at: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .executeTakeFirstOrThrow();
    return numInsertedOrUpdatedRows === 1n ? { id, secret } : undefined;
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

  /** With the id of the member's key under which it enrolled, if it is a laptop. */
  async holderOf(secret: string): Promise<{ node: NodeRecord; key: string | null } | undefined> {
    const [row] = await this.#rows({ hash: hashOfSecret(secret) });
    return row && { node: recordOf(row), key: row.key };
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

const UNLINKED = { drained: 0, key: null, server: null, link: null, address: null, build: null, seen_at: null };

function recordOf({ hash: _hash, key: _key, link: _link, drained, seen_at, joined_at, ...plain }: Row): NodeRecord {
  return { ...plain, drained: drained === 1, seenAt: seen_at, joinedAt: joined_at };
}
