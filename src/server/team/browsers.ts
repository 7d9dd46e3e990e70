import { createHmac, timingSafeEqual } from "node:crypto";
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

/**
 * The other half of a sign-in. A browser sends its cookie to every port of the host, but keeps this in storage, which is
 * one origin's alone.
 */
export const pageKeyFor = (dataKey: Buffer, secret: string) =>
  createHmac("sha256", dataKey).update(`page key ${secret}`).digest("hex");

/** The cookie's secret, if the page's key came with it. A WebSocket has that as its last protocol, and a form as a field. */
export function browserSecretIn(headers: IncomingHttpHeaders, publicUrl: string, dataKey: Buffer, inForm?: string) {
  const name = cookiePrefixAt(publicUrl) ? `__Host-${SIGNED_IN}` : SIGNED_IN;
  const secret = parse(headers.cookie ?? "", name)[name];
  const shown = headers[BROWSER_HEADER] ?? headers["sec-websocket-protocol"]?.split(/[ ,]/).at(-1) ?? inForm;
  const [given, wanted] = [Buffer.from(`${shown}`), Buffer.from(pageKeyFor(dataKey, secret ?? ""))];
  return given.length === wanted.length && timingSafeEqual(given, wanted) ? secret : undefined;
}

/** A browser names no origin when a page reads from its own, and lets a WebSocket set no header. */
export function isFromDashboard(headers: IncomingHttpHeaders, publicUrl: string): boolean {
  if (headers.upgrade?.toLowerCase() === "websocket") return headers.origin === publicUrl;
  return headers[BROWSER_HEADER] !== undefined && (headers.origin ?? publicUrl) === publicUrl;
}
