import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../platform/failure.ts";
import type { NetworkSettings } from "../platform/network-settings.ts";
import { printable } from "../platform/text.ts";
import type { Control } from "../sessions/control.ts";
import type { Ending } from "../sessions/live-session.ts";
import { type NodeRecord, presenceOf } from "../store/nodes.ts";
import type { Store } from "../store/open.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { checked } from "./checked.ts";
import type { Glance, Host, Live } from "./host.ts";
import type { NodeHalf } from "./node-half.ts";
import { Placer } from "./placer.ts";
import { isCutOff, notAnswering } from "./problems.ts";

/** A node whose link is dying must not hold up what concerns all of them. */
const PATIENCE_MS = 2000;

/** The figures for a list take a node up to a second and a half. */
const GLANCE_PATIENCE_MS = 3000;

const LOOKS_BEFORE_LOST = 15;

const UNSEEN: Glance = { watchdog: { active: [], detail: "unknown, because its node cannot be reached" } };

export interface HostsParts {
  own: NodeHalf;
  store: Pick<Store, "nodes" | "sessions" | "events">;
  control: Control;
  /** This server's way out. */
  network: NetworkSettings;
  complain(error: unknown): void;
  /** How often whatever waits for a node looks again. */
  lookEveryMs?: number;
}

/** Finds the host of a node whose link this server does not hold. */
export type HostRoute = (node: NodeRecord) => Host | undefined;

type Placed = Pick<SessionRecord, "node">;

/** Every node half that this process can ask: its own, and those that are elsewhere. */
export class Hosts {
  readonly own: NodeHalf;
  readonly place: Placer["place"];
  readonly sample: Placer["sample"];
  readonly #parts: HostsParts;
  readonly lookEveryMs: number;
  readonly #attached = new Map<string, Host>();
  /** Since when this server has found each node lost, with no sign of it in between. */
  readonly #missed = new Map<string, { seenAt: number | null; since: number }>();
  readonly #routes: HostRoute[] = [];

  constructor(parts: HostsParts) {
    this.#parts = parts;
    this.own = parts.own;
    this.lookEveryMs = parts.lookEveryMs ?? 1000;
    const hostOf = (node: NodeRecord) => this.#elsewhere(node);
    const placer = new Placer({ ...parts, hostOf, lookEveryMs: this.lookEveryMs });
    this.place = (wish, use) => placer.place(wish, use);
    this.sample = () => placer.sample();
  }

  /** For a node that has linked to this server. Returns what takes it away again. */
  attach(node: string, host: Host): () => void {
    const attached = this.#checked(host, node);
    this.#attached.set(node, attached);
    return () => void (this.#attached.get(node) === attached && this.#attached.delete(node));
  }

  /** For another server, which has read in the store that this one holds the node. */
  held(node: string): Host {
    const host = node === this.own.node ? this.own.forOthers : this.#attached.get(node);
    if (host) return host;
    throw new Failure({
      code: "node-unreachable",
      message: "The link to that node was lost.",
      fix: "Try again shortly.",
    });
  }

  addRoute(route: HostRoute): void {
    this.#routes.push(route);
  }

  /** The host of a session, if it can be asked just now. */
  async reachable({ node }: Placed): Promise<Host | undefined> {
    if (node === this.own.node) return this.own.host;
    const attached = this.#attached.get(node);
    if (attached || this.#routes.length === 0) return attached;
    const found = await this.#node(node);
    return found && this.#elsewhere(found);
  }

  async of(session: Placed & Pick<SessionRecord, "name">): Promise<Host> {
    const host = await this.reachable(session);
    if (host) return host;
    const node = await this.#node(session.node);
    const name = printable(session.name);
    throw new Failure({
      code: "node-unreachable",
      ...(node?.kind === "laptop" && { laptop: node.id }),
      message: `${name} is on ${node ? `the node ${printable(node.name)}, which cannot be reached` : "a node that has been removed"}.`,
      fix: node ? "Its work is kept there. Try again when that is back." : `purser rm --force ${name} forgets it.`,
    });
  }

  /** The host of a node that a caller names. A laptop is nobody's to name. */
  async sharedHost(id: string): Promise<Host> {
    if (id === this.own.node) return this.own.host;
    const node = await this.#node(id);
    if (node && node.kind !== "laptop") return this.of({ node: id, name: "What was sent" });
    throw new Failure({ code: "no-such-node", message: "That node is not there.", fix: "Run the command again." });
  }

  /** For what names this machine's files or ports. */
  machineOf({ node, name }: Pick<SessionRecord, "node" | "name">): NodeHalf["machine"] {
    if (node === this.own.node) return this.own.machine;
    const message = `${printable(name)} is on another machine, and that takes its files to be on this one.`;
    throw new Failure({ code: "not-on-this-machine", message, fix: "purser diff shows its work." });
  }

  /** Waits while a session's node is only away. Undefined once that is lost, when its leases have all run out. */
  async awaited(session: Placed, signal?: AbortSignal): Promise<Host | undefined> {
    for (;;) {
      const host = await this.reachable(session);
      if (host || (await this.#isLost(session.node))) return host;
      await pause(this.lookEveryMs, undefined, { signal });
    }
  }

  /** When the servers or their database have been away, every node looks lost until it has had time to be seen again. */
  async #isLost(node: string): Promise<boolean> {
    if (node === this.own.node || this.#attached.has(node)) return false;
    const found = await this.#node(node);
    if (!found) return true;
    if (presenceOf(found) !== "lost") return false;
    const earlier = this.#missed.get(node);
    const missed = earlier?.seenAt === found.seenAt ? earlier : { seenAt: found.seenAt, since: Date.now() };
    this.#missed.set(node, missed);
    return Date.now() - missed.since >= this.#longestWaitMs;
  }

  /** A session that is running, with its host. */
  async live(id: string): Promise<(Live & { host: Host }) | undefined> {
    const here = await this.own.host.live(id);
    if (here) return { ...here, host: this.own.host };
    const record = await this.#parts.control.session(id);
    if (record?.state !== "running") return undefined;
    const host = await this.of(record);
    const live = await host.live(id);
    return live && { ...live, host };
  }

  /**
   * Ends a session and keeps its work. If its node cannot be told, does not answer or only says that it has, the session is
   * ended in the store, so that it gets no more leases or tokens.
   */
  async stop(id: string): Promise<{ ending?: Ending; unanswered?: true }> {
    const { control, store } = this.#parts;
    const record = (await this.own.host.live(id)) ? undefined : await control.session(id);
    if (!record || record.node === this.own.node) return { ending: await this.own.host.stop(id) };
    try {
      const stopping = this.of(record).then(async (host) => ({ ending: await host.stop(id) }));
      return (await within(this.#longestWaitMs, stopping)) ?? { unanswered: true };
    } catch (error) {
      if (isCutOff(error)) return record.state === "running" ? { unanswered: true } : {};
      throw error;
    } finally {
      if (record.state === "running" && (await control.session(id))?.state === "running") {
        await store.sessions.end(id, "interrupted", null);
        await store.events.announce(record.owner, null);
      }
    }
  }

  /** By force, a session whose node is lost or does not answer is forgotten. Its files may stay on that node. */
  async remove(record: SessionRecord, force: boolean): Promise<void> {
    if (record.node === this.own.node) return this.own.host.remove(record.id, force);
    const node = force && !(await this.reachable(record)) && (await this.#node(record.node));
    const isLost = node === undefined || (node && presenceOf(node) === "lost");
    const removing = async () => (await this.of(record)).remove(record.id, force).then(() => true);
    if (!isLost && !(await within(this.#longestWaitMs, removing())) && !force) throw notAnswering(record.name);
    // A node that only said that it had removed it would keep its access.
    await this.#parts.control.forget(record.id);
  }

  get #longestWaitMs(): number {
    return LOOKS_BEFORE_LOST * this.lookEveryMs;
  }

  /** One for each session, whichever nodes they are on. */
  async glance(records: SessionRecord[], standing: boolean): Promise<Glance[]> {
    const found = new Map<string, Glance | undefined>();
    const asking = [...Map.groupBy(records, ({ node }) => node)].map(async ([node, there]) => {
      const glances = await this.tell({ node }, (host) => host.glance(there, standing), GLANCE_PATIENCE_MS);
      for (const [index, { id }] of there.entries()) found.set(id, glances?.[index]);
    });
    await Promise.all(asking);
    return records.map(({ id }) => found.get(id) ?? UNSEEN);
  }

  /** Asks a session's host, and gives up on one elsewhere that is not quick to answer. */
  async tell<T>({ node }: Placed, ask: (host: Host) => Promise<T>, ms = PATIENCE_MS): Promise<T | undefined> {
    const asking = this.reachable({ node }).then((host) => host && ask(host));
    return node === this.own.node ? asking : this.#patiently(asking, ms);
  }

  /** Tells of something of `owner`'s every host that can be reached, but for other people's laptops. */
  everywhere(owner: string | undefined, tell: (host: Host) => Promise<unknown>): Promise<void> {
    return this.#each((node) => node.kind !== "laptop" || node.owner === owner, tell);
  }

  /** For after a change of access. A node that does not hear of it finds it among the stored events. */
  sync(): Promise<void> {
    return this.#each(
      () => true,
      (host) => host.sync(),
    );
  }

  /** Resolves once what has so far been audited and metered for `owner` is in the store. */
  flush(owner: string): Promise<void> {
    return this.everywhere(owner, (host) => host.flush());
  }

  /** Records the sessions of lost nodes as interrupted. Any number of servers may do so at once. */
  async sweep(): Promise<void> {
    const { sessions } = this.#parts.store;
    for (const node of (await sessions.runningByNode()).keys()) {
      if (!(await this.#isLost(node))) continue;
      for (const { id } of await sessions.where({ node, state: "running" }))
        await sessions.end(id, "interrupted", null);
    }
  }

  /** Only this process's own host can make it fail, or keep it long. */
  async #each(concerns: (node: NodeRecord) => boolean, tell: (host: Host) => Promise<unknown>): Promise<void> {
    const elsewhere = async () => {
      if (this.#routes.length + this.#attached.size === 0) return;
      const nodes = (await this.#parts.store.nodes.where({})).filter(
        (node) => node.id !== this.own.node && concerns(node),
      );
      await Promise.all(
        nodes
          .flatMap((node) => this.#elsewhere(node) ?? [])
          .map(tell)
          .map(this.#unlessCutOff),
      );
    };
    await Promise.all([tell(this.own.host), this.#patiently(elsewhere(), PATIENCE_MS)]);
  }

  readonly #unlessCutOff = <T>(asking: Promise<T>) =>
    asking.catch((error: unknown) => void (isCutOff(error) || this.#parts.complain(error)));

  async #node(id: string): Promise<NodeRecord | undefined> {
    return (await this.#parts.store.nodes.where({ id }))[0];
  }

  #elsewhere(node: NodeRecord): Host | undefined {
    const attached = this.#attached.get(node.id);
    if (attached || presenceOf(node) !== "online") return attached;
    for (const route of this.#routes) {
      const host = route(node);
      if (host) return this.#checked(host, node.id);
    }
    return undefined;
  }

  #checked(host: Host, node: string): Host {
    return checked(host, node, this.#parts.control, this.#parts.network);
  }

  #patiently<T>(asking: Promise<T>, ms: number): Promise<T | undefined> {
    return within(ms, this.#unlessCutOff(asking));
  }
}

/** Undefined if it takes longer. */
function within<T>(ms: number, asking: Promise<T>): Promise<T | undefined> {
  const answered = new AbortController();
  const overdue = pause(ms, undefined, { signal: answered.signal }).catch(() => undefined);
  return Promise.race([asking, overdue]).finally(() => answered.abort());
}
