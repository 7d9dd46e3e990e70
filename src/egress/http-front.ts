import { createServer, type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { withBoundedPipeline } from "../platform/pipelining.ts";

export type RequestHandler = (request: IncomingMessage, response: ServerResponse, webSocket: boolean) => void;

const handlers = new WeakMap<Duplex, RequestHandler>();

/** Never listens. It parses HTTP for every session, and a connection's handler is chosen when it is accepted. */
const parser = createServer(
  { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 64 * 1024, optimizeEmptyRequests: true },
  withBoundedPipeline((request, response) => {
    response.sendDate = false;
    handlers.get(request.socket)?.(request, response, false);
  }),
);

parser.on("upgrade", (request: IncomingMessage, socket: Socket, early: Buffer) => {
  if (request.headers.upgrade?.toLowerCase() !== "websocket" || request.method !== "GET") {
    return refuseRaw(socket, "A connection can be upgraded only to a WebSocket.");
  }
  if (early.length > 0) socket.unshift(early);
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  response.on("finish", () => socket.end());
  handlers.get(socket)?.(request, response, true);
});

parser.on("clientError", (error: Error & { reason?: string; code?: string }, socket) => {
  if (!error.code?.startsWith("HPE_") || !socket.writable) return void socket.destroy();
  refuseRaw(socket, `The request is malformed or ambiguous (${error.reason}). Send plain HTTP/1.1, with one length.`);
});

function refuseRaw(socket: Duplex, sentence: string): void {
  const body = `purser: ${sentence}\n`;
  const head = `HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain\r\nconnection: close\r\ncontent-length: ${body.length}`;
  socket.end(`${head}\r\n\r\n${body}`, () => socket.destroy());
}

export function serveHttp(socket: Socket, handler: RequestHandler): void {
  handlers.set(socket, handler);
  socket.on("error", () => socket.destroy());
  parser.emit("connection", socket);
}
