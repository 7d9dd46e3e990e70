import { forgeClient } from "../../identity/forge-client.ts";
import { SERVICE_OWNER } from "../../identity/principal.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { Chat, ChatAccess, ChatHost } from "../../roles/chat.ts";
import type { Connection } from "../../roles/provider.ts";
import type { Services } from "../api/context.ts";
import { deliveryUrl } from "../api/protocol.ts";
import { providerFor } from "../control/directory.ts";
import type { Line } from "./socket.ts";

/** Another server may connect a service, or take it away. */
const LOOK_AGAIN_MS = 60_000;

export interface ChatStatus {
  connection: string;
  provider: string;
  /** Absent when the master key does not open its token. */
  bot?: string;
  via: "socket" | "deliveries";
  eventsUrl?: string;
  trouble?: string;
}

type Parts = Pick<Services, "accounts" | "team" | "events" | "hooks" | "log" | "replicas">;

/** The chat services that Purser's bot is in. Its tokens are kept apart from all sign-ins, so no session can be given one. */
export class Chats {
  readonly #parts: Parts;
  readonly #lines = new Map<string, { revision: string; line: Line | undefined }>();
  #listening: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async open(id: string): Promise<Chat> {
    const { host, access } = await this.#reach(id);
    return host.open(access);
  }

  async connections(): Promise<ChatStatus[]> {
    const { vault } = this.#parts.accounts;
    const statuses = (await this.#stored()).map(async ({ connection: { id, provider } }): Promise<ChatStatus> => {
      const bot = (await vault.read(SERVICE_OWNER, id, "chat"))?.value?.bot.name;
      const line = this.#lines.get(id)?.line;
      const trouble = bot ? line?.trouble : notConnected(id).message;
      return {
        connection: id,
        provider,
        bot,
        via: line ? "socket" : "deliveries",
        eventsUrl: this.eventsUrl(id),
        trouble,
      };
    });
    return Promise.all(statuses);
  }

  eventsUrl(id: string): string | undefined {
    const { publicUrl } = this.#parts.team;
    return publicUrl && deliveryUrl(publicUrl, id);
  }

  async hostOf(connection: Connection): Promise<ChatHost> {
    const host = await providerFor({ connection }).chat?.();
    if (host) return host;
    throw usageFailure(`${connection.id} is not a chat service.`, "Check its name and --provider.");
  }

  /** Checks what an admin pasted, and replaces whatever the connection had. */
  async connect(connection: Connection, pasted: string[], by: string): Promise<void> {
    const { accounts, hooks, team } = this.#parts;
    const { id } = connection;
    const account = await (await this.hostOf(connection)).signIn(pasted, this.#clientsAt(connection));
    await accounts.store.credentials.saveConnection(connection);
    if (account.deliverySecret) await hooks.setSecret({ owner: by, network: team.network }, id, account.deliverySecret);
    else await this.#forgetSecret(id, by);
    await accounts.vault.save(SERVICE_OWNER, id, "chat", { ...account, since: Date.now() });
    await this.#audit(by, "sign-in", id, account.bot.name);
    this.#parts.replicas.tell("chat");
    await this.resume();
  }

  async disconnect(id: string, by: string): Promise<void> {
    if (!(await this.#parts.accounts.vault.remove(SERVICE_OWNER, id, "chat"))) throw notConnected(id);
    await this.#forgetSecret(id, by);
    await this.#audit(by, "sign-out", id, undefined);
    this.#parts.replicas.tell("chat");
    await this.resume();
  }

  /** Brings the open sockets into line with the store. It never rejects. */
  resume(): Promise<void> {
    const { team, log } = this.#parts;
    if (team.publicUrl) this.#timer ??= setInterval(() => void this.resume(), LOOK_AGAIN_MS).unref();
    this.#listening = this.#listening
      .then(() => this.#listen())
      .catch((err) => log.error({ err }, "chat is not heard"));
    return this.#listening;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#timer);
    await this.resume();
  }

  async #listen(): Promise<void> {
    const stored = this.#closed ? [] : await this.#stored();
    for (const [id, { revision, line }] of this.#lines) {
      if (stored.some((each) => each.connection.id === id && each.revision === revision)) continue;
      line?.close();
      this.#lines.delete(id);
    }
    for (const { connection, revision } of stored) {
      const { id } = connection;
      if (this.#lines.has(id)) continue;
      const complain = (err: unknown) => this.#parts.log.warn({ err, connection: id }, "a chat service is not heard");
      const line = await this.#lineTo(id, complain).catch((error: unknown) => void complain(error));
      this.#lines.set(id, { revision, line });
    }
  }

  async #lineTo(id: string, complain: (error: unknown) => void): Promise<Line | undefined> {
    const { accounts, team, events } = this.#parts;
    const { host, access, since } = await this.#reach(id);
    const socket = host.socket(access);
    if (!socket) return undefined;
    const { Line } = await import("./socket.ts");
    const upstream = accounts.upstreams.for(team.network);
    return new Line({
      socket,
      upstream,
      // A mention from before a restore may have been answered, though the store no longer says so.
      since: Math.max(since, await accounts.store.dataKey.restoredAt()),
      complain,
      accept: (sightings) => events.accept(id, { via: "socket", sightings }),
    });
  }

  async #stored(): Promise<{ connection: Connection; revision: string }[]> {
    const { credentials } = this.#parts.accounts.store;
    const rows = (await credentials.ownedBy(SERVICE_OWNER)).filter(({ kind }) => kind === "chat");
    const known = rows.length > 0 ? await credentials.connections() : [];
    return rows.flatMap(({ connection: id, revision }) =>
      known.filter((each) => each.id === id).map((connection) => ({ connection, revision })),
    );
  }

  async #reach(id: string): Promise<{ host: ChatHost; access: ChatAccess; since: number }> {
    const { connection } = (await this.#stored()).find((each) => each.connection.id === id) ?? {};
    const account = connection && (await this.#parts.accounts.vault.read(SERVICE_OWNER, id, "chat"))?.value;
    if (!account) throw notConnected(id);
    const access = { account, clientFor: this.#clientsAt(connection), eventsUrl: this.eventsUrl(id) };
    return { host: await this.hostOf(connection), access, since: account.since };
  }

  #clientsAt(connection: Connection): ChatAccess["clientFor"] {
    const { accounts, team } = this.#parts;
    const link = { connection, provider: providerFor({ connection }), upstream: accounts.upstreams.for(team.network) };
    return (token) => forgeClient(link, () => ({ token }));
  }

  async #forgetSecret(connection: string, owner: string): Promise<void> {
    const { accounts, hooks, team } = this.#parts;
    const key = { connection, repository: "" };
    if ((await accounts.store.hooks.list(key)).length > 0) await hooks.remove({ owner, network: team.network }, key);
  }

  #audit(owner: string, action: string, target: string, actor: string | undefined): Promise<void> {
    const entry = { time: Date.now(), owner, actor, action, target, reason: "an admin asked" };
    return this.#parts.accounts.store.audit.append([{ ...entry, decision: "allow" }]);
  }
}

function notConnected(id: string): Failure {
  return new Failure({
    code: "chat-not-connected",
    message: `Purser holds no bot's token that it can read for ${printable(id)}.`,
    fix: `An admin gives one with purser chat connect ${printable(id)}.`,
  });
}
