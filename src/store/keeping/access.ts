import type { Database, Tables } from "../schema.ts";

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
  const all = <Name extends keyof Tables>(table: Name) =>
    db
      .selectFrom(table as keyof Tables)
      .selectAll()
      .execute() as Promise<Tables[Name][]>;
  return [
    ...listed(
      "member",
      members.filter(({ state }) => state === "active"),
      ({ login, role }) => `${login} (${role})`,
    ),
    ...listed("organisation", await all("organisations"), ({ name }) => name),
    ...listed("key", await all("member_keys"), ({ id, name, owner }) => `${id}, ${name}, of ${whose(owner)}`),
    ...listed("sign-in", await all("credentials"), ({ connection, owner }) => `${connection}, of ${whose(owner)}`),
    ...listed("passkey", await all("passkeys"), ({ name, owner }) => `${name}, of ${whose(owner)}`),
    ...listed(
      "chat link",
      await all("chat_links"),
      ({ name, connection, owner }) => `${name} on ${connection}, as ${whose(owner)}`,
    ),
    ...listed(
      "node",
      (await all("nodes")).filter(({ kind }) => kind !== "server"),
      ({ name }) => name,
    ),
    ...listed("hook", await all("hooks"), ({ connection, repository }) => `${connection} ${repository}`.trim()),
    ...listed(
      "limit",
      await all("member_limits"),
      ({ name, value, owner }) => `${name} = ${value}, for ${whose(owner)}`,
    ),
    ...listed("automation", await all("automation_switches"), ({ automation, repository, channel }) =>
      `${automation} ${repository || channel}`.trim(),
    ),
  ];
}
