import type { Selectable } from "kysely";
import type { Database, Tables } from "../schema.ts";
import type { Header } from "./archive.ts";

/** What a restore must not undo, read from the store that it replaces. */
export interface Present {
  keys: Set<string>;
  nodes: Set<string>;
  members: Pick<Tables["members"], "owner" | "role" | "state">[];
  objections: Tables["review_objections"][];
  /** Without its record, nothing would lead to a session's work. */
  newSessions: Selectable<Tables["sessions"]>[];
}

/** Machines' clocks differ, and a session is stored a moment after it starts. */
const SLACK_MS = 60 * 60_000;

/** Undefined unless the backup is of this very store. */
export async function readPresent(db: Database, { dataKey, madeAt }: Header): Promise<Present | undefined> {
  const own = await db.selectFrom("data_key").select("installation").executeTakeFirst();
  if (!own || own.installation !== dataKey?.installation) return undefined;
  const idsIn = async (table: "member_keys" | "nodes") =>
    new Set((await db.selectFrom(table).select("id").execute()).map(({ id }) => id));
  return {
    keys: await idsIn("member_keys"),
    nodes: await idsIn("nodes"),
    members: await db.selectFrom("members").select(["owner", "role", "state"]).execute(),
    objections: await db
      .selectFrom("review_objections")
      .select(["owner", "subject", "signed_at"])
      .where("signed_at", ">", madeAt - SLACK_MS)
      .execute(),
    newSessions: await db
      .selectFrom("sessions")
      .selectAll()
      .where("started_at", ">", madeAt - SLACK_MS)
      .execute(),
  };
}

/** `sessionColumns` are this version's. The store that was replaced may have been a newer one's. */
export async function keepPresent(db: Database, present: Present, sessionColumns: string[]): Promise<void> {
  for (const [table, standing] of [
    ["member_keys", present.keys],
    ["nodes", present.nodes],
  ] as const) {
    for (const { id } of await db.selectFrom(table).select("id").execute())
      if (!standing.has(id)) await db.deleteFrom(table).where("id", "=", id).execute();
  }
  for (const { owner, role, state } of present.members) {
    await db.updateTable("members").set({ role, state }).where("owner", "=", owner).execute();
    if (state === "active") continue;
    for (const table of ["credentials", "passkeys", "chat_links"] as const)
      await db.deleteFrom(table).where("owner", "=", owner).execute();
  }
  for (const objection of present.objections)
    await db
      .insertInto("review_objections")
      .values(objection)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  for (const session of present.newSessions) {
    const { owner, name } = session;
    const known = Object.entries(session).filter(([column]) => sessionColumns.includes(column));
    await db
      .deleteFrom("sessions")
      .where((where) => where.and({ owner, name }))
      .execute();
    await db
      .insertInto("sessions")
      .values(Object.fromEntries(known) as typeof session)
      .execute();
  }
}
