import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";
import type { Upstreams } from "../../platform/upstream.ts";
import { type Greeting, nameOfMachine } from "../nodes/protocol.ts";
import { savedKey } from "../team/saved-keys.ts";
import { DEFAULT_CAPACITY } from "../team/serving.ts";
import type { UserConfigFile } from "../user-config.ts";
import { type Dialled, dialServer } from "./dial.ts";
import { laptopPaths } from "./enrolment.ts";
import { laptopControl } from "./laptop-control.ts";
import { type Asker, laptopHost, Preparations, type Prepared } from "./laptop-host.ts";
import { LinkedNode } from "./linked-node.ts";
import { Origins } from "./origins.ts";

export interface LaptopParts {
  /** The daemon's own id, which stays the same from one start to the next. */
  machine: string;
  paths: Paths;
  config: UserConfigFile;
  upstreams: Upstreams;
  log: Logger;
}

/** A command that was typed for a server. Without `key`, the user's saved sign-in is used. */
export interface Wish extends Asker {
  server: string;
  key: string | undefined;
}

/** The daemon's part as a node of each server at which its user has asked to work here. */
export class Laptop {
  readonly #parts: LaptopParts;
  readonly #posts = new Map<string, Post>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(parts: LaptopParts) {
    this.#parts = parts;
  }

  get busy(): number {
    return this.#posts.values().reduce((sum, { node }) => sum + node.busy, 0);
  }

  /** Links to the server, and with `start`, enrols there if need be and gives the ticket for one session. */
  async link(wish: Wish, start: Prepared | undefined): Promise<{ node: string; ticket?: string }> {
    const linking = Promise.allSettled([this.#turn]).then(() => this.#link(wish, start !== undefined));
    this.#turn = linking;
    const { post, node } = await linking;
    return { node, ticket: start && post.preparations.add({ ...wish, ...start }) };
  }

  async close(): Promise<void> {
    await Promise.all(this.#posts.values().map(({ node }) => node.close()));
  }

  async #link(wish: Wish, enrols: boolean): Promise<{ post: Post; node: string }> {
    const earlier = this.#posts.get(wish.server);
    const post = earlier ?? new Post(this.#parts, wish, enrols);
    this.#posts.set(wish.server, post);
    try {
      return { post, node: await post.linkFor(wish, enrols) };
    } catch (error) {
      // With sessions to look after, it goes on dialling.
      if (post.node.busy > 0 && !post.node.closing) throw error;
      await post.node.close();
      this.#posts.delete(wish.server);
      if (earlier) return this.#link(wish, enrols);
      throw error;
    }
  }
}

/** This machine at one server. */
class Post {
  readonly node: LinkedNode;
  readonly preparations = new Preparations();
  readonly #parts: LaptopParts;
  #wish: Wish;
  #enrols: boolean;
  /** What it was last let in with, and as which node. */
  #admitted: { wish: Wish; id: string } | undefined;

  constructor(parts: LaptopParts, wish: Wish, enrols: boolean) {
    const { config, upstreams, log } = parts;
    const { server } = wish;
    const paths = laptopPaths(parts.paths, server);
    mkdirSync(paths.data, { recursive: true, mode: 0o700 });
    this.#parts = parts;
    this.#wish = wish;
    this.#enrols = enrols;
    const origins = new Origins(paths.data);
    this.node = new LinkedNode({
      ...{ server, paths, upstreams, env: {}, log: log.child({ server }) },
      dial: (process) => this.#dial(process),
      hostOf: ({ host }) =>
        laptopHost(host, { preparations: this.preparations, origins, config, latest: () => this.#wish }),
      controlOf: (far) => laptopControl(far, origins, config),
    });
  }

  /** The link rests on the key that was last used here, so that revoking that one ends it. */
  async linkFor(wish: Wish, enrols: boolean): Promise<string> {
    const isOtherKey = wish.key !== this.#wish.key;
    this.#wish = wish;
    this.#enrols = enrols;
    try {
      if (isOtherKey) await this.node.uplink.drop();
      return (await this.node.linked()).id;
    } finally {
      this.#enrols = false;
    }
  }

  /** A mistyped key, or somebody else's, must not end the sessions that are running. */
  async #dial(process: Pick<Greeting, "boot" | "version">): Promise<Dialled> {
    const [wish, admitted] = [this.#wish, this.#admitted];
    const kept = admitted && admitted.wish.key !== wish.key && this.node.busy > 0 ? admitted : undefined;
    try {
      const dialled = await this.#dialWith(wish, process);
      if (kept && dialled.welcome.id !== kept.id) {
        dialled.socket.destroy();
        throw new Error("Sessions are running here under another member's key.");
      }
      this.#admitted = { wish, id: dialled.welcome.id };
      return dialled;
    } catch (error) {
      if (!kept) throw error;
      this.#wish = kept.wish;
      const fix = "Use the key that they were started with, or stop them first.";
      throw new Failure({ code: "key-not-taken", message: messageOf(error), fix });
    }
  }

  #dialWith({ server, network, key = savedKey(server)?.key }: Wish, process: Pick<Greeting, "boot" | "version">) {
    const { machine, upstreams } = this.#parts;
    const fix = `Run purser login --server ${server}.`;
    if (!key) throw new Failure({ code: "no-key", message: `You are not signed in to ${server}.`, fix });
    const self = { name: nameOfMachine(hostname()), capacity: DEFAULT_CAPACITY };
    const laptop = { machine, enrols: this.#enrols };
    return dialServer(server, upstreams.for(network), key, { ...process, ...self, laptop });
  }
}
