import { EventEmitter, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { Failure, type Problem } from "../../platform/failure.ts";
import { Link } from "../../platform/link/link.ts";
import { type Desk, FINAL_REFUSALS, type Welcome } from "../nodes/protocol.ts";
import type { Dialled } from "./dial.ts";

const FIRST_PAUSE_MS = 100;

/** A revocation must reach a node within five seconds of its server's return. */
const LONGEST_PAUSE_MS = 2000;

/** Long enough for a server to restart, and shorter than a lease's renewal waits. */
const PATIENCE_MS = 8000;

export interface UplinkParts {
  server: string;
  dial(): Promise<Dialled>;
  serves: object;
}

/** A node's link to its server, dialled again whenever it drops. It emits `failed` for each drop, and each dial that fails. */
export class Uplink extends EventEmitter<{ up: [Link, Welcome]; failed: [Problem] }> {
  /** Resolves once it has been closed, or refused for good. */
  readonly ended: Promise<Failure>;
  readonly #parts: UplinkParts;
  readonly #end = Promise.withResolvers<Failure>();
  readonly #waiting = new Set<PromiseWithResolvers<Link>>();
  #link: Link | undefined;
  #final: Failure | undefined;

  constructor(parts: UplinkParts) {
    super();
    this.#parts = parts;
    this.ended = this.#end.promise;
    void this.#keepUp();
  }

  /** Waits a little for a link that is down. With `Infinity`, it throws only once there will never be one. */
  async desk(patienceMs = PATIENCE_MS): Promise<Desk> {
    if (this.#final) throw this.#final;
    if (this.#link) return this.#link.remote<Desk>();
    const waiting = Promise.withResolvers<Link>();
    const timer = patienceMs < Infinity ? setTimeout(() => waiting.reject(this.#cutOff()), patienceMs) : undefined;
    this.#waiting.add(waiting);
    try {
      return (await waiting.promise).remote<Desk>();
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(waiting);
    }
  }

  /** Resolves once the link has dropped, to be dialled again. */
  async drop(): Promise<void> {
    const link = this.#link;
    if (!link || this.#final) return;
    link.close();
    await Promise.race([once(this, "failed"), this.ended]);
  }

  close(why = this.#cutOff()): void {
    this.#final ??= why;
    this.#link?.close();
    for (const { reject } of this.#waiting) reject(why);
    this.#end.resolve(why);
  }

  async #keepUp(): Promise<void> {
    for (let wait = FIRST_PAUSE_MS; !this.#final; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
      try {
        const dialled = await this.#parts.dial();
        const since = performance.now();
        this.#without((await this.#use(dialled)).problem);
        if (performance.now() - since > LONGEST_PAUSE_MS) wait = FIRST_PAUSE_MS;
      } catch (error) {
        if (error instanceof Failure && FINAL_REFUSALS.includes(error.problem.code)) return this.close(error);
        const unexpected = { code: "internal", message: String(error), fix: "This is a bug in Purser." };
        this.#without(error instanceof Failure ? error.problem : unexpected);
      }
      // Spread out, so that a server that returns is not met by all of its nodes at once.
      await pause(wait * (0.5 + Math.random() / 2));
    }
  }

  async #use({ socket, welcome }: Dialled): Promise<Failure> {
    const link = new Link(socket, { serves: this.#parts.serves, peer: this.#parts.server });
    if (this.#final) link.close();
    else {
      this.#link = link;
      for (const { resolve } of this.#waiting) resolve(link);
      this.emit("up", link, welcome);
    }
    const lost = await link.closed;
    this.#link = undefined;
    return lost;
  }

  #without(problem: Problem): void {
    if (!this.#final) this.emit("failed", problem);
  }

  #cutOff(): Failure {
    return new Failure({
      code: "node-cut-off",
      message: `This machine is cut off from ${this.#parts.server}, and access needs its word.`,
      fix: "Try again shortly. The session's work is safe.",
    });
  }
}
