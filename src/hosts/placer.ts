import { setTimeout as pause } from "node:timers/promises";
import { Failure, type Problem } from "../platform/failure.ts";
import type { NodeRecord } from "../store/nodes.ts";
import type { Store } from "../store/open.ts";
import { overriding } from "./for-others.ts";
import type { Host } from "./host.ts";
import type { NodeHalf } from "./node-half.ts";
import { type Candidate, choose, type Wish } from "./placement.ts";
import { isFull } from "./problems.ts";

export interface Waiting {
  signal: AbortSignal;
  /** Called once, if there is no room at first. */
  told(why: Problem): Promise<unknown>;
}

interface Parts {
  own: Pick<NodeHalf, "node" | "forOthers" | "busy">;
  store: Pick<Store, "nodes" | "sessions">;
  hostOf(node: NodeRecord): Host | undefined;
  lookEveryMs: number;
}

type Seat = Candidate<Host>;

const BEHIND = {
  problem: { code: "no-room", message: "Other sessions are waiting for room already.", fix: "Try again later." },
  mayClear: true,
};

/** Finds room for sessions. What it counts only guides it: each node keeps to its capacity itself, whoever asks. */
export class Placer {
  readonly #parts: Parts;
  /** One for each session that has been given a node, and is not yet running there. */
  readonly #arriving = new Set<{ node: string }>();
  /** Those who wait, in the order that they came. */
  readonly #line = new Set<Wish>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /**
   * Calls `use` with a host that has room, to start or resume one session there. If another server has just taken that
   * room, it is called again with the next. With no room anywhere this is refused, unless it may `wait`.
   */
  async place<T>(wish: Wish & { wait?: Waiting }, use: (host: Host, node: string) => Promise<T>): Promise<T> {
    const full = new Set<string>();
    let told = false;
    try {
      for (;;) {
        wish.wait?.signal.throwIfAborted();
        const isBehind = wish.wait && wish.claim !== "awaited" && this.#isBehind(wish);
        const placement = isBehind ? BEHIND : choose(this.#counted(await this.#seats(), wish, full), wish);
        if ("node" in placement) {
          const { host, id, capacity } = placement.node;
          const arrival = { node: id };
          this.#arriving.add(arrival);
          this.#line.delete(wish);
          try {
            return await use(wish.claim === "awaited" ? host : within(host, capacity), id);
          } catch (error) {
            if (!isFull(error)) throw error;
            full.add(id);
            continue;
          } finally {
            this.#arriving.delete(arrival);
          }
        }
        if (!(wish.wait && placement.mayClear)) throw new Failure(placement.problem);
        this.#line.add(wish);
        if (!told) await wish.wait?.told(placement.problem);
        told = true;
        full.clear();
        await pause(this.#parts.lookEveryMs, undefined, { signal: wish.wait?.signal });
      }
    } finally {
      this.#line.delete(wish);
    }
  }

  /** One of the hosts that take sessions, room or not, to ask what is installed there. */
  async sample(): Promise<Host> {
    const placement = choose(await this.#seats(), { owner: "", claim: "awaited" });
    if ("problem" in placement) throw new Failure(placement.problem);
    return placement.node.host;
  }

  #isBehind(wish: Wish): boolean {
    const first = this.#line.values().find(({ node }) => node === wish.node);
    return first !== undefined && first !== wish;
  }

  async #seats(): Promise<Seat[]> {
    const { own, store, hostOf } = this.#parts;
    const [nodes, running] = await Promise.all([store.nodes.where({}), store.sessions.runningByNode()]);
    const seats: Seat[] = nodes.map((node) => {
      const host = node.id === own.node ? own.forOthers : hostOf(node);
      return { ...node, host, load: running.get(node.id) ?? 0 };
    });
    if (seats.some(({ id }) => id === own.node)) return seats;
    // A daemon is not listed among the nodes, and nobody has given it a capacity.
    const unlisted = { id: own.node, name: "this machine", kind: "server", owner: null, drained: false } as const;
    return [...seats, { ...unlisted, capacity: Number.MAX_SAFE_INTEGER, host: own.forOthers, load: own.busy }];
  }

  /** An arrival may be counted in the store already, so it alone never makes a node too full for one who cannot wait. */
  #counted(seats: Seat[], { wait }: { wait?: Waiting }, full: Set<string>): Seat[] {
    return seats.map((seat) => {
      const { id, load, capacity } = seat;
      const expected = load + [...this.#arriving].filter(({ node }) => node === id).length;
      if (full.has(id)) return { ...seat, load: Math.max(expected, capacity) };
      return { ...seat, load: wait || load >= capacity ? expected : Math.min(expected, capacity - 1) };
    });
  }
}

const within = (host: Host, capacity: number) =>
  overriding(host, {
    start: (caller, request) => host.start(caller, { ...request, capacity }),
    resume: (caller, id, request) => host.resume(caller, id, { ...request, capacity }),
  });
