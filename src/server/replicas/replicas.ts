import { EventEmitter } from "node:events";
import { hostname } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import { type NodeRecord, SEEN_EVERY_MS } from "../../store/nodes.ts";
import type { Store } from "../../store/open.ts";
import { Alarm } from "../events/alarm.ts";
import type { News } from "./news.ts";

/** A server that is cut off lets go before the others give it up, and both come before the lease on a run ends. */
export const TIMING = { beatMs: 2000, lookMs: 5000, cutOffMs: 15_000, deadMs: 20_000 };

const FORGOTTEN_AFTER_MS = 60 * 60_000;

/** Nobody has given it one. */
const A_DAEMONS_CAPACITY = 10_000;

/** What a server offers besides its API. */
export interface Seat {
  /** How many sessions it runs itself. */
  capacity: number;
  /** Where the other servers reach it. */
  address: string | null;
  build: string;
}

export interface ReplicaParts {
  store: Store;
  /** Its id as a node. */
  id: string;
  /** A daemon that is no server has none. */
  seat: Seat | undefined;
  complain(error: unknown): void;
  timing?: typeof TIMING;
}

interface Happenings extends News {
  /** News can be lost, so the store is also looked at now and then. */
  look: [];
  /** A server has died or left, and what it held is free. */
  gone: [];
  /** This one has not reached the database for so long that the others will take its work. */
  "cut-off": [];
}

/**
 * This process among those that share its database: who is alive, and what they tell each other. It decides nothing
 * that must happen once. With a database of its own it is alone, leads, and hears nothing.
 */
export class Replicas extends EventEmitter<Happenings> {
  readonly id: string;
  readonly #parts: ReplicaParts;
  readonly #timing: typeof TIMING;
  readonly #name = hostname();
  readonly #leaving = new AbortController();
  readonly #heart: Alarm;
  #watchdog: NodeJS.Timeout | undefined;
  #live: NodeRecord[] = [];
  /** The first and the last of an unbroken series of beats. */
  #inTouch = { since: -Infinity, last: -Infinity };
  #retired = false;
  #lastLook = performance.now();

  constructor(parts: ReplicaParts) {
    super();
    this.setMaxListeners(0);
    this.id = parts.id;
    this.#parts = parts;
    this.#timing = parts.timing ?? TIMING;
    this.#heart = new Alarm(() => this.#beat(), parts.complain, this.#timing.beatMs);
  }

  get shared(): boolean {
    return this.#parts.store.hints !== undefined;
  }

  /** True on one live server, and for a moment on two or none. It is for work that is better done in one place. */
  get leads(): boolean {
    return !this.shared || (this.#live[0]?.id ?? this.id) === this.id;
  }

  /** The servers that have neither left nor been given up, oldest first. */
  async live(): Promise<NodeRecord[]> {
    return (await this.#parts.store.nodes.where({ kind: "server" })).filter(({ server }) => server !== null);
  }

  /** Where a live server listens for the others, as of the last beat. */
  addressOf(server: string | null): string | undefined {
    return this.#live.find(({ id }) => id === server)?.address ?? undefined;
  }

  /** Frees what this server held when it last stopped, and says from then on that it is alive. */
  async join(): Promise<void> {
    const { store, seat } = this.#parts;
    if (this.shared) await this.#refuseTwin();
    await freeWorkOf(store, this.id);
    if (!this.shared && !seat) return;
    await this.#beat();
    await this.#forgetLongGone();
    this.#heart.ring();
    const listener = { heard: (text: string) => this.#hear(text), connected: () => this.emit("look") };
    void store.hints?.listen(listener, this.#leaving.signal);
    this.on("servers", () => this.#heart.ring()).tell("servers");
  }

  /** Reaches the other servers' listeners, unless it is lost. */
  tell<Topic extends keyof News>(topic: Topic, ...news: News[Topic]): void {
    void this.#send(topic, news);
  }

  /** No new session is placed on a server that is about to stop. */
  retire(): void {
    this.#retired = true;
    if (this.#parts.seat) this.#heart.ring();
  }

  /** Call it once this server works on nothing, so that the others take over without waiting. */
  async leave(): Promise<void> {
    const { store, seat } = this.#parts;
    this.#leaving.abort();
    await this.#heart.close();
    clearTimeout(this.#watchdog);
    if (!this.shared && !seat) return;
    await this.#bury(this.id);
    await store.hints?.send(JSON.stringify([this.id, "servers"]));
  }

  async #send(topic: keyof News, news: unknown[]): Promise<void> {
    await this.#parts.store.hints?.send(JSON.stringify([this.id, topic, ...news])).catch(() => {});
  }

  #hear(text: string): void {
    try {
      const [from, topic, ...news] = JSON.parse(text) as [string, "run", string];
      if (from !== this.id) this.emit(topic, ...news);
    } catch (error) {
      this.#parts.complain(error);
    }
  }

  /** Resolves to the time of the next. */
  async #beat(): Promise<number> {
    const { store, seat } = this.#parts;
    const { beatMs, lookMs, cutOffMs, deadMs } = this.#timing;
    const began = performance.now();
    const capacity = this.#retired ? 0 : (seat?.capacity ?? A_DAEMONS_CAPACITY);
    await store.nodes.announce({ id: this.id, name: this.#name, address: null, build: null, ...seat, capacity });
    if (!this.shared) return Date.now() + SEEN_EVERY_MS;

    const now = performance.now();
    const since = now - this.#inTouch.last < deadMs / 2 ? this.#inTouch.since : now;
    this.#inTouch = { since, last: now };
    clearTimeout(this.#watchdog);
    // Counted from the time that was stored, which is what the others go by.
    this.#watchdog = setTimeout(() => this.emit("cut-off"), Math.max(2 * beatMs, began + cutOffMs - now)).unref();

    // When the database comes back, every server looks dead until it has had time to say otherwise.
    const mayJudge = now - since >= deadMs / 2;
    const found = await this.live();
    const dead = found.filter(({ id, seenAt }) => mayJudge && id !== this.id && Date.now() - (seenAt ?? 0) >= deadMs);
    for (const { id } of dead) await this.#bury(id);
    const before = this.#live;
    this.#live = found.filter((server) => !dead.includes(server));
    if (before.some(({ id }) => !this.#live.some((server) => server.id === id))) this.emit("gone");
    if (now - this.#lastLook >= lookMs - beatMs / 2) {
      this.#lastLook = now;
      this.emit("look");
    }
    return Date.now() + beatMs;
  }

  /** Safe to repeat, and safe for a server that was only cut off. Its row comes last, so a crash leaves nothing undone. */
  async #bury(id: string): Promise<void> {
    await freeWorkOf(this.#parts.store, id);
    await this.#parts.store.nodes.release(id);
  }

  /** A server in a container has a new id at each start. One that has sessions on its disk may yet come back for them. */
  async #forgetLongGone(): Promise<void> {
    const { nodes, sessions } = this.#parts.store;
    for (const { id, server, seenAt } of await nodes.where({ kind: "server" })) {
      const isLongGone = server === null && Date.now() - (seenAt ?? 0) > FORGOTTEN_AFTER_MS;
      if (isLongGone && (await sessions.where({ node: id })).length === 0) await nodes.remove(id);
    }
  }

  /** A copy of a data folder has the original's id, and would take the original's work for what a crash had left. */
  async #refuseTwin(): Promise<void> {
    const { seat } = this.#parts;
    const own = async () => (await this.live()).find(({ id }) => id === this.id);
    const earlier = await own();
    if (!earlier || (earlier.name === this.#name && earlier.address === (seat?.address ?? null))) return;
    const patience = 2.5 * this.#timing.beatMs;
    await pause(Math.min(patience, Math.max(0, (earlier.seenAt ?? 0) + patience - Date.now())));
    const later = await own();
    if (!later || later.seenAt === earlier.seenAt) return;
    throw new Failure({
      code: "server-twin",
      message: `A server on ${earlier.name} is running with a copy of this data folder.`,
      fix: "Give this one an empty PURSER_HOME of its own, with the same config.toml.",
    });
  }
}

/** Nobody there is waiting for a forge's answer, publishing a review, handing out an event or posting in a thread. */
async function freeWorkOf(store: Store, server: string): Promise<void> {
  await store.intents.abandon(server);
  await store.reviews.abandon(server);
  await store.inbox.release(server);
  await store.chatTurns.release({ teller: server });
}
