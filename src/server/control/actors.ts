import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Actor } from "../../broker/actor.ts";
import type { Asker } from "../../broker/approvals.ts";
import { actionEntry } from "../../broker/audit-entries.ts";
import { patientClient } from "../../broker/patient-client.ts";
import type { Inquiry } from "../../broker/writes.ts";
import { withForkPoint } from "../../gate/fork-point.ts";
import { reviewSubjectOf } from "../../gate/review-verdict.ts";
import { decrypt, encrypt } from "../../identity/cipher.ts";
import type { Link } from "../../identity/forge-client.ts";
import { forgeClient } from "../../identity/forge-client.ts";
import { keyFor } from "../../identity/keyring.ts";
import { forTenant, tenantOfRepository } from "../../identity/tenants.ts";
import { Failure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { CAPABILITIES } from "../../policy/capabilities.ts";
import type { Grant } from "../../policy/grant.ts";
import { DEFAULT_MODE } from "../../policy/modes.ts";
import { manifestOf } from "../../providers/manifests.ts";
import type { Evidence } from "../../roles/evidence.ts";
import type { ForgeClient, Secret } from "../../roles/provider.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { type Accounts, FOR_WRITING, type Holder } from "./accounts.ts";
import { remembering } from "./known-changes.ts";
import { underLimits } from "./member-limits.ts";

/** All that it takes to make an `Actor`, as plain data. */
export interface Acting extends Holder, Asker {
  connection: string;
  network: NetworkSettings;
}

export function actingAs(
  { id, name, family, owner, identity, grant }: SessionRecord,
  connection: string,
  network: NetworkSettings,
): Acting {
  return { owner, identity, grant, session: { id, name, family }, connection, network };
}

export function actingInPerson(owner: string, connection: string, paths: string[], network: NetworkSettings): Acting {
  const repositories = paths.map((path) => ({ connection, path, access: "write" as const }));
  const grant: Grant = {
    ...{ mode: DEFAULT_MODE, hosts: [], branches: [], namedBranches: [], connectors: [], budget: {} },
    ...{ repositories, workbench: repositories[0], capabilities: [...CAPABILITIES] },
  };
  return { owner, identity: "developer", grant, connection, network };
}

export function noForge(connection: string): Failure {
  return new Failure({
    code: "no-forge",
    message: `${connection} is signed in to as a plain git server, which has no changes.`,
    fix: `If it is a forge that Purser knows, sign in again with purser login ${connection} --provider NAME.`,
  });
}

const PARKED = "actor";

/** Makes the broker's view of a person or a session. */
export class Actors {
  readonly #accounts: Accounts;
  readonly #key: Buffer;
  readonly #logins = new LRUCache<string, { login?: string }>({ max: 1000 });
  readonly #origins = new WeakMap<Actor, Acting>();
  readonly #reviewKey: string;

  constructor(accounts: Accounts, dataKey: Buffer, reviewKey: string) {
    this.#reviewKey = reviewKey;
    this.#accounts = accounts;
    this.#key = dataKey;
  }

  async inquiry(acting: Acting): Promise<Inquiry> {
    const accounts = this.#accounts;
    const { owner, connection, grant } = acting;
    const link = await accounts.link(owner, connection, acting.network);
    const { provider } = link;
    if (!provider.repositories) throw noForge(connection);
    // Facts about a fork lie partly in its parent, so the token that reaches the whole grant is used.
    const paths = grant.repositories.filter((held) => held.connection === connection).map(({ path }) => path);
    const secret = async (rejected?: { token: string }) =>
      keyFor(await accounts.keys(acting, link, { ...FOR_WRITING, rejected: rejected?.token }), paths);
    const client = patientClient(
      acting.session ? forgeClient(link, secret) : accounts.personalClient(owner, link, paths),
    );
    const held = acting.session ? await secret() : (await accounts.vault.read(owner, connection, "account"))?.value;
    const login = held && (await this.#loginAt(link, client, held, paths[0]));
    return { host: provider.repositories, client, forge: provider.forge?.(client), login };
  }

  /** A token that was stored for no tenant could not be asked whose it is, so that is asked on its first use in each. */
  async #loginAt({ connection, provider }: Link, client: ForgeClient, held: Secret, path: string | undefined) {
    const tenant = tenantOfRepository(path ?? "");
    const secret = forTenant(held, tenant);
    if (secret.login || !path || !manifestOf(connection.provider)?.tenants) return secret.login;
    const name = hash("sha256", JSON.stringify([connection.id, tenant, secret.token]));
    if (!this.#logins.has(name)) this.#logins.set(name, await provider.identify(client, secret, path));
    return this.#logins.get(name)?.login;
  }

  async actor(acting: Acting): Promise<Actor> {
    const { owner, session, connection, grant } = await underLimits(this.#accounts.store, acting);
    const { host, client, forge, login } = await this.inquiry(acting);
    if (!forge) throw noForge(connection);
    const actor: Actor = {
      ...{ owner, session, connection, grant, login },
      forge: remembering(this.#accounts.store.changes, owner, connection, {
        ...forge,
        evidence: async (change) => withForkPoint(await this.#withOwnReviews(await forge.evidence(change)), forge),
      }),
      hasEnded: async () =>
        session !== undefined &&
        (await this.#accounts.store.sessions.where({ id: session.id, state: "running" })).length === 0,
      standingOf: (path, branch) => host.describeBranch(client, path, branch, login),
      audit: (action, decision, reason) =>
        this.#accounts.store.audit.append([
          actionEntry({ ...session, owner }, connection, action, { decision, reason, actor: login }),
        ]),
    };
    this.#origins.set(actor, acting);
    return actor;
  }

  /** Every verdict that the daemon gives rests on evidence that has passed through here. */
  async #withOwnReviews(evidence: Evidence): Promise<Evidence> {
    const objectedAt = await this.#accounts.store.reviews.objectedAt(reviewSubjectOf(evidence.change));
    return { ...evidence, installation: { reviewKey: this.#reviewKey, objectedAt } };
  }

  /** Encrypted, because the address of a corporate proxy can hold a password. */
  park(actor: Actor): string {
    return encrypt(this.#key, PARKED, this.#origins.get(actor));
  }

  async revive(parked: string): Promise<Actor> {
    const acting = decrypt<Acting>(this.#key, PARKED, parked);
    if (acting) return this.actor(acting);
    throw new Failure({
      code: "master-key-changed",
      message: "This merge was stored under another master key.",
      fix: "Repeat the command.",
    });
  }
}
