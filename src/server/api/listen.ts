import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { getRequestListener } from "@hono/node-server";
import { z } from "zod";
import type { Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { socketAddress } from "../../platform/local-socket.ts";
import { withBoundedPipeline } from "../../platform/pipelining.ts";
import { type Api, type Bindings, errorReplyFor } from "./app.ts";
import { type Services, sessionNamed } from "./context.ts";
import { ACTING_HEADER, API_ROOT, MOST_CONNECTIONS, rawReply } from "./protocol.ts";
import { actingPrincipal } from "./remote-calls.ts";
import { reattach, switchToFrames, ticketIn } from "./tickets.ts";

const ATTACH_PATH = new RegExp(`^${API_ROOT}/sessions/([^/]+)/attach$`);

export interface Listening {
  folder: string;
  name: string;
  /** Whoever can connect to this socket is this principal. */
  principal: Principal;
  /** Sees each request first, and returns true if it has answered it. */
  gate?(request: IncomingMessage, response: ServerResponse): boolean;
  /** Comes before each request, and throws if the principal may no longer call. */
  admit?(): Promise<void>;
}

/** Serves the API to one caller, on whatever connections it is given. */
export function createApiServer(
  api: Api,
  services: Services,
  { principal, gate, admit }: Omit<Listening, "folder" | "name">,
): Server {
  const identify = async () => {
    await admit?.();
    return principal;
  };
  const refuse = (error: unknown) => {
    const { status, body } = errorReplyFor(principal, error, services);
    return Response.json(body, { status });
  };
  const handle = getRequestListener((request, env) =>
    identify().then(() => api.fetch(request, { ...env, principal } as Bindings), refuse),
  );
  // Without timeouts, Node keeps no timer for this server. Each session has one.
  const server = createServer(
    { requestTimeout: 0, headersTimeout: 0, connectionsCheckingInterval: 2 ** 31 - 1 },
    withBoundedPipeline((request, response) => {
      if (!gate?.(request, response)) void handle(request, response);
    }),
  );
  server.maxConnections = MOST_CONNECTIONS;
  acceptAttachments(server, services, identify);
  return server;
}

export async function listen(api: Api, services: Services, { folder, name, ...caller }: Listening): Promise<Server> {
  const server = createApiServer(api, services, caller);
  const address = socketAddress(folder, name);
  if (process.platform !== "win32") rmSync(address.path, { force: true });
  await once(server.listen(address.path), "listening");
  if (process.platform !== "win32") chmodSync(address.path, 0o600);
  return server.once("close", address.release);
}

export function acceptAttachments(
  server: Server,
  services: Services,
  identify: (request: IncomingMessage, socket: Duplex) => Promise<Principal>,
  /** Sees each upgrade first, and returns true if it has taken it. */
  claims?: (request: IncomingMessage) => boolean,
): void {
  server.on("upgrade", async (request, socket: Duplex) => {
    if (claims?.(request)) return;
    socket.on("error", () => socket.destroy());
    let caller: Principal | undefined;
    try {
      caller = await identify(request, socket);
      await attach(services, actingPrincipal(services, caller, request.headers[ACTING_HEADER]), request, socket);
    } catch (error) {
      const { status, body } = errorReplyFor(request.socket.remoteAddress ? undefined : caller, error, services);
      socket.end(rawReply(status, body));
    }
  });
}

async function attach(
  services: Services,
  principal: Principal,
  request: IncomingMessage,
  socket: Duplex,
): Promise<void> {
  const url = new URL(request.url ?? "", "http://purser");
  const [ticket, node] = [ticketIn(url, principal), url.searchParams.get("node")];
  if (ticket && node) return reattach(services, node, ticket, socket);
  const name = decodeURIComponent(ATTACH_PATH.exec(url.pathname)?.[1] ?? "");
  const role = z.enum(["first", "join", "follow"]).catch("join").parse(url.searchParams.get("role"));
  const record = await sessionNamed({ ...services, principal }, name);
  const host = await services.hosts.of(record);
  const shell = (principal.kind === "person" ? url.searchParams.get("shell") : null) ?? undefined;
  const console = (ticket && (await host.client(ticket))) ?? (await host.console(record.id, shell));
  if (!console) {
    throw new Failure({
      code: "session-ended",
      message: `${name} has ended.`,
      fix: `See purser logs ${name} and purser diff ${name}.`,
    });
  }
  if (request.headers.upgrade?.toLowerCase() === "websocket") {
    const { acceptBrowser } = await import("./browser-terminal.ts");
    return acceptBrowser(request, socket, (client) => host.attach(record.id, { role: "join", shell }, client));
  }
  switchToFrames(socket, record.node, console.hasTerminal);
  await host.attach(record.id, { role, shell, ticket }, socket);
}
