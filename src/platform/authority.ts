export interface Endpoint {
  /** A lower-case name or an IPv4 address. */
  host: string;
  port: number;
}

const HTTPS_PORT = 443;
const HOST_NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;

export function isHostName(text: string): boolean {
  return text.length <= 253 && HOST_NAME.test(text);
}

/** Reads `host` or `host:port` in any letter case, with a trailing dot or an international name. */
export function parseAuthority(text: string): { host: string; port?: number } | undefined {
  const [, name, digits] = /^([^\s:/?#@\\%]+)(?::(\d{1,5}))?$/.exec(text.trim()) ?? [];
  const host = name && URL.parse(`https://${name}`)?.hostname.replace(/\.$/, "");
  if (!host || !isHostName(host)) return undefined;
  if (digits === undefined) return { host };
  const port = Number(digits);
  return port >= 1 && port <= 65535 ? { host, port } : undefined;
}

/** Reads a service's address as people type it: with or without `https://`, a port, a path and a last slash. */
export function parseServiceAddress(text: string): { host: string; port?: number; path: string } | undefined {
  const [, written = "", path = ""] = /^(?:https:\/\/)?([^/]*)(.*?)\/*$/is.exec(text.trim()) ?? [];
  const authority = parseAuthority(written);
  return authority && /^(\/[\w~-][\w.~-]*)*$/.test(path) ? { ...authority, path } : undefined;
}

/** The host, with its port unless that is 443. */
export function authorityOf({ host, port }: { host: string; port?: number }): string {
  return port === undefined || port === HTTPS_PORT ? host : `${host}:${port}`;
}

/** The reverse of `authorityOf`. */
export function endpointOf(authority: string): Endpoint {
  const [host = "", port] = authority.split(":");
  return { host, port: port ? Number(port) : HTTPS_PORT };
}
