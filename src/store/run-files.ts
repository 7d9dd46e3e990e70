import type { Database } from "./schema.ts";

/**
 * What a run's steps keep for the steps after them, which any server may take. A `home` is a run, or a workstream that
 * several runs share.
 */
export class RunFileStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async note(home: string, journal: string, entry: unknown): Promise<void> {
    await this.#db
      .insertInto("run_notes")
      .values({ home, journal, entry: JSON.stringify(entry) })
      .execute();
  }

  /** Oldest first. */
  async notes(home: string, journal: string): Promise<unknown[]> {
    const rows = await this.#db
      .selectFrom("run_notes")
      .select("entry")
      .where((where) => where.and({ home, journal }))
      .orderBy("sequence")
      .execute();
    return rows.map(({ entry }) => JSON.parse(entry));
  }

  async clear(home: string, journal: string): Promise<void> {
    await this.#db
      .deleteFrom("run_notes")
      .where((where) => where.and({ home, journal }))
      .execute();
  }

  /** The files that are stored whole. */
  async paths(home: string): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("run_files")
      .select("path")
      .where((where) => where.and({ home, part: 0 }))
      .execute();
    return rows.map(({ path }) => path);
  }

  /** For a file whose content never changes. Its first part is stored last, and says that the rest are there. */
  async put(home: string, path: string, parts: AsyncIterable<Buffer>): Promise<void> {
    const insert = (part: number, bytes: Buffer) =>
      this.#db
        .insertInto("run_files")
        .values({ home, path, part, base64: bytes.toString("base64") })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    let first: Buffer | undefined;
    let part = 0;
    for await (const bytes of parts) {
      if (first) await insert(++part, bytes);
      first ??= bytes;
    }
    await insert(0, first ?? Buffer.alloc(0));
  }

  async *get(home: string, path: string): AsyncGenerator<Buffer> {
    for (let part = 0; ; part++) {
      const row = await this.#db
        .selectFrom("run_files")
        .select("base64")
        .where((where) => where.and({ home, path, part }))
        .executeTakeFirst();
      if (!row) return;
      yield Buffer.from(row.base64, "base64");
    }
  }

  async homes(): Promise<string[]> {
    const rows = await this.#db
      .selectFrom("run_notes")
      .select("home")
      .union(this.#db.selectFrom("run_files").select("home"))
      .execute();
    return rows.map(({ home }) => home);
  }

  async forget(home: string): Promise<void> {
    await this.#db.deleteFrom("run_files").where("home", "=", home).execute();
    await this.#db.deleteFrom("run_notes").where("home", "=", home).execute();
  }
}
