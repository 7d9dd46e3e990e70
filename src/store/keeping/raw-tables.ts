import { CompiledQuery, type Kysely } from "kysely";
import type { Engine } from "../migrations/engine.ts";

export interface Table {
  name: string;
  columns: string[];
}

/** The engine's tables, each after those that it refers to. Its own list of migrations is not data. */
const ENGINE_FIRST = "workflow_runs";
const BOOKKEEPING = /^(kysely_migration|openworkflow_migrations$|sqlite_)/;

/** Where the engine keeps its tables on PostgreSQL. On SQLite it has a file of its own. */
export const ENGINE_SCHEMA = "openworkflow";

const PARAMETERS_PER_INSERT = 10_000;

/** Rows are read a few at a time, and more while that many stay under this size. */
const BATCH = { first: 8, most: 4096, size: 2_000_000 };

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/**
 * Whatever tables a database has, found by asking it, so that a backup or a rotation cannot miss one. Apart from the
 * migrations, this is the only code that asks which database it runs on. Use it inside a transaction.
 */
export class RawTables {
  // biome-ignore lint/suspicious/noExplicitAny: of any version's schema
  readonly #db: Kysely<any>;
  readonly #postgres: boolean;
  readonly #schema: string | undefined;

  // biome-ignore lint/suspicious/noExplicitAny: of any version's schema
  constructor(db: Kysely<any>, engine: Engine, part: "store" | "engine") {
    this.#db = db;
    this.#postgres = engine === "postgres";
    this.#schema = this.#postgres && part === "engine" ? ENGINE_SCHEMA : undefined;
  }

  async run<Row = Record<string, unknown>>(sql: string, parameters: unknown[] = []): Promise<Row[]> {
    return (await this.#db.executeQuery<Row>(CompiledQuery.raw(sql, parameters))).rows;
  }

  nameOf({ name }: Pick<Table, "name">): string {
    return this.#schema ? `${this.#schema}.${quoted(name)}` : quoted(name);
  }

  async list(): Promise<(Table & { types: string[]; counter?: string })[]> {
    const columns = await this.run<{ owner: string; name: string; type: string; counts: string }>(
      this.#postgres
        ? `select table_name as owner, column_name as name, data_type as type, is_identity as counts
           from information_schema.columns join information_schema.tables using (table_schema, table_name)
           where table_type = 'BASE TABLE' and table_schema = coalesce($1, current_schema())
           order by table_name, ordinal_position`
        : `select t.name as owner, c.name, lower(c.type) as type from sqlite_schema t, pragma_table_info(t.name) c
           where t.type = 'table' order by t.name, c.cid`,
      this.#postgres ? [this.#schema ?? null] : [],
    );
    return [...Map.groupBy(columns, ({ owner }) => owner)]
      .filter(([name]) => !BOOKKEEPING.test(name))
      .sort(([a], [b]) => Number(b === ENGINE_FIRST) - Number(a === ENGINE_FIRST))
      .map(([name, own]) => ({
        ...{ name, columns: own.map((each) => each.name), types: own.map(({ type }) => type) },
        counter: own.find(({ counts }) => counts === "YES")?.name,
      }));
  }

  /** The last migration that has been applied. Undefined for a database that Purser has never opened. */
  async migration(): Promise<string | undefined> {
    const [exists] = await this.run(
      this.#postgres
        ? "select 1 where to_regclass('kysely_migration') is not null"
        : "select 1 from sqlite_schema where name = 'kysely_migration'",
    );
    const [last] = exists
      ? await this.run<{ name: string }>("select name from kysely_migration order by name desc")
      : [];
    return last?.name;
  }

  /** Every row, as SQLite would hold it: JSON as text, and times in ISO form. */
  async *read(table: Table & { types: string[] }): AsyncGenerator<unknown[][]> {
    const columns = table.columns.map((name, at) => `${quoted(name)}${table.types[at] === "jsonb" ? "::text" : ""}`);
    for await (const rows of this.#scan(table, columns.join(", "), "true")) {
      yield rows.map((row) =>
        table.columns.map((name) => (row[name] instanceof Date ? row[name].toISOString() : row[name])),
      );
    }
  }

  async insert(table: Table, rows: unknown[][]): Promise<void> {
    const atOnce = Math.floor(PARAMETERS_PER_INSERT / table.columns.length);
    for (let start = 0; start < rows.length; start += atOnce) {
      const some = rows.slice(start, start + atOnce);
      let place = 0;
      const marks = some.map((row) => `(${row.map(() => this.mark(++place)).join(",")})`);
      // SQLite takes a NUL in text, and PostgreSQL does not.
      const values = some
        .flat()
        .map((value) => (this.#postgres && typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value));
      await this.run(
        `insert into ${this.nameOf(table)} (${table.columns.map(quoted).join(",")}) values ${marks.join(",")}`,
        values,
      );
    }
  }

  /** After rows were inserted with their numbers. SQLite keeps up by itself. */
  async resumeCounters(): Promise<void> {
    for (const table of await this.list()) {
      if (!table.counter) continue;
      await this.run(
        `select setval(pg_get_serial_sequence($1, $2), max(${quoted(table.counter)})) from ${this.nameOf(table)}`,
        [this.nameOf(table), table.counter],
      );
    }
  }

  /** Passes every text that holds `mark`, in any table, through `change`. Returns how many it altered. */
  async rewrite(mark: string, change: (text: string) => string): Promise<number> {
    let altered = 0;
    for (const table of await this.list()) {
      const texts = table.columns.filter((_, at) => ["text", "jsonb"].includes(table.types[at] ?? ""));
      if (texts.length === 0) continue;
      const asText = texts.map((name) => `cast(${quoted(name)} as text)`);
      const selected = asText.map((text, at) => `${text} as ${quoted(texts[at] ?? "")}`).join(", ");
      const holdsMark = asText.map((text) => `${text} like '%${mark}%'`).join(" or ");
      for await (const rows of this.#scan(table, selected, holdsMark)) {
        for (const row of rows) {
          const changes = texts.flatMap((name) => {
            const changed = typeof row[name] === "string" ? change(row[name]) : row[name];
            return changed === row[name] ? [] : { name, changed };
          });
          if (changes.length === 0) continue;
          const assignments = changes.map(({ name }, at) => `${quoted(name)} = ${this.mark(at + 1)}`).join(", ");
          await this.run(
            `update ${this.nameOf(table)} set ${assignments} where ${this.#place} = ${this.mark(changes.length + 1)}`,
            [...changes.map(({ changed }) => changed), row.row_place],
          );
          altered += changes.length;
        }
      }
    }
    return altered;
  }

  get #place(): string {
    return this.#postgres ? "ctid" : "rowid";
  }

  mark(place: number): string {
    return this.#postgres ? `$${place}` : "?";
  }

  async *#scan(table: Table, columns: string, condition: string): AsyncGenerator<Record<string, unknown>[]> {
    const query = `select ${this.#place} as row_place, ${columns} from ${this.nameOf(table)} where (${condition})`;
    if (this.#postgres) await this.run(`declare scan no scroll cursor for ${query}`);
    for (let count = BATCH.first, after: unknown = 0; ; ) {
      const rows = await (this.#postgres
        ? this.run(`fetch ${count} from scan`)
        : this.run(`${query} and rowid > ? order by rowid limit ?`, [after, count]));
      if (rows.length > 0) yield rows;
      if (rows.length < count) break;
      after = rows.at(-1)?.row_place;
      count = Math.max(1, Math.min(BATCH.most, 2 * count, Math.floor((count * BATCH.size) / sizeOf(rows))));
    }
    if (this.#postgres) await this.run("close scan");
  }
}

function sizeOf(rows: Record<string, unknown>[]): number {
  let size = 1;
  for (const row of rows) for (const name in row) size += (row[name] as { length?: number } | null)?.length ?? 8;
  return size;
}
