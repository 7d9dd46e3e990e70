import { ENTRY_PATH, PAGE_KEY_FIELD } from "../../src/server/api/protocol.ts";

// Cookies are shared by every port of localhost, and a session can publish one. Storage belongs to this port alone.
export const ownKey = () => localStorage.getItem(PAGE_KEY_FIELD) ?? undefined;

/** Trades the one-time secret in the link that `purser ui` gave for a key, and takes it out of the address. */
export async function enterByLink(): Promise<void> {
  const secret = /^#enter=(\w+)$/.exec(location.hash)?.[1];
  if (!secret) return;
  history.replaceState(null, "", location.pathname + location.search);
  const reply = await fetch(ENTRY_PATH, { method: "POST", body: JSON.stringify({ secret }) }).catch(() => undefined);
  if (reply?.ok) localStorage.setItem(PAGE_KEY_FIELD, (await reply.json()).key);
}
