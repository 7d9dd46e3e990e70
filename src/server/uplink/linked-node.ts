import { randomUUID } from "node:crypto";
import { EventEmitter, on, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Logger } from "pino";
import type { Host } from "../../hosts/host.ts";
import { createNodeHalf, type NodeHalf } from "../../hosts/node-half.ts";
import { nodeFull } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import type { Link } from "../../platform/link/link.ts";
import type { Environment, Paths } from "../../platform/paths.ts";
import type { Upstreams } from "../../platform/upstream.ts";
import type { Control } from "../../sessions/control.ts";
import { type Desk, type Greeting, VERSION, type Welcome } from "../nodes/protocol.ts";
import type { Dialled } from "./dial.ts";
import { farControl } from "./far-control.ts";
import { forwardApi } from "./session-socket.ts";
import { Uplink } from "./uplink.ts";

/** An opening that a server was still working on when the link dropped is in the store by then. */
const STRAYS_AGAIN_MS = 30_000;

/** How long a node that is leaving waits to tell a server how its sessions ended. */
const FAREWELL_MS = 15_000;

/** A server may take this long to notice that the process before this one has gone. */
const EARLIER_LINK_MS = 20_000;

const REPLACED = {
  code: "node-unknown",
  message: "The server now takes this machine for another node.",
  fix: "Run the command again.",
};

export interface LinkedParts {
  server: string;
  paths: Paths;
  env: Environment;
  log: Logger;
  upstreams: Upstreams;
  dial(process: Pick<Greeting, "boot" | "version">): Promise<Dialled>;
  /** What the server may call. */
  hostOf(half: NodeHalf): Host;
  controlOf?(far: Control): Control;
}

/** A node half whose control half is on a server. It emits `serving` each time that it is linked and takes sessions. */
export class LinkedNode extends EventEmitter<{ serving: [Welcome] }> {
  readonly uplink: Uplink;
  readonly #parts: LinkedParts;
  readonly #far;
  readonly #serves: { host?: Host } = {};
  #half: NodeHalf | undefined;
  #serving: Welcome | undefined;
  #closing: Promise<void> | undefined;

  constructor(parts: LinkedParts) {
    super();
    this.#parts = parts;
    const { server, log } = parts;
    const process = { boot: randomUUID(), version: VERSION };
    this.uplink = new Uplink({ server, serves: this.#serves, dial: () => parts.dial(process) });
    this.#far = farControl(this.uplink, (err) => log.error({ err }, "audit entries were not stored"));
    this.uplink.on("up", (link, welcome) =>
      this.#arrive(link, welcome).catch((err: unknown) => {
        log.error({ err }, "the node could not start on its link");
        link.close();
      }),
    );
    let told: string | undefined;
    this.uplink.on("failed", ({ message, fix }) => {
      if (this.#serving || message !== told) log.warn({ why: message, fix }, "not linked, and trying again");
      [this.#serving, told] = [undefined, message];
    });
    // A node that is refused for good gives up its sessions' access at once, and keeps their work.
    void this.uplink.ended.then(() => this.close());
  }

  get busy(): number {
    return this.#half?.busy ?? 0;
  }

  get closing(): boolean {
    return this.#closing !== undefined;
  }

  /** Resolves once the server would place a session here. Throws if its next attempt to link fails. */
  async linked(): Promise<Welcome> {
    if (this.#serving && !this.#closing) return this.#serving;
    const settled = new AbortController();
    const patientUntil = performance.now() + EARLIER_LINK_MS;
    const failure = async () => {
      for await (const [problem] of on(this.uplink, "failed", settled))
        if (problem.code !== "node-in-use" || performance.now() > patientUntil) return new Failure(problem);
    };
    return Promise.race([
      Promise.race([this.uplink.ended, failure()]).then((why) => Promise.reject(why)),
      once(this, "serving", settled).then(([welcome]) => welcome),
    ]).finally(() => settled.abort());
  }

  /** Ends every session, and keeps its work. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      const stopping = this.#half?.close().catch((err: unknown) => this.#parts.log.error({ err }, "a stop failed"));
      await Promise.race([stopping, pause(FAREWELL_MS, undefined, { ref: false })]);
      this.uplink.close();
      await stopping;
    })();
    return this.#closing;
  }

  async #arrive(link: Link, welcome: Welcome): Promise<void> {
    const { paths, env, log, upstreams, controlOf } = this.#parts;
    const { control, books, transcripts, endStrays } = this.#far;
    if (this.#closing) return;
    this.#half ??= createNodeHalf({
      ...{ node: welcome.id, paths, env, log, upstreams, books, transcripts },
      control: controlOf?.(control) ?? control,
      serveApi: (folder, principal) =>
        forwardApi(this.uplink, folder, principal.kind === "session" ? principal.session : ""),
    });
    const half = this.#half;
    if (half.node !== welcome.id) return this.uplink.close(new Failure(REPLACED));
    const complain = (err: unknown) => log.error({ err }, "sessions were not brought up to date");
    if (!this.#serves.host) {
      const tidy = await half.recover();
      this.#serves.host ??= this.#untilClosing(this.#parts.hostOf(half));
      tidy().catch(complain);
    }
    half.syncAfresh().catch(complain);
    await link.remote<Desk>().ready();
    this.#serving = welcome;
    this.emit("serving", welcome);
    const sweep = () => this.#closing ?? endStrays(half.node).catch(complain);
    const later = setInterval(sweep, STRAYS_AGAIN_MS).unref();
    void link.closed.then(() => clearInterval(later));
    void sweep();
  }

  /** Being full sends a start on to another node. */
  #untilClosing(host: Host): Host {
    return {
      ...host,
      start: (...args) => (this.#closing ? Promise.reject(nodeFull(0)) : host.start(...args)),
      resume: (...args) => (this.#closing ? Promise.reject(nodeFull(0)) : host.resume(...args)),
    };
  }
}
