import type { IncomingMessage } from "node:http";
import type { Writable } from "node:stream";
import type { Member, Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { isStoreFailure } from "../../store/failures.ts";

/** News of a revocation can be lost, and there is none when a key expires. */
const CHECK_EVERY_MS = 2000;

/** While the store or the forge is away. It is as long as a node that is cut off honours a grant. */
const UNCHECKED_FOR_MS = 55_000;

/** The forge is asked now and then whether a member is still in their organisation. */
const isOutage = (error: unknown) =>
  isStoreFailure(error) || (error instanceof Failure && ["unreachable", "forge-unclear"].includes(error.problem.code));

type Identify = (request: IncomingMessage) => Promise<Principal & { member: Member }>;

/** A terminal or a followed log can stay open for days, and must not outlast the key or the role that opened it. */
export class LastingCalls {
  readonly #identify: Identify;
  readonly #open = new Set<{ check(): void }>();

  constructor(identify: Identify) {
    this.#identify = identify;
  }

  async admit(request: IncomingMessage, channel: Writable): ReturnType<Identify> {
    const principal = await this.#identify(request);
    if (request.method !== "GET" || channel.destroyed) return principal;
    let [checkedAt, asking] = [performance.now(), 0];
    const check = async () => {
      asking++;
      try {
        const { member } = await this.#identify(request);
        if (principal.member.role === "admin" && member.role !== "admin") channel.destroy();
        checkedAt = performance.now();
      } catch (error) {
        if (!isOutage(error)) channel.destroy();
      }
      asking--;
    };
    const timer = setInterval(() => {
      if (performance.now() - checkedAt > UNCHECKED_FOR_MS) channel.destroy();
      else if (asking === 0) void check();
    }, CHECK_EVERY_MS).unref();
    const call = { check };
    this.#open.add(call);
    channel.once("close", () => {
      clearInterval(timer);
      this.#open.delete(call);
    });
    return principal;
  }

  /** For when something is known to have changed. */
  check(): void {
    for (const { check } of this.#open) check();
  }
}
