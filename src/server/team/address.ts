import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";

// The CLI loads this file, so it imports nothing heavy.

const isOnThisMachine = (hostname: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** A server's address, as its origin. Without a scheme it is HTTPS, unless it is on this machine. */
export function parseServerUrl(typed: string): string {
  const text = typed.trim();
  const scheme = isOnThisMachine(text.replace(/(:\d+)?\/*$/, "")) ? "http" : "https";
  const url = URL.parse(text.includes("://") ? text : `${scheme}://${text}`);
  if (url && /^https?:$/.test(url.protocol) && url.href.replace(/\/+$/, "") === url.origin) return url.origin;
  throw usageFailure(
    `"${printable(text.replace(/\/\/[^/]*@/, "//"))}" is not a server's address.`,
    "Write it as https://HOST or https://HOST:PORT, with no path.",
  );
}

/** Whether a key or a cookie that is sent there stays secret. */
export function isConfidential(serverUrl: string): boolean {
  const { protocol, hostname } = new URL(serverUrl);
  return protocol === "https:" || isOnThisMachine(hostname);
}
