import { EventEmitter } from "node:events";
import { forgeClient, type Link } from "../../identity/forge-client.ts";
import { KeyIssuer } from "../../identity/key-issuer.ts";
import { type Keyring, keyFor } from "../../identity/keyring.ts";
import { currentSignIn, type Need } from "../../identity/renewal.ts";
import type { Vault } from "../../identity/vault.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Upstreams } from "../../platform/upstream.ts";
import { connectionsOf } from "../../policy/grant.ts";
import { connectionOfRegistry } from "../../policy/registries.ts";
import type { ForgeClient } from "../../roles/provider.ts";
import { KEY_MARGIN_MS } from "../../sessions/channel.ts";
import type { Store } from "../../store/open.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { UsageLine } from "../../store/usage.ts";
import type { UserConfigFile } from "../user-config.ts";
import { directoryFor, type Entry, entryFor } from "./directory.ts";

export type Holder = Pick<SessionRecord, "owner" | "identity" | "grant">;

export const FOR_READING: Need = { validForMs: 2 * KEY_MARGIN_MS };

/** A write is never sent twice, so it starts with a token that no read will need to renew for a good while. */
export const FOR_WRITING: Need = { validForMs: 15 * 60 * 1000 };

/** People's connections and the tokens for them: what every part of the control half works from. */
export class Accounts {
  /** Tells of each of Purser's own model calls that has been added to a member's month. */
  readonly ownCalls = new EventEmitter<{ counted: [owner: string, month: string, line: UsageLine] }>();
  readonly store: Store;
  readonly vault: Vault;
  readonly config: UserConfigFile;
  readonly upstreams: Upstreams;
  readonly #issuer: KeyIssuer;

  constructor(store: Store, vault: Vault, config: UserConfigFile, upstreams: Upstreams) {
    this.store = store;
    this.vault = vault;
    this.config = config;
    this.upstreams = upstreams;
    this.#issuer = new KeyIssuer(vault);
  }

  directory(owner: string): Promise<Entry[]> {
    return directoryFor(owner, this.store.credentials, this.vault, this.config.lastGood());
  }

  async link(owner: string, id: string, network: NetworkSettings): Promise<Link> {
    const { connection, provider } = entryFor(await this.directory(owner), id);
    return { connection, provider, upstream: this.upstreams.for(network) };
  }

  /** Calls the forge as the person, with their whole reach. An App has a token only for `paths`, or for what a call names. */
  personalClient(owner: string, link: Link, paths?: string[]): ForgeClient {
    const secretFor = async (url: string, rejected: string | undefined) => {
      const need = { ...FOR_READING, rejected };
      const signIn = await currentSignIn(this.vault, owner, link, need);
      if (!signIn.isApp) return signIn;
      const repositories = paths ?? link.provider.apps?.repositoriesIn(url) ?? [];
      const keyring = await this.#issuer.issue(link, {
        owner,
        identity: "app",
        repositories,
        forkAndParent: [],
        ...need,
      });
      return keyFor(keyring, repositories);
    };
    return (call) => forgeClient(link, (rejected) => secretFor(call.url, rejected?.token))(call);
  }

  async keys({ owner, identity, grant }: Holder, link: Link, need: Need): Promise<Keyring> {
    const { id } = link.connection;
    const registry = grant.registries?.some(({ url, signedIn }) => signedIn && connectionOfRegistry(url) === id);
    if (!registry && !connectionsOf(grant).includes(id))
      throw new Error(`a node asked for ${id}, which is not in its session's grant`);
    const repositories = grant.repositories.filter(({ connection }) => connection === id).map(({ path }) => path);
    const fork = repositories.length > 1 && grant.workbench?.connection === id ? grant.workbench : undefined;
    const parent = fork && (await this.store.repositories.find(owner, fork))?.parent;
    const forkAndParent = parent && repositories.includes(parent) ? [fork.path, parent] : [];
    return this.#issuer.issue(link, { owner, identity, repositories, forkAndParent, ...need });
  }

  /** Throws the reason if any connection of the grant has no tokens to give. */
  async requireKeys(holder: Holder, network: NetworkSettings): Promise<void> {
    for (const id of connectionsOf(holder.grant))
      await this.keys(holder, await this.link(holder.owner, id, network), FOR_READING);
  }
}
