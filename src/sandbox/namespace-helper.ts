import type { SendHandle } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import type { Binding } from "./backend.ts";

// Runs briefly inside a session's network namespace. A socket stays in the namespace where it was made, so the daemon
// can accept on the ones that it is sent from here without any relay.

export interface HelperTask {
  bindings: Binding[];
  nameServer?: string;
}

export type HelperMessage = { listener: Binding } | { names: true } | { pid: number };

const { bindings, nameServer } = JSON.parse(process.argv[2] ?? "") as HelperTask;

function send(message: HelperMessage, handle?: SendHandle): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, handle, undefined, resolve));
}

// The daemon opens this process's namespaces and pipes, then hangs up. If it dies while a socket is on its way, Node tells
// of no hang-up, so the sockets must not be what keeps this alive.
process.on("disconnect", () => process.exit(0));

for (const listener of bindings) {
  // reusePort lets a later wildcard listener stand beside one for a single address.
  const server = createServer().listen({ host: listener.address, port: listener.port, reusePort: true, backlog: 4096 });
  await once(server, "listening");
  await send({ listener }, server.unref());
  server.close();
}
if (nameServer) {
  const socket = createSocket("udp4").bind(53, nameServer);
  await once(socket, "listening");
  await send({ names: true }, socket.unref());
}
await send({ pid: process.pid });
