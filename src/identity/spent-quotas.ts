import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { askedToWaitMs } from "../providers/rate-limits.ts";
import type { ForgeCall, ForgeReply, Secret } from "../roles/provider.ts";

/** A shorter wait is the caller's to sit out. After this long, one call goes to see whether the limit still holds. */
const HELD_BACK_MS = 60_000;

/** GitHub counts these apart from the rest, and from each other. */
const OWN_QUOTA = /\/(graphql$|search\/)/;

/**
 * The refusals of forges that will take no more from a credential for a long while. A forge may ban one that goes on asking,
 * as everything that watches or polls would, so meanwhile each read gets the last refusal again.
 */
export class SpentQuotas {
  readonly #refusals = new LRUCache<string, ForgeReply>({ max: 1000, ttl: HELD_BACK_MS });

  refusalOf(call: ForgeCall, secret: Secret | undefined): ForgeReply | undefined {
    const reads = call.onlyReads || (call.method ?? "GET") === "GET";
    return reads && this.#refusals.size > 0 ? this.#refusals.get(quotaOf(call, secret)) : undefined;
  }

  note(call: ForgeCall, secret: Secret | undefined, refusal: ForgeReply): void {
    if ((askedToWaitMs(refusal) ?? 0) > HELD_BACK_MS) this.#refusals.set(quotaOf(call, secret), refusal);
  }
}

function quotaOf({ url }: ForgeCall, secret: Secret | undefined): string {
  const { host, pathname } = new URL(url);
  return hash("sha256", JSON.stringify([host, OWN_QUOTA.exec(pathname)?.[1], secret?.token]));
}
