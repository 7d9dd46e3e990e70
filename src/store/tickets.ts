import { hashOfSecret } from "./member-keys.ts";
import type { Database } from "./schema.ts";

/** What each kind of ticket carries. */
interface Contents {
  /** The link that makes the first admin. */
  "first-admin": { server: string };
  /** The short code of a CLI that waits. `device` is the hash of the secret that it waits with. */
  code: { device: string; name: string };
  /** The answer to that code, under the CLI's secret. Without an owner it is a no. */
  answer: { owner?: string; name: string };
  chat: { connection: string; user: string; name: string };
  /** What a member said of the work that they sent to a node. */
  upload: { digest: string; workbench?: { url: string; branch: string | undefined } };
  /** What a passkey has been asked to sign. */
  challenge: { owner: string };
  /** The link that adds a passkey. */
  enrolment: {
    owner: string;
    name: string;
    /** The passkeys that the person had when the link was made. If that changes, the link is void. */
    known: string[];
    /** The name of the one that has said yes to adding another. */
    vouchedBy?: string;
    /** The id of the passkey that it has made. */
    made?: string;
  };
}

export type Ticket<K extends Kind> = Contents[K];

type Kind = keyof Contents;

/** Secrets that are good once, for a while. Only their hashes are stored. */
export class TicketStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async add<K extends Kind>(kind: K, secret: string, content: Contents[K], lastsMs: number): Promise<void> {
    await this.#db.deleteFrom("tickets").where("expires_at", "<=", Date.now()).execute();
    await this.#db
      .insertInto("tickets")
      .values({ kind, hash: hashOfSecret(secret), content: JSON.stringify(content), expires_at: Date.now() + lastsMs })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async count(kind: Kind): Promise<number> {
    const { open } = await this.#db
      .selectFrom("tickets")
      .select((row) => row.fn.countAll<number>().as("open"))
      .where("kind", "=", kind)
      .where("expires_at", ">", Date.now())
      .executeTakeFirstOrThrow();
    return open;
  }

  async read<K extends Kind>(kind: K, secret: string): Promise<Contents[K] | undefined> {
    const row = await this.#db
      .selectFrom("tickets")
      .select("content")
      .where((where) => where.and({ kind, hash: hashOfSecret(secret) }))
      .where("expires_at", ">", Date.now())
      .executeTakeFirst();
    return row && JSON.parse(row.content);
  }

  /** Of all who try, on any server, one gets it. */
  async take<K extends Kind>(kind: K, secret: string): Promise<Contents[K] | undefined> {
    const row = await this.#db
      .deleteFrom("tickets")
      .where((where) => where.and({ kind, hash: hashOfSecret(secret) }))
      .where("expires_at", ">", Date.now())
      .returning("content")
      .executeTakeFirst();
    return row && JSON.parse(row.content);
  }

  async revise<K extends Kind>(kind: K, secret: string, content: Contents[K]): Promise<void> {
    await this.#db
      .updateTable("tickets")
      .set({ content: JSON.stringify(content) })
      .where((where) => where.and({ kind, hash: hashOfSecret(secret) }))
      .execute();
  }

  async voidAll<K extends Kind>(kind: K, spared: Contents[K][] = []): Promise<void> {
    await this.#db
      .deleteFrom("tickets")
      .where("kind", "=", kind)
      .where((where) => where.and(spared.map((content) => where("content", "!=", JSON.stringify(content)))))
      .execute();
  }
}
