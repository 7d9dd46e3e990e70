import type { IncomingHttpHeaders } from "node:http";
import { LRUCache } from "lru-cache";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import { hashOfSecret, newSecret } from "../../store/member-keys.ts";

const LINK_LASTS_MS = 5 * 60_000;
const MOST_KEPT = 100;

/** The terminal in which `purser ui` was typed. What its browser starts goes by the same variables and way out. */
export interface Opener {
  env: Record<string, string>;
  network: NetworkSettings;
}

/**
 * The browsers that this machine's person has signed in. Their keys end with the daemon, on purpose: once it has gone,
 * any user of the machine can take its port, and with it all that a browser keeps for that origin.
 */
export class OwnBrowsers {
  readonly #links = new LRUCache<string, Opener>({ max: MOST_KEPT, ttl: LINK_LASTS_MS });
  readonly #keys = new LRUCache<string, Opener>({ max: MOST_KEPT });
  #seenAt = Number.NEGATIVE_INFINITY;

  /** A link stays in a terminal's scrollback and a browser's history, so its secret is good only once. */
  invite(opener: Opener): string {
    return keep(this.#links, opener);
  }

  /** Gives a key. */
  enter(secret: string): string | undefined {
    const opener = this.#links.get(hashOfSecret(secret));
    this.#links.delete(hashOfSecret(secret));
    return opener && keep(this.#keys, opener);
  }

  /** A WebSocket has its key as its last protocol. */
  openerOf(headers: IncomingHttpHeaders): Opener | undefined {
    const key = (headers.authorization ?? headers["sec-websocket-protocol"])?.split(/[ ,]/).at(-1);
    const opener = key ? this.#keys.get(hashOfSecret(key)) : undefined;
    if (opener) this.#seenAt = Date.now();
    return opener;
  }

  seenWithin(ms: number): boolean {
    return Date.now() - this.#seenAt < ms;
  }
}

function keep(where: LRUCache<string, Opener>, opener: Opener): string {
  const secret = newSecret();
  where.set(hashOfSecret(secret), opener);
  return secret;
}
