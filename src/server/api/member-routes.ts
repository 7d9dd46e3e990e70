import { z } from "zod";
import { ROLES, SERVICE_OWNER } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { MemberRow } from "../../store/members.ts";
import { resolveTarget, tenantNamedBy } from "../control/sign-in-target.ts";
import { entranceOf, peopleAt, peopleOf } from "../team/forge-people.ts";
import { endAccess } from "../team/leaving.ts";
import { bareLogin, namesOf, noSuchMember, ownerNamed } from "../team/names.ts";
import { recordChange } from "../team/record.ts";
import { applicationAt, applicationSchema } from "../team/sign-in-flow.ts";
import type { Call } from "./context.ts";
import { forAdmins, route } from "./route.ts";

const name = z
  .string()
  .transform(bareLogin)
  .pipe(z.string().regex(/^\w[\w.@+\\/ -]{0,254}$/, "must be a name at the forge"));

const forge = z.string().max(500).optional();

const role = z.enum(ROLES, `must be ${ROLES.join(" or ")}`);

/** The forge that was named, or else the caller's own. */
async function forgeOf({ accounts, principal, team }: Call, typed: string | undefined) {
  team.requireServer();
  const directory = await accounts.directory(principal.owner);
  const held = directory.filter(({ provider, signIn }) => provider.people && signIn);
  const own = principal.kind === "person" ? principal.member?.connection : undefined;
  const wanted = typed ?? own ?? (held.length === 1 ? held[0]?.connection.id : undefined);
  const id = wanted && resolveTarget({ name: wanted }, directory).connection.id;
  const entry = held.find(({ connection }) => connection.id === id);
  if (entry) return entry;
  throw usageFailure(
    id ? `You are not signed in to ${id}.` : "Purser cannot tell which forge you mean.",
    "Sign in to the forge with purser login HOST, and name it with --forge HOST.",
  );
}

async function lookUp(call: Call, typed: string | undefined, kind: "user" | "organisation", wanted: string) {
  const connection = (await forgeOf(call, typed)).connection.id;
  const [entrance, tenant] = [await entranceOf(call.accounts, connection), tenantNamedBy(typed ?? "")?.tenant];
  if (tenant && !entrance.tenant)
    await call.accounts.vault.save(SERVICE_OWNER, connection, "entrance", { ...entrance, tenant });
  const { people, client } = await peopleAt(call.accounts, { owner: call.principal.owner, connection }, call.network);
  const found = await people[kind === "user" ? "findUser" : "findOrganisation"](client, wanted);
  if (found) return { connection, ...found };
  throw new Failure({
    code: "not-on-forge",
    message: `${connection} has no ${kind} called ${printable(wanted)} that you can see.`,
    fix:
      kind === "user"
        ? "Check the name. For an organisation, add --org."
        : "Check the name. For a user, leave out --org.",
  });
}

async function change({ accounts }: Call, { owner, login }: MemberRow, to: Partial<Pick<MemberRow, "role" | "state">>) {
  if (await accounts.store.members.change(owner, to)) return;
  throw new Failure({
    code: "last-admin",
    message: `${login} is the only admin.`,
    fix: "First make another, with purser members add LOGIN --role admin.",
  });
}

async function memberNamed({ accounts: { store }, team }: Call, typed: string): Promise<MemberRow> {
  team.requireServer();
  const [row] = await store.members.where({ owner: await ownerNamed(store, typed) });
  if (!row) throw noSuchMember(typed);
  return row;
}

/** The member who was last seen with this login. At the forge it may be a stranger's by now. */
async function memberKnownAs(call: Call, typed: string | undefined, wanted: string) {
  const connection = (await forgeOf(call, typed)).connection.id;
  const active = await call.accounts.store.members.where({ connection, state: "active" });
  return active.find(({ login }) => login.toLowerCase() === wanted.toLowerCase());
}

/** Admits an account by name. Without a role, a member keeps theirs. */
async function admit(call: Call, who: Pick<MemberRow, "connection" | "account" | "login">, wanted?: MemberRow["role"]) {
  const { members } = call.accounts.store;
  const { connection, account, login } = who;
  const [present] = await members.where({ connection, account, state: "active" });
  const role = wanted ?? present?.role ?? "member";
  if (present) await change(call, present, { role });
  await members.admit({ connection, account, login }, role);
  await members.rename({ connection, account, login });
  await recordChange(call.accounts, call.principal, "admit", `${login} at ${connection}, as ${role}`);
  call.team.emit("changed");
  return { login, role, url: call.team.requireServer() };
}

export const memberRoutes = {
  listMembers: route({
    method: "get",
    path: "/members",
    summary: "The members, the organisations whose people are let in, and what the service account is signed in to.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    async handle(_, { accounts, team }) {
      team.requireServer();
      const { members } = accounts.store;
      const [all, organisations] = await Promise.all([members.where({}), members.organisations()]);
      const names = namesOf(all);
      const signIns = (await accounts.directory(SERVICE_OWNER)).filter(({ signIn }) => signIn);
      return {
        members: all
          .filter(({ state }) => state === "active")
          .map(({ owner, connection, role, organisation }) => ({
            ...{ login: names.get(owner) ?? "", forge: connection, role },
            through:
              organisations.find((each) => each.connection === connection && each.id === organisation)?.name ?? null,
          })),
        organisations: organisations.map(({ connection, name }) => ({ name, forge: connection })),
        serviceAccount: signIns.map(({ connection, signIn }) => ({
          connection: connection.id,
          login: signIn?.value?.login ?? null,
        })),
      };
    },
  }),

  admitMember: route({
    ...forAdmins,
    method: "post",
    path: "/members",
    summary:
      "Admit a user of the forge. With a role, a member's login means that member, whoever has it at the forge now.",
    input: z.object({ login: name, forge, role: role.optional() }),
    async handle(wanted, call) {
      const known = wanted.role && (await memberKnownAs(call, wanted.forge, wanted.login));
      if (known) return admit(call, known, wanted.role);
      const { connection, id, login } = await lookUp(call, wanted.forge, "user", wanted.login);
      return admit(call, { connection, account: id, login }, wanted.role);
    },
  }),

  setRole: route({
    ...forAdmins,
    method: "post",
    path: "/members/{login}/role",
    summary: "Change the role of a member, named as the list names them. They then depend on no organisation.",
    input: z.object({ login: z.string(), role }),
    async handle({ login, role }, call) {
      const row = await memberNamed(call, login);
      if (row.state !== "active") throw noSuchMember(login);
      return admit(call, row, role);
    },
  }),

  removeMember: route({
    ...forAdmins,
    method: "delete",
    path: "/members/{login}",
    summary: "Remove a member, and end their keys, sign-ins, sessions and runs. No organisation lets them back in.",
    input: z.object({ login: z.string() }),
    async handle({ login }, call) {
      const row = await memberNamed(call, login);
      await change(call, row, { state: "removed" });
      await recordChange(call.accounts, call.principal, "remove-member", `${row.login} at ${row.connection}`);
      await endAccess(call, row.owner);
      return { removed: row.login };
    },
  }),

  admitOrganisation: route({
    ...forAdmins,
    method: "post",
    path: "/organisations",
    summary: "Let in everybody who is in an organisation, for as long as they are.",
    input: z.object({ name, forge }),
    async handle(wanted, call) {
      const { connection, id, login } = await lookUp(call, wanted.forge, "organisation", wanted.name);
      await call.accounts.store.members.admitOrganisation({ connection, id, name: login });
      await recordChange(call.accounts, call.principal, "admit", `everybody in ${login} at ${connection}`);
      return { name: login, url: call.team.requireServer() };
    },
  }),

  removeOrganisation: route({
    ...forAdmins,
    method: "delete",
    path: "/organisations/{name}",
    summary: "Stop letting in an organisation's people, and end the access of those who have no other way in.",
    input: z.object({ name, forge }),
    async handle(wanted, call) {
      const { accounts, team } = call;
      const { members } = accounts.store;
      team.requireServer();
      const named = (await members.organisations()).filter(
        ({ name }) => name.toLowerCase() === wanted.name.toLowerCase(),
      );
      const at = named.length > 1 || wanted.forge ? (await forgeOf(call, wanted.forge)).connection.id : undefined;
      const row = named.find(({ connection }) => connection === (at ?? connection));
      if (!row) throw noSuchMember(wanted.name);
      await members.removeOrganisation(row);
      await recordChange(accounts, call.principal, "remove-member", `everybody in ${row.name} at ${row.connection}`);
      const left: string[] = [];
      for (const { owner, login } of await members.where({
        connection: row.connection,
        organisation: row.id,
        state: "active",
      })) {
        if (await team.member(owner).catch(() => undefined)) continue;
        await members.change(owner, { state: "lapsed" });
        await endAccess(call, owner);
        left.push(login);
      }
      return { removed: row.name, left };
    },
  }),

  setApplication: route({
    ...forAdmins,
    method: "post",
    path: "/application",
    summary: "Set the OAuth application through which people sign in. From then on a token lets nobody in.",
    input: applicationSchema.extend({ forge }),
    async handle({ forge: typed, ...given }, call) {
      const { accounts, team } = call;
      const entry = await forgeOf(call, typed);
      const { id } = entry.connection;
      const tenant =
        tenantNamedBy(typed ?? "")?.tenant ?? (await entranceOf(accounts, id).catch(() => undefined))?.tenant;
      const application = applicationAt(team.requireServer(), peopleOf(entry, { tenant }), given);
      await accounts.vault.save(SERVICE_OWNER, id, "entrance", { tenant, application });
      await recordChange(accounts, call.principal, "set-application", `${given.clientId} at ${id}`);
      return { forge: id, redirectUrl: application.redirectUrl };
    },
  }),
};
