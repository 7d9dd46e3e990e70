import type { FailureKind, Problem } from "../../platform/failure.ts";

// What the daemon and its clients agree on besides the routes. They load this file, so it imports nothing heavy.

export const API_ROOT = "/api/v1";

/** The caller's `NetworkSettings`, as percent-encoded JSON. */
export const NETWORK_HEADER = "purser-network";

/** The build that the caller belongs to. An idle daemon of another build gives way, with the code below. */
export const BUILD_HEADER = "purser-build";
export const DAEMON_LEAVING = "daemon-leaving";

/** With the value below, an admin's call is the service account's. */
export const ACTING_HEADER = "purser-as";
export const AS_SERVICE = "service";

/** The dashboard sends this with each call. Another site's script cannot, since nothing here answers a preflight. */
export const BROWSER_HEADER = "purser-page";

/** The subprotocol of the dashboard's WebSockets. */
export const BROWSER_PROTOCOL = "purser";

/** Where a browser trades the secret in the link of `purser ui` for a key. */
export const ENTRY_PATH = "/enter";

/** In the reply that opens a terminal: where its client comes back to if the connection is lost. */
export const NODE_HEADER = "purser-node";

/** A POST of this type has its fields in the query. Its body is the field `bytes`. */
export const BYTES = "application/octet-stream";

/** What a caller on another machine may say of their terminal and their clock. */
export const TERMINAL_VARIABLES = [
  "TERM",
  "COLORTERM",
  "TERM_PROGRAM",
  "TERM_PROGRAM_VERSION",
  "NO_COLOR",
  "TZ",
] as const;

/** The socket on which a session reaches the API, in its run folder. */
export const SESSION_SOCKET = "api.sock";

export const MOST_CONNECTIONS = 512;

export interface ErrorBody {
  error: Problem;
  kind: FailureKind;
}

export function requestFor(operation: string, fields: Record<string, unknown>, inQuery = false) {
  const [method = "", template = ""] = operation.split(" ");
  // An empty name, or one of dots, would change the route. No session has one, with or without a space before it.
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(fields[name])).replace(/^\.*$/, "%20$&"),
  );
  const given = Object.entries(fields).filter(
    ([name, value]) => value !== undefined && !template.includes(`{${name}}`),
  );
  const body = method === "post" && !inQuery ? JSON.stringify(Object.fromEntries(given)) : undefined;
  const query = body
    ? ""
    : `?${given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&")}`;
  return { method, path: API_ROOT + path + query, body };
}

/** Where a server takes a connection's deliveries. */
export const deliveryUrl = (publicUrl: string, connection: string) =>
  `${publicUrl}${API_ROOT}/integrations/${encodeURIComponent(connection).replaceAll("%3A", ":")}/events`;

/** A refusal for a connection that no HTTP server is speaking on. */
export function rawReply(status: number, body: ErrorBody, headers: string[] = []): string {
  const lines = [`HTTP/1.1 ${status} Refused`, "content-type: application/json", "connection: close", ...headers];
  return `${lines.join("\r\n")}\r\n\r\n${JSON.stringify(body)}`;
}

/** Names a page's key in the address that a sign-in leads to, in a form, and in the browser's storage. */
export const PAGE_KEY_FIELD = "purser-key";
