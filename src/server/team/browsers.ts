import type { IncomingHttpHeaders } from "node:http";
import { parse } from "hono/utils/cookie";
import type { Problem } from "../../platform/failure.ts";
import { BROWSER_HEADER } from "../api/protocol.ts";

/** The cookie that a signed-in browser has. */
export const SIGNED_IN = "purser";

export const SIGNED_OUT: Problem = {
  code: "no-key",
  message: "You are signed out.",
  fix: "Reload the page, and sign in.",
};

/** Over HTTPS, the prefix keeps a neighbouring subdomain from setting one of our cookies. */
export const cookiePrefixAt = (publicUrl: string) => (publicUrl.startsWith("https:") ? "host" : undefined);

export function browserSecretIn({ cookie = "" }: IncomingHttpHeaders, publicUrl: string): string | undefined {
  const name = cookiePrefixAt(publicUrl) ? `__Host-${SIGNED_IN}` : SIGNED_IN;
  return parse(cookie, name)[name];
}

/** A browser names no origin when a page reads from its own, and lets a WebSocket set no header. */
export function isFromDashboard(headers: IncomingHttpHeaders, publicUrl: string): boolean {
  if (headers.upgrade?.toLowerCase() === "websocket") return headers.origin === publicUrl;
  return headers[BROWSER_HEADER] !== undefined && (headers.origin ?? publicUrl) === publicUrl;
}
