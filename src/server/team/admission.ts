import { auditEntry } from "../../broker/audit-entries.ts";
import { forgeClient, type Link } from "../../identity/forge-client.ts";
import { type Member, SERVICE_OWNER } from "../../identity/principal.ts";
import type { Entrance } from "../../identity/vault.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Tokens } from "../../roles/app-host.ts";
import type { Connection } from "../../roles/provider.ts";
import { newSecret } from "../../store/member-keys.ts";
import type { MemberRow } from "../../store/members.ts";
import type { Store } from "../../store/open.ts";
import type { Services } from "../api/context.ts";
import { providerFor } from "../control/directory.ts";
import { SignInFlow } from "../control/sign-in.ts";
import { admittingOrganisation, entranceOf, peopleOf } from "./forge-people.ts";
import { memberOf } from "./team.ts";

const FIRST_LINK_LASTS_MS = 24 * 60 * 60_000;

/** A forge that people sign in through. For the first admin it is not stored yet, and comes with the link's secret. */
export interface Door {
  connection: Connection;
  entrance: Entrance;
  firstAdmin?: string;
}

export function linkOf({ accounts, team }: Services, { connection }: Door): Link {
  return { connection, provider: providerFor({ connection }), upstream: accounts.upstreams.for(team.network) };
}

/** The forges at which anybody has been admitted. */
export async function doorsOf({ accounts }: Services): Promise<Door[]> {
  const { members, credentials } = accounts.store;
  const admitted = [...(await members.where({ state: "active" })), ...(await members.organisations())];
  const used = (await credentials.connections()).filter(({ id }) => admitted.some((each) => each.connection === id));
  return Promise.all(
    used.map(async (connection) => ({ connection, entrance: await entranceOf(accounts, connection.id) })),
  );
}

const hasAdmin = async ({ members }: Store) => (await members.where({ role: "admin", state: "active" })).length > 0;

/** Undefined once there is an admin. An earlier link stops working, since it may be in a log, unless its server is alive. */
export async function firstAdminLink({ accounts: { store }, team, replicas }: Services): Promise<string | undefined> {
  const others = (await replicas.live()).filter(({ id }) => id !== replicas.id);
  await store.tickets.voidAll(
    "first-admin",
    others.map(({ id }) => ({ server: id })),
  );
  if (await hasAdmin(store)) return undefined;
  const secret = newSecret();
  await store.tickets.add("first-admin", secret, { server: replicas.id }, FIRST_LINK_LASTS_MS);
  return `${team.publicUrl}/setup/${secret}`;
}

export async function requireFirstLink(store: Store, secret: string, use: "read" | "take"): Promise<void> {
  if (!(await hasAdmin(store)) && (await store.tickets[use]("first-admin", secret))) return;
  throw new Failure({
    code: "link-void",
    message: "This link has been used, or has lapsed.",
    fix: "While it has no admin, the server prints a new one each time it starts.",
  });
}

/** Lets in the holder of these tokens, and keeps them as their sign-in to the forge. Of a stranger's it keeps nothing. */
export async function letIn(services: Services, door: Door, tokens: Tokens): Promise<Member> {
  const { accounts, team } = services;
  const { store } = accounts;
  const { connection, entrance, firstAdmin } = door;
  const link = linkOf(services, door);
  const [people, client] = [peopleOf(link, entrance), forgeClient(link, () => tokens)];
  const { id, login } = await people.self(client);
  const account = { connection: connection.id, account: id, login };

  let row: MemberRow | undefined;
  if (firstAdmin) {
    await requireFirstLink(store, firstAdmin, "take");
    await store.credentials.saveConnection(connection);
    await accounts.vault.save(SERVICE_OWNER, connection.id, "entrance", entrance);
    row = await store.members.admit(account, "admin");
  } else {
    [row] = await store.members.where({ connection: connection.id, account: id, state: "active", organisation: null });
    const organisation = row ? undefined : await admittingOrganisation(store.members, connection.id, people, client);
    if (organisation) row = await store.members.admitThrough(account, organisation);
  }
  if (!row) {
    const verdict = { decision: "refuse", reason: "not admitted", actor: login } as const;
    await store.audit.append([auditEntry({ owner: SERVICE_OWNER }, "join", connection.id, verdict)]);
    throw new Failure({
      code: "not-a-member",
      message: `${printable(login)} is not a member of this server.`,
      fix: `Ask an admin to run purser members add ${printable(login)}.`,
    });
  }
  await store.members.rename(account);
  const name = entrance.tenant ? `${connection.id}/${entrance.tenant}` : connection.id;
  await (await SignInFlow.for(accounts, row.owner, { name }, team.network)).withTokens(tokens, entrance.application);
  await services.hosts.sync();
  return memberOf({ ...row, login });
}
