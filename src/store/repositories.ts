import type { Repository } from "../policy/grant.ts";
import type { Database } from "./schema.ts";

export interface KnownRepository {
  parent: string | null;
  checkedAt: number;
}

/** What was last learned about a repository, so that starting a session need not wait for the forge. */
export class RepositoryStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async find(owner: string, { connection, path }: Repository): Promise<KnownRepository | undefined> {
    return this.#db
      .selectFrom("repositories")
      .select(["parent", "checked_at as checkedAt"])
      .where((where) => where.and({ owner, connection, path }))
      .executeTakeFirst();
  }

  /** Those that the person's sessions have been granted. */
  of(owner: string): Promise<Repository[]> {
    return this.#db.selectFrom("repositories").select(["connection", "path"]).where("owner", "=", owner).execute();
  }

  async save(owner: string, { connection, path }: Repository, parent: string | null): Promise<void> {
    const learned = { parent, checked_at: Date.now() };
    await this.#db
      .insertInto("repositories")
      .values({ owner, connection, path, ...learned })
      .onConflict((conflict) => conflict.columns(["owner", "connection", "path"]).doUpdateSet(learned))
      .execute();
  }
}
