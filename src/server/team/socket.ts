import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo, Server as Listener } from "node:net";
import { errnoOf, Failure, messageOf } from "../../platform/failure.ts";
import type { ListenAddress, Serving } from "./serving.ts";

const HEADERS_MS = 20_000;
const REQUEST_MS = 120_000;
/** Longer than the minute for which load balancers keep a connection, so that the server is not the one to close it. */
const KEEP_ALIVE_MS = 75_000;

export interface Port {
  server: Server;
  address: string;
  publicUrl: string;
  serving: Serving;
}

export async function listenOn(server: Listener, { host, port }: ListenAddress, flag: string): Promise<void> {
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const why = errnoOf(error) === "EADDRINUSE" ? "something else is listening there" : messageOf(error);
    const fix = `Name another address with ${flag} HOST:PORT.`;
    throw new Failure({ code: "cannot-listen", message: `Purser cannot listen on ${host}:${port}: ${why}.`, fix });
  });
}

/** Takes the port before anything else is started. Until it is given a handler, it says that it is not ready. */
export async function openPort(serving: Serving): Promise<Port> {
  const server = createServer(
    { headersTimeout: HEADERS_MS, requestTimeout: REQUEST_MS, keepAliveTimeout: KEEP_ALIVE_MS },
    ({ url }, response) => response.writeHead(url === "/healthz" ? 200 : 503, { "retry-after": "1" }).end("starting\n"),
  );
  await listenOn(server, serving, "--listen");
  const bound = server.address() as AddressInfo;
  const name = bound.family === "IPv6" ? `[${bound.address}]` : bound.address;
  // A passkey needs a name, and cannot be made for an address.
  const nearby = ["127.0.0.1", "::1", "0.0.0.0", "::"].includes(bound.address) ? "localhost" : name;
  return {
    server,
    address: `${name}:${bound.port}`,
    serving,
    publicUrl: serving.publicUrl ?? new URL(`http://${nearby}:${bound.port}`).origin,
  };
}
