import http, { type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { serve } from "./front.ts";
import { type Network, splice } from "./machines.ts";

/** A request that has this header goes to the backend at that address, or nowhere. */
export const BACKEND_HEADER = "x-backend";

/** An HTTPS load balancer with no affinity: each request goes to the next backend that takes a connection. */
export async function startBalancer(host: string, network: Network, port: number) {
  const state = { backends: [] as string[] };
  let turn = 0;

  async function backendFor({ headers }: IncomingMessage): Promise<Socket | undefined> {
    const all = headers[BACKEND_HEADER] ? [String(headers[BACKEND_HEADER])] : state.backends;
    const first = turn++ % all.length;
    for (const address of [...all.slice(first), ...all.slice(0, first)]) {
      const socket = await network.connect(address, port).catch(() => undefined);
      if (socket) return socket;
    }
    return undefined;
  }

  async function forward(request: IncomingMessage, response: http.ServerResponse) {
    const socket = await backendFor(request);
    if (!socket) return response.writeHead(502).end();
    const { method, url: path, headers } = request;
    const onward = http.request({ method, path, headers, createConnection: () => socket }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.rawHeaders).flushHeaders();
      reply.on("error", () => response.destroy()).pipe(response);
    });
    response.on("close", () => socket.destroy());
    return request.pipe(onward.on("error", () => response.destroy()));
  }

  async function upgrade(request: IncomingMessage, client: Socket, head: Buffer) {
    const socket = await backendFor(request);
    if (!socket) return void client.end("HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n");
    const lines = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`${request.method} ${request.url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    socket.write(head);
    splice(client, socket);
  }

  return Object.assign(state, await serve(host, forward, { upgrade }));
}
