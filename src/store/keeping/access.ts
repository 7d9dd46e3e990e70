import type { Database } from "../schema.ts";

/** Something in a store that lets somebody or something act. */
export interface Access {
  kind:
    | "member"
    | "organisation"
    | "key"
    | "sign-in"
    | "passkey"
    | "chat link"
    | "node"
    | "hook"
    | "limit"
    | "automation";
  name: string;
}

/** All of it, in the words by which the commands that remove it know it. */
export async function accessIn(db: Database): Promise<Access[]> {
  const members = await db.selectFrom("members").selectAll().execute();
  const logins = new Map(members.map(({ owner, login }) => [owner, login]));
  const whose = (owner: string) => logins.get(owner) ?? (owner || "everybody");
  const listed = <Row>(kind: Access["kind"], rows: Row[], nameOf: (row: Row) => string): Access[] =>
    rows.map((row) => ({ kind, name: nameOf(row) }));
  return [
    ...listed(
      "member",
      members.filter(({ state }) => state === "active"),
      ({ login, role }) => `${login} (${role})`,
    ),
    ...listed("organisation", await db.selectFrom("organisations").selectAll().execute(), ({ name }) => name),
    ...listed(
      "key",
      await db.selectFrom("member_keys").selectAll().execute(),
      ({ id, name, owner }) => `${id}, ${name}, of ${whose(owner)}`,
    ),
    ...listed(
      "sign-in",
      await db.selectFrom("credentials").selectAll().execute(),
      ({ connection, owner }) => `${connection}, of ${whose(owner)}`,
    ),
    ...listed(
      "passkey",
      await db.selectFrom("passkeys").selectAll().execute(),
      ({ name, owner }) => `${name}, of ${whose(owner)}`,
    ),
    ...listed(
      "chat link",
      await db.selectFrom("chat_links").selectAll().execute(),
      ({ name, connection, owner }) => `${name} on ${connection}, as ${whose(owner)}`,
    ),
    ...listed(
      "node",
      (await db.selectFrom("nodes").selectAll().execute()).filter(({ kind }) => kind !== "server"),
      ({ name }) => name,
    ),
    ...listed("hook", await db.selectFrom("hooks").selectAll().execute(), ({ connection, repository }) =>
      `${connection} ${repository}`.trim(),
    ),
    ...listed(
      "limit",
      await db.selectFrom("member_limits").selectAll().execute(),
      ({ name, value, owner }) => `${name} = ${value}, for ${whose(owner)}`,
    ),
    ...listed(
      "automation",
      await db.selectFrom("automation_switches").selectAll().execute(),
      ({ automation, repository, channel }) => `${automation} ${repository || channel}`.trim(),
    ),
  ];
}
