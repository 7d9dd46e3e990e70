import type { IncomingMessage } from "node:http";
import { type Duplex, duplexPair } from "node:stream";
import { WebSocketServer } from "ws";
import { readFrames, writeFrame } from "../../platform/frames.ts";
import type { TerminalSize } from "../../sandbox/backend.ts";

/** The text messages that a browser gets. Binary ones are output, and its own are input, or as text a `TerminalSize`. */
export type TerminalNews =
  { type: "size"; size: TerminalSize } | { type: "warning"; text: string } | { type: "end"; exitCode: number };

const LARGEST_INPUT = 1024 * 1024;

/** More than a session's whole log. A browser that is this far behind is dropped, and is redrawn when it returns. */
const LARGEST_BACKLOG = 32 * 1024 * 1024;

/** Proxies close a WebSocket that has been quiet for a minute. */
const PING_EVERY_MS = 25_000;

const sockets = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LARGEST_INPUT });

/** Makes a client for a session's console out of a WebSocket. It never holds the session up, whatever its tab does. */
export function acceptBrowser(
  request: IncomingMessage,
  socket: Duplex,
  attach: (client: Duplex) => Promise<void>,
): void {
  sockets.handleUpgrade(request, socket, Buffer.alloc(0), (browser) => {
    const [near, far] = duplexPair();
    const tell = (news: TerminalNews) => browser.send(JSON.stringify(news));
    let answered = true;
    const pinging = setInterval(() => {
      if (!answered) return browser.terminate();
      answered = false;
      browser.ping();
    }, PING_EVERY_MS).unref();

    readFrames(near, (kind, payload) => {
      if (browser.bufferedAmount > LARGEST_BACKLOG) return browser.terminate();
      if (kind === "output" || kind === "error-output") browser.send(payload);
      if (kind === "resize") tell({ type: "size", size: JSON.parse(payload.toString()) });
      if (kind === "warning") tell({ type: "warning", text: payload.toString() });
      if (kind === "end") tell({ type: "end", exitCode: JSON.parse(payload.toString()).exitCode });
    });
    near.on("end", () => browser.close());
    for (const end of [near, far]) end.on("error", () => browser.terminate());
    far.on("close", () => far.writableEnded || browser.terminate());
    browser
      .on("message", (data: Buffer, isBinary) => {
        writeFrame(near, isBinary ? "input" : "resize", data);
        if (near.writableLength > LARGEST_BACKLOG) browser.terminate();
      })
      .on("pong", () => (answered = true))
      .on("error", () => browser.terminate())
      .on("close", () => {
        clearInterval(pinging);
        near.destroy();
        far.destroy();
      });
    attach(far).catch(() => browser.terminate());
  });
}
