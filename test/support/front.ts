import { once } from "node:events";
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { createSecureContext, type SecureContext } from "node:tls";
import type { Authority } from "./certificates.ts";
import { cleanUp } from "./clean-up.ts";
import { type Reach, resolveName, testAuthority } from "./network.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export interface RecordedRequest {
  method: string;
  /** Without the port. */
  host: string;
  port: number;
  url: string;
  headers: IncomingHttpHeaders;
}

export interface SiteOptions {
  /** The kind of address that the name resolves to. The default is "public". */
  reach?: Reach;
  /** Ports to listen on besides 443 and 80. They stay open, for every site, until the file ends. */
  httpsPorts?: number[];
  httpPorts?: number[];
  /** Signs the site's certificate in place of the trusted test authority. */
  authority?: Authority;
  /** Takes WebSocket handshakes. Without it they get a 426. */
  upgrade?: (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
}

export interface Site {
  host: string;
  address: string;
  url: string;
  requests: RecordedRequest[];
}

/** Every request that reached the front, including those for a host that nothing serves. */
export const allRequests: RecordedRequest[] = [];

const sites = new Map<string, Site & SiteOptions & { handler: Handler; context: SecureContext }>();
const listeners = new Map<number, Promise<unknown>>();

/** Serves `host` over HTTPS and HTTP until the current test ends or, if there is none, the file. */
export async function serve(host: string, handler: Handler, options: SiteOptions = {}): Promise<Site> {
  const site = { host, address: resolveName(host, options.reach), url: `https://${host}`, requests: [] };
  const context = createSecureContext((options.authority ?? testAuthority).certificateFor(host));
  const replaced = sites.get(host);
  sites.set(host, { ...site, ...options, handler, context });
  cleanUp(() => (replaced ? sites.set(host, replaced) : sites.delete(host)));

  for (const port of [443, ...(options.httpsPorts ?? [])]) await listen(port, createSecureServer);
  for (const port of [80, ...(options.httpPorts ?? [])]) await listen(port, http.createServer);
  return site;
}

/** A handler that streams each request to a plain HTTP server on the loopback, as a reverse proxy does. */
export function forwardTo(port: number): Handler {
  return (request, response) => {
    const headers = { ...request.headers, "x-forwarded-proto": "https" };
    const onward = http.request({ host: "127.0.0.1", port, method: request.method, path: request.url, headers });
    onward.on("response", (reply) => {
      reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode ?? 502, reply.rawHeaders));
    });
    onward.on("error", () => response.destroy());
    response.on("close", () => response.writableFinished || onward.destroy());
    request.pipe(onward);
  };
}

/** Its counterpart for `Upgrade` requests. */
export function forwardUpgradesTo(port: number): SiteOptions["upgrade"] {
  return ({ method, url, headers }, socket, head) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const onward = connect(port, "127.0.0.1");
    onward.write(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    onward.write(head);
    pipeline(socket, onward, socket, () => {});
  };
}

function createSecureServer() {
  return https.createServer({ SNICallback: (name, done) => done(null, sites.get(name.toLowerCase())?.context) });
}

function listen(port: number, createServer: () => http.Server): Promise<unknown> {
  if (!listeners.has(port)) {
    const server = createServer().on("request", onRequest).on("upgrade", onUpgrade);
    // Like a real forge's, so that connection pools are not cut off in the middle of a test.
    server.keepAliveTimeout = 120_000;
    listeners.set(port, once(server.listen(port, "0.0.0.0").unref(), "listening"));
  }
  return listeners.get(port) as Promise<unknown>;
}

async function onRequest(request: IncomingMessage, response: ServerResponse) {
  const site = record(request);
  if (site) await site.handler(request, response);
  else response.writeHead(421).end(`No test site serves ${request.headers.host}.\n`);
}

function onUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer) {
  const upgrade = record(request)?.upgrade;
  socket.on("error", () => socket.destroy());
  if (upgrade) upgrade(request, socket, head);
  else socket.end("HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
}

function record({ method = "", url = "", headers, socket }: IncomingMessage) {
  const host = (headers.host ?? "").replace(/:\d+$/, "").toLowerCase();
  const recorded = { method, host, port: socket.localPort ?? 0, url, headers };
  allRequests.push(recorded);
  sites.get(host)?.requests.push(recorded);
  return sites.get(host);
}
