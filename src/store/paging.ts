import { type Expression, type SelectQueryBuilder, type SqlBool, SqliteAdapter, sql } from "kysely";
import { usageFailure } from "../platform/failure.ts";
import type { Database } from "./schema.ts";

/** Part of a list. It can be short, even empty, before the list's end: only a null `next` says that there is no more. */
export interface Page<Item> {
  items: Item[];
  /** The cursor of the page that follows. */
  next: string | null;
  /** While there is more: the time up to which the list has been looked through. */
  reached: string | null;
}

export interface PageQuery {
  limit: number;
  cursor?: string;
  /** Newest first, unless this says otherwise. */
  order?: "newest" | "oldest";
  /** From this time on, and before that one. */
  since?: number;
  until?: number;
  /** Words that must all be there, in any order and any case. */
  search?: string;
}

export interface Listing<Row> {
  /** The rows to look through. An index must give exactly these, in the order of `key`. */
  // biome-ignore lint/suspicious/noExplicitAny: a query on any of the tables
  indexed: SelectQueryBuilder<any, any, Row>;
  /** The columns that order them, with their types. The last is unique. */
  key: { [Column in keyof Row]?: "number" | "string" };
  /** The column that `since` and `until` are about. */
  time: keyof Row & string;
  /** What else a row must be, which no index knows. */
  filters: Partial<Row>;
  tests?: Expression<SqlBool>[];
  /** What `search` looks in. The row is called `listed` there. */
  text: Expression<string | null>[];
}

/** A filter that no index serves is tried on this many rows at a time, until the page is full or its time is spent. */
const ROWS_AT_A_TIME = 2000;
const LOOK_FOR_MS = 40;

type Position = unknown[];

/** Takes as long for the last page of a long list as for the first, and never holds the store for long. */
export async function pageOf<Row>(db: Database, listing: Listing<Row>, query: PageQuery): Promise<Page<Row>> {
  const { limit, since, until } = query;
  const newest = query.order !== "oldest";
  const columns = Object.keys(listing.key) as (keyof Row & string)[];
  const order = sql.join(columns.map((name) => sql`${sql.ref(name)} ${sql.raw(newest ? "desc" : "asc")}`));
  const positionOf = (row: Row) => columns.map((name) => row[name]);
  const is = (comparison: string, at: Position) =>
    sql<SqlBool>`(${sql.join(columns.map(sql.ref))}) ${sql.raw(comparison)} (${sql.join(at)})`;
  const [begun, over] = [
    since === undefined ? [] : [sql<SqlBool>`${sql.ref(listing.time)} >= ${since}`],
    until === undefined ? [] : [sql<SqlBool>`${sql.ref(listing.time)} < ${until}`],
  ];
  const [near, far] = columns[0] !== listing.time ? [[], []] : newest ? [over, begun] : [begun, over];
  /** A position replaces the time on its own side. Given both, SQLite might start from the wrong one. */
  const between = (from: Position | undefined, to?: Position) =>
    [...(from ? [is(newest ? "<" : ">", from)] : near), ...(to ? [is(newest ? ">=" : "<=", to)] : far)]
      .reduce((rows, bound) => rows.where(bound), listing.indexed)
      .orderBy(order);
  const page = (items: Row[], last: Row | undefined): Page<Row> => ({
    items,
    next: last ? Buffer.from(JSON.stringify(positionOf(last))).toString("base64url") : null,
    reached: last ? new Date(last[listing.time] as number).toISOString() : null,
  });
  const cut = (rows: Row[]) => page(rows.slice(0, limit), rows.length > limit ? rows[limit - 1] : undefined);

  let from = query.cursor === undefined ? undefined : parseCursor(query.cursor, Object.values(listing.key));
  const tests = [...testsOf(db, listing, query.search), ...(columns[0] === listing.time ? [] : [...begun, ...over])];
  if (tests.length === 0)
    return cut(
      (await between(from)
        .limit(limit + 1)
        .execute()) as Row[],
    );

  const found: Row[] = [];
  for (const deadline = performance.now() + LOOK_FOR_MS; ; ) {
    // The edge comes first, so that a row added between the two queries can push none out of sight.
    const edge = (await between(from)
      .clearSelect()
      .select([...new Set([...columns, listing.time])])
      .limit(1)
      .offset(ROWS_AT_A_TIME - 1)
      .executeTakeFirst()) as Row | undefined;
    // With a limit of its own, the inner query keeps to its index, whatever the tests tempt a planner with.
    const stretch = between(from, edge && positionOf(edge)).limit(2 ** 31 - 1);
    const { rows } = await sql<Row>`
      select * from ${stretch} as listed where ${sql.join(tests, sql` and `)}
      order by ${order} limit ${limit + 1 - found.length}`.execute(db);
    found.push(...rows);
    if (found.length > limit || !edge) return cut(found);
    if (found.length === limit || performance.now() > deadline) return page(found, edge);
    from = positionOf(edge);
  }
}

/** A page of something else, at the same place in the list. */
export const withItems = <Item>({ next, reached }: Page<unknown>, items: Item[]): Page<Item> => ({
  items,
  next,
  reached,
});

function testsOf<Row>(db: Database, { filters, tests = [], text }: Listing<Row>, search = ""): Expression<unknown>[] {
  const haystack = sql`lower(${sql.join(
    text.map((part) => sql`coalesce(${part}, '')`),
    sql` || ' ' || `,
  )})`;
  const words = search.split(/\s+/).filter(Boolean);
  return [
    ...tests,
    ...Object.entries(filters).flatMap(([name, value]) =>
      value === undefined ? [] : sql`${sql.ref(name)} = ${value}`,
    ),
    ...words.map((word) => holds(db, haystack, word)),
  ];
}

/** `lower` knows only ASCII on SQLite, and in PostgreSQL's C locale. So any other letter is looked for in each case. */
function holds(db: Database, lowered: Expression<unknown>, word: string): Expression<unknown> {
  const isAscii = (text: string) => /^\p{ASCII}*$/u.test(text);
  if (isAscii(word)) return sql`${lowered} like lower(${`%${word.replace(/[!%_]/g, "!$&")}%`}) escape '!'`;
  const spelt = (ascii: (char: string) => string, oneOf: (cases: string[]) => string) =>
    [...word].map((char) => (isAscii(char) ? ascii(char.toLowerCase()) : oneOf(casesOf(char)))).join("");
  if (db.getExecutor().adapter instanceof SqliteAdapter) {
    const glob = spelt(
      (char) => char.replace(/[*?[]/, "[$&]"),
      (cases) => `[${cases.join("")}]`,
    );
    return sql`${lowered} glob ${`*${glob}*`}`;
  }
  const pattern = spelt(
    (char) => char.replace(/\W/, "\\$&"),
    (cases) => `(?:${cases.join("|")})`,
  );
  return sql`${lowered} ~ ${pattern}`;
}

const casesOf = (char: string) =>
  [...new Set([char, char.toLowerCase(), char.toUpperCase()])].filter((each) => [...each].length === 1);

function parseCursor(cursor: string, types: unknown[]): Position {
  const parts = types.map((type) => (type === "number" ? "(0|[1-9]\\d{0,14})" : '"[\\w-]+"'));
  const text = Buffer.from(cursor, "base64url").toString();
  if (new RegExp(`^\\[${parts.join(",")}\\]$`).test(text)) return JSON.parse(text);
  throw usageFailure("The cursor is not one that this list gave.", "Send the last page's next, or leave it out.");
}
