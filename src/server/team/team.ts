import { EventEmitter } from "node:events";
import { emptyPlace } from "../../hosts/for-others.ts";
import { isAdmin, LOCAL_PERSON, type Member, type Principal, SERVICE_OWNER } from "../../identity/principal.ts";
import { signInNeeded } from "../../identity/renewal.ts";
import { Failure } from "../../platform/failure.ts";
import { type NetworkSettings, networkSettingsFrom } from "../../platform/network-settings.ts";
import type { Environment } from "../../platform/paths.ts";
import type { Repository } from "../../policy/grant.ts";
import type { MemberLimits } from "../../policy/member-limits.ts";
import { newSecret } from "../../store/member-keys.ts";
import type { MemberRow } from "../../store/members.ts";
import type { Accounts } from "../control/accounts.ts";
import { limitsOf } from "../control/member-limits.ts";
import { admittingOrganisation, peopleAt } from "./forge-people.ts";

/** How long the forge's word that somebody is in an organisation is believed. */
export const BELONGING_LASTS_MS = 10 * 60_000;

const CHAT_LINK_LASTS_MS = 15 * 60_000;

export interface ServiceAccount {
  owner: string;
  identity: "developer" | "app";
  /** The name under which its work appears, where the connection has accounts. */
  login: string | undefined;
}

export interface TeamParts {
  accounts: Accounts;
  /** The data key. */
  key: Buffer;
  publicUrl: string | undefined;
  /** A daemon that starts on a server's store, while the server is down, must not put its operator in the team's place. */
  hasMembers?: boolean;
  env: Environment;
  dataFolder: string;
}

export const memberOf = ({ owner, connection, login, role }: MemberRow): Member => ({ owner, connection, login, role });

/**
 * Who is who. On a laptop there are no members, and the one person stands in for the service account.
 * `lapsed` tells of a member who has left their organisation, and `changed` of a key, a role or a membership that ended.
 */
export class Team extends EventEmitter<{ lapsed: [owner: string]; changed: [] }> {
  /** With no slash at its end. Undefined unless this is a server. */
  readonly publicUrl: string | undefined;
  /** The way out for all that does not come from a command typed on this machine. */
  readonly network: NetworkSettings;
  readonly parts: TeamParts;

  constructor(parts: TeamParts) {
    super();
    this.parts = parts;
    this.publicUrl = parts.publicUrl;
    this.network = networkSettingsFrom(parts.env, "/");
  }

  get place(): { cwd: string; env: Record<string, string> } {
    return emptyPlace(this.parts.dataFolder, this.parts.env);
  }

  /** Whose sign-ins are used for what no person started. */
  get serviceOwner(): string {
    return this.publicUrl || this.parts.hasMembers ? SERVICE_OWNER : LOCAL_PERSON.owner;
  }

  async serviceAccount(connection: string): Promise<ServiceAccount> {
    const owner = this.serviceOwner;
    const entry = (await this.parts.accounts.directory(owner)).find((each) => each.connection.id === connection);
    const signIn = entry?.signIn?.value;
    if (signIn && !entry.problem) return { owner, identity: signIn.isApp ? "app" : "developer", login: signIn.login };
    if (owner !== SERVICE_OWNER)
      throw new Failure(entry?.problem ?? signInNeeded(connection, `Nobody is signed in to ${connection}.`));
    throw new Failure({
      code: "no-service-account",
      message:
        (entry?.signIn && entry.problem?.message) ?? `The server's service account is not signed in to ${connection}.`,
      fix: `An admin signs it in with purser service login ${connection}.`,
    });
  }

  /** Undefined unless they are a member now. Throws when that takes the forge's word, and it cannot be had. */
  async member(owner: string): Promise<Member | undefined> {
    const { accounts } = this.parts;
    const { members } = accounts.store;
    const [row] = await members.where({ owner, state: "active" });
    if (!row) return undefined;
    if (row.organisation === null || Math.abs(Date.now() - row.checked_at) < BELONGING_LASTS_MS) return memberOf(row);

    const { people, client } = await peopleAt(accounts, row, this.network);
    if ((await people.self(client)).id !== row.account)
      throw new Failure(signInNeeded(row.connection, `The sign-in to ${row.connection} is not ${row.login}'s own.`));
    const organisation = await admittingOrganisation(members, row.connection, people, client);
    if (organisation) {
      const { connection, account, login } = row;
      await members.admitThrough({ connection, account, login }, organisation);
      // An admin may have removed them while the forge was being asked.
      return (await members.where({ owner, state: "active" })).map(memberOf)[0];
    }
    await members.change(owner, { state: "lapsed" });
    this.emit("lapsed", owner);
    return undefined;
  }

  async isActive(owner: string): Promise<boolean> {
    return owner === LOCAL_PERSON.owner || owner === SERVICE_OWNER || (await this.member(owner)) !== undefined;
  }

  /** The member who holds this login now. The forge is asked, since a login that was given up can be taken by anybody. */
  async personOnForge(connection: string, login: string): Promise<Member | undefined> {
    const { accounts } = this.parts;
    const all = await accounts.store.members.where({ connection, state: "active" });
    const row = all.find((each) => each.login.toLowerCase() === login.toLowerCase());
    if (!row || !(await accounts.vault.read(row.owner, connection, "account"))) return undefined;
    const { people, client } = await peopleAt(accounts, row, this.network);
    return (await people.findUser(client, login))?.id === row.account ? this.member(row.owner) : undefined;
  }

  async personInChat(connection: string, user: string): Promise<Member | undefined> {
    const [link] = await this.parts.accounts.store.members.chatLinks({ connection, chat_user: user });
    return link && this.member(link.owner);
  }

  /** Whoever opens this link, and agrees, is who that chat user acts as. So show it to that user alone. */
  async chatLink(connection: string, user: string, name: string): Promise<string> {
    const url = this.requireServer();
    const secret = newSecret();
    await this.parts.accounts.store.tickets.add("chat", secret, { connection, user, name }, CHAT_LINK_LASTS_MS);
    return `${url}/link/${secret}`;
  }

  /** An admin sees every repository, and anybody else those that the forge shows to their own account. */
  async canRead(principal: Principal, { connection, path }: Repository): Promise<boolean> {
    if (isAdmin(principal)) return true;
    const { accounts } = this.parts;
    try {
      const link = await accounts.link(principal.owner, connection, this.network);
      const client = accounts.personalClient(principal.owner, link);
      return (await link.provider.repositories?.describeRepository(client, path)) !== undefined;
    } catch (error) {
      if (error instanceof Failure && ["repository-not-found", "sign-in-needed"].includes(error.problem.code))
        return false;
      throw error;
    }
  }

  /** Undefined for the person whose machine it is, who has none. */
  limitsOf(owner: string): Promise<MemberLimits | undefined> {
    return limitsOf(this.parts.accounts.store, owner);
  }

  /** Gives the public URL. */
  requireServer(): string {
    if (this.publicUrl) return this.publicUrl;
    throw new Failure({
      code: "not-a-server",
      message: "That is for a team's server, and this is your own Purser.",
      fix: "Add --server URL, or start a server here with purser serve.",
    });
  }
}
