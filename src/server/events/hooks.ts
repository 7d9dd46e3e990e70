import { randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import { decrypt, encrypt } from "../../identity/cipher.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { bareSecret } from "../../platform/pasted-secret.ts";
import { printable } from "../../platform/text.ts";
import type { Repository } from "../../policy/grant.ts";
import { connectorSpecs } from "../../providers/registry.ts";
import type { EventSource } from "../../roles/events.ts";
import type { HookKey, HookRow } from "../../store/hooks.ts";
import type { Accounts } from "../control/accounts.ts";
import { providerFor } from "../control/directory.ts";
import type { Inbox } from "./inbox.ts";
import { Poller } from "./poller.ts";
import { forgeFor } from "./reach.ts";
import { type Proof, signingKeyOf } from "./schemes.ts";

/** A secret that another server has replaced or removed is honoured here for this long at most. */
const REMEMBERED_MS = 2000;

const SHORTEST_SECRET = 16;

/** A custom hook is signed as Standard Webhooks lays down, which covers its id. Its name is its connection. */
const CUSTOM_HOOK: EventSource = {
  scheme: { kind: "standard-webhooks" },
  read: ({ header, payload }) => ({
    id: header("webhook-id"),
    type: "hook.received",
    sightings: [
      { kind: "happening", key: `${header("webhook-id")}`, happening: { type: "hook.received", data: payload } },
    ],
  }),
};

/** What a hook's row keeps encrypted. The address of a corporate proxy can hold a password. */
interface Sealed {
  proof?: Proof;
  network: NetworkSettings;
  custom?: boolean;
  /** Nobody added it. It is there for as long as an automation listens. */
  implied?: boolean;
}

export interface OpenedHook {
  repository: string;
  proof: Proof;
}

/** All that it takes to judge a delivery to one connection. A secret that cannot be opened is not among its hooks. */
export interface Door {
  connection: string;
  source: EventSource;
  hooks: OpenedHook[];
  /** Those that have been stored since, as by another server. */
  newerHooks(): Promise<OpenedHook[]>;
}

/** Whose sign-in is used, and by which way out. */
export interface Keeper {
  owner: string;
  network: NetworkSettings;
}

export interface HookParts {
  accounts: Accounts;
  events: Inbox;
  /** The data key. */
  key: Buffer;
  complain(error: unknown): void;
}

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const contextOf = ({ connection, repository }: HookKey) => JSON.stringify(["hook", connection, repository]);

/** The hooks that deliver to Purser, their secrets, and the repositories that it polls. */
export class Hooks {
  readonly poller: Poller;
  readonly #parts: HookParts;
  readonly #doors = new LRUCache<string, Door>({
    max: 100,
    ttl: REMEMBERED_MS,
    ignoreFetchAbort: true,
    fetchMethod: (connection) => this.#readDoor(connection),
  });

  constructor(parts: HookParts) {
    this.#parts = parts;
    this.poller = new Poller(parts, (row) => this.#open(row)?.network);
  }

  /** Undefined for a connection that is unknown, or sends no events. */
  async door(connection: string): Promise<Door | undefined> {
    return connection === printable(connection) ? this.#doors.fetch(connection.toLowerCase()) : undefined;
  }

  async list(): Promise<(HookRow & { readable: boolean; hasSecret: boolean })[]> {
    return (await this.#parts.accounts.store.hooks.list()).map((row) => {
      const sealed = this.#open(row);
      return { ...row, readable: sealed !== undefined, hasSecret: sealed?.proof !== undefined };
    });
  }

  /** Polls a repository from now on, unless it is polled already. What happened before is no event. */
  async watch(keeper: Keeper, { connection, path }: Repository): Promise<void> {
    const { hooks } = this.#parts.accounts.store;
    const key = { connection, repository: path };
    if ((await hooks.list(key)).length > 0) return;
    const polledAt = await this.poller.takeStock(keeper, key);
    await this.#save(keeper, key, null, { implied: true }, polledAt);
    this.poller.wake();
  }

  /** The polls that `watch` began, and that nobody has asked for since. */
  async implied(): Promise<HookKey[]> {
    return (await this.#parts.accounts.store.hooks.list()).filter((row) => this.#open(row)?.implied);
  }

  /** Gives the repository a hook with a fresh secret, or with no `url` only polls it. */
  async register(keeper: Keeper, repository: Repository, url: string | undefined): Promise<void> {
    const { accounts } = this.#parts;
    const key = { connection: repository.connection, repository: repository.path };
    const { client, source, events } = await forgeFor(accounts, keeper, key);
    const [before] = await accounts.store.hooks.list(key);
    await this.watch(keeper, repository);
    try {
      if (url === undefined) {
        const proof = before && this.#open(before)?.proof;
        return await this.#save(keeper, key, (proof && before.url) ?? null, { proof });
      }
      // The forge may deliver before it has answered, so the secret is stored first.
      const secret = newSecret();
      await this.#save(keeper, key, url, { proof: { scheme: source.scheme, secret } });
      await this.#audit(keeper, key, "added a hook");
      if (before?.url && before.url !== url) await events.unregister(client, key.repository, before.url);
      const other = await events.register(client, key.repository, { url, secret });
      if (other) await this.#save(keeper, key, url, { proof: other });
    } catch (error) {
      await (before ? accounts.store.hooks.save(before) : accounts.store.hooks.remove(key));
      this.#doors.delete(key.connection);
      if (!(error instanceof Failure) || !["forge-refused", "forge-not-found"].includes(error.problem.code))
        throw error;
      const fix =
        "Adding a hook takes an admin of the repository, whose token may manage hooks. --poll-only needs neither.";
      throw new Failure({ ...error.problem, fix });
    }
  }

  /**
   * Keeps the secret of a hook that was set up by hand and serves a whole connection, such as an App's. A name that is
   * no connection's makes a custom hook. Gives the secret, which is made here if none is given.
   */
  async setSecret(keeper: Keeper, connection: string, given?: string): Promise<string> {
    const provider = await this.#providerOf(connection);
    const source = provider ? await provider.events?.() : CUSTOM_HOOK;
    if (!source)
      throw usageFailure(
        `${connection} sends no events.`,
        "docs/automations/events.md says how a connector declares them.",
      );
    const secret = given === undefined ? newSecret() : bareSecret(given);
    const scheme = (!secret.startsWith("whsec_") && source.plainScheme) || source.scheme;
    const strength = scheme.kind === "standard-webhooks" ? signingKeyOf(secret).length : secret.length;
    if (strength < SHORTEST_SECRET || /[^ -~]/.test(secret)) {
      throw usageFailure(
        `That secret is shorter than ${SHORTEST_SECRET} bytes, or is not one line of plain text.`,
        "Give the whole secret, as the sender shows it.",
      );
    }
    const key = { connection, repository: "" };
    await this.#audit(keeper, key, "set a hook's secret");
    await this.#save(keeper, key, null, { proof: { scheme, secret }, custom: !provider });
    return secret;
  }

  /** The secret is dead whatever the forge says. Gives the reason if the forge's own hook could not be removed. */
  async remove(keeper: Keeper, key: HookKey): Promise<string | undefined> {
    const { accounts } = this.#parts;
    const [row] = await accounts.store.hooks.list(key);
    if (!row) {
      const message = `Purser has no hook or poll for ${printable(key.repository || key.connection)}.`;
      throw new Failure({ code: "no-such-hook", message, fix: "purser webhook lists them." });
    }
    await this.#audit(keeper, key, "removed a hook");
    await accounts.store.hooks.remove(key);
    this.#doors.delete(key.connection);
    this.poller.wake();
    if (row.url === null) return undefined;
    try {
      const { client, events } = await forgeFor(accounts, keeper, key);
      return void (await events.unregister(client, key.repository, row.url));
    } catch (error) {
      if (error instanceof Failure) return error.problem.message;
      throw error;
    }
  }

  async #save(
    { owner, network }: Keeper,
    key: HookKey,
    url: string | null,
    sealed: Omit<Sealed, "network">,
    polledAt?: number,
  ) {
    const ciphertext = encrypt(this.#parts.key, contextOf(key), { ...sealed, network });
    const polls = {
      polled_at: polledAt ?? null,
      poll_at: polledAt === undefined ? null : polledAt + this.poller.intervalMs(false),
    };
    await this.#parts.accounts.store.hooks.save({ ...key, owner, url, ciphertext, ...polls });
    this.#doors.delete(key.connection);
  }

  #open(row: HookRow): Sealed | undefined {
    return decrypt<Sealed>(this.#parts.key, contextOf(row), row.ciphertext);
  }

  async #providerOf(id: string) {
    const { store, config } = this.#parts.accounts;
    const forges = (await store.credentials.connections()).map((connection) => ({ connection }));
    const spec = [...forges, ...connectorSpecs(config.lastGood().connectors)].find((each) => each.connection.id === id);
    return spec && providerFor(spec);
  }

  async #readDoor(connection: string): Promise<Door | undefined> {
    const stored = () => this.#parts.accounts.store.hooks.list({ connection });
    const [provider, rows] = await Promise.all([this.#providerOf(connection), stored()]);
    const source = provider ? await provider.events?.() : rows.length > 0 && CUSTOM_HOOK;
    if (!source) return undefined;
    // A secret that was kept for a connector never opens a custom hook of the same name, nor the other way round.
    const opened = (some: HookRow[]) =>
      some.flatMap((row) => {
        const { proof, custom = false } = this.#open(row) ?? {};
        return proof && custom === !provider ? [{ repository: row.repository, proof }] : [];
      });
    const known = new Set(rows.map(({ ciphertext }) => ciphertext));
    const newerHooks = async () => opened((await stored()).filter(({ ciphertext }) => !known.has(ciphertext)));
    return { connection, source, hooks: opened(rows), newerHooks };
  }

  #audit({ owner }: Keeper, { connection, repository }: HookKey, reason: string): Promise<void> {
    const target = [connection, repository].filter(Boolean).join("/");
    const entry = { time: Date.now(), owner, action: "manage-hooks", target, decision: "allow", reason } as const;
    return this.#parts.accounts.store.audit.append([entry]);
  }
}
