import { LRUCache } from "lru-cache";
import type { Classification, ClassifyContext, SessionRequest } from "../../roles/provider.ts";
import { readFollowingMoves } from "../forge-calls.ts";

/** A stranger's requests are tightly rationed. An old answer is harmless, since the read goes without a credential too. */
const knownPublic = new LRUCache<string, true>({ max: 1000, ttl: 10 * 60_000 });

/**
 * gh and glab send their token with every request. For a read of a repository outside the grant, the forge is asked at
 * `url` whether a stranger can see it. If not, the refusal stands, which says more than the forge's 404 would.
 */
export async function readIfPublic(
  meaning: Classification | Promise<Classification>,
  { headers }: SessionRequest,
  { client }: ClassifyContext,
  url: string,
): Promise<Classification> {
  const found = await meaning;
  const offersToken = headers.authorization ?? headers["private-token"];
  if (!offersToken || found.actions.some(({ name }) => name !== "read")) return found;
  if (!knownPublic.has(url)) {
    const { status } = await readFollowingMoves(client, { url, anonymous: true });
    if (status !== 200) return found;
    knownPublic.set(url, true);
  }
  return { ...found, actions: found.actions.map((action) => ({ ...action, isPublic: true })) };
}
