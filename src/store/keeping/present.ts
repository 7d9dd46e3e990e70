import type { Selectable } from "kysely";
import type { Database, Tables } from "../schema.ts";
import type { Header } from "./archive.ts";
import type { Table } from "./raw-tables.ts";

/** Where a row gives access and removing it takes that away, with the columns that tell which row it is. */
const REVOCABLE = {
  member_keys: ["id"],
  nodes: ["id"],
  credentials: ["owner", "connection", "kind"],
  chat_links: ["connection", "chat_user", "owner"],
  organisations: ["connection", "id"],
  hooks: ["connection", "repository"],
  trusted_files: ["owner", "hash"],
  // One that was switched on anew may have been given less.
  automation_switches: ["id", "terms"],
} as const;

type Revocable = keyof typeof REVOCABLE;

/** What a restore must not undo, read from the store that it replaces. */
export interface Present {
  /** Absent when a restore took it back to before this backup: what it lacks, it may never have had. */
  standing: Map<Revocable, Set<string>> | undefined;
  /** The data key, under the master key. */
  wrapped: string;
  members: Tables["members"][];
  people: Tables["people"][];
  hooks: Pick<Tables["hooks"], "connection" | "repository" | "ciphertext">[];
  /** One that has been replaced since may have leaked. */
  credentials: Tables["credentials"][];
  limits: Tables["member_limits"][];
  /** What each member has spent in each month, or it could be spent again. */
  months: Tables["model_usage"][];
  /** An earlier version of one that is on would start to run again. */
  automations: Tables["automation_versions"][];
  /** Going back to an earlier passkey would be no safer than going back to none. */
  passkeys: Tables["passkeys"][];
  objections: Tables["review_objections"][];
  /** So that a resumed run finds the writes that it made after the backup. */
  intents: Tables["intents"][];
  /** Without its record, nothing would lead to a session's work. */
  sessions: Selectable<Tables["sessions"]>[];
}

/** Machines' clocks differ, and a session is stored a moment after it starts. */
const SLACK_MS = 60 * 60_000;

const REVOCABLE_TABLES = Object.keys(REVOCABLE) as Revocable[];

const rowsIn = (db: Database, table: Revocable): Promise<object[]> =>
  db.selectFrom(table).select(REVOCABLE[table]).execute();

/** Undefined unless the backup is of this very store. */
export async function readPresent(db: Database, { dataKey, madeAt }: Header): Promise<Present | undefined> {
  const own = await db.selectFrom("data_key").selectAll().executeTakeFirst();
  if (!own || own.installation !== dataKey?.installation) return undefined;
  const standing = new Map<Revocable, Set<string>>();
  for (const table of REVOCABLE_TABLES)
    standing.set(table, new Set((await rowsIn(db, table)).map((row) => JSON.stringify(row))));
  const since = madeAt - SLACK_MS;
  const skippedBackup = (own.restored_from ?? madeAt) < madeAt && madeAt < (own.restored_at ?? 0);
  return {
    standing: skippedBackup ? undefined : standing,
    wrapped: own.wrapped,
    members: await db.selectFrom("members").selectAll().execute(),
    people: await db.selectFrom("people").selectAll().execute(),
    hooks: await db.selectFrom("hooks").select(["connection", "repository", "ciphertext"]).execute(),
    credentials: await db.selectFrom("credentials").selectAll().execute(),
    limits: await db.selectFrom("member_limits").selectAll().execute(),
    months: await db.selectFrom("model_usage").selectAll().where("session", "like", "____-__ %").execute(),
    automations: await db.selectFrom("automation_versions").selectAll().execute(),
    intents: await db.selectFrom("intents").selectAll().where("updated_at", ">", since).execute(),
    passkeys: await db.selectFrom("passkeys").selectAll().execute(),
    objections: await db.selectFrom("review_objections").selectAll().where("signed_at", ">", since).execute(),
    sessions: await db.selectFrom("sessions").selectAll().where("started_at", ">", since).execute(),
  };
}

/** `tables` are this version's. The store that was replaced may have been a newer one's, with more columns. */
export async function keepPresent(db: Database, present: Present, tables: Table[]): Promise<void> {
  const remove = (table: keyof Tables, row: object) =>
    db
      .deleteFrom(table)
      .where((where) => where.and(row))
      .execute();
  const add = (table: keyof Tables, row: object) => {
    const columns = tables.find(({ name }) => name === table)?.columns ?? [];
    const known = Object.fromEntries(Object.entries(row).filter(([column]) => columns.includes(column)));
    return db
      .insertInto(table)
      .values(known)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  };

  for (const table of REVOCABLE_TABLES)
    for (const row of await rowsIn(db, table))
      if (present.standing?.get(table)?.has(JSON.stringify(row)) === false) await remove(table, row);
  for (const member of present.members) {
    const { owner, role, state } = member;
    await db.updateTable("members").set({ role, state }).where("owner", "=", owner).execute();
    // Only this row keeps an organisation from letting them in again.
    if (state === "removed") await add("members", member);
  }
  for (const person of present.people) {
    await remove("people", { owner: person.owner });
    await add("people", person);
  }
  for (const { ciphertext, ...hook } of present.hooks)
    await db
      .updateTable("hooks")
      .set({ ciphertext })
      .where((where) => where.and(hook))
      .execute();
  // A store that was taken back to before this backup has older ones than the backup's.
  if (present.standing) {
    for (const { owner, connection, kind, ciphertext, revision } of present.credentials)
      await db
        .updateTable("credentials")
        .set({ ciphertext, revision })
        .where((where) => where.and({ owner, connection, kind }))
        .execute();
    await db.deleteFrom("member_limits").execute();
    for (const limit of present.limits) await add("member_limits", limit);
    for (const session of new Set(present.months.map((row) => row.session))) await remove("model_usage", { session });
    for (const row of present.months) await add("model_usage", row);
    for (const name of new Set(present.automations.map((row) => row.name)))
      await remove("automation_versions", { name });
    for (const version of present.automations) await add("automation_versions", version);
  }
  for (const intent of present.intents) {
    await remove("intents", { owner: intent.owner, key: intent.key });
    await add("intents", intent);
  }
  await db.deleteFrom("passkeys").execute();
  for (const passkey of present.passkeys) await add("passkeys", passkey);
  for (const objection of present.objections) await add("review_objections", objection);
  for (const session of present.sessions) {
    const { id, owner, name } = session;
    // It may have been renamed since, or have taken the name of one that was removed.
    await remove("sessions", { id });
    await remove("sessions", { owner, name });
    await add("sessions", session);
  }
}
