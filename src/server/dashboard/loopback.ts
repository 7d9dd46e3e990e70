import type { Server } from "node:http";
import { listenOnLocalhost } from "../../platform/loopback.ts";
import { reservePort } from "../../platform/own-ports.ts";

const MOST_CONNECTIONS = 100;

export interface Listening {
  port: number;
  close(): void;
}

/**
 * On a new port each time. While no daemon runs, another user can listen on the last one, and through a tab that was left
 * open plant a script in that origin. It must never be given a key or a passkey's signature again.
 */
export function listenOnLoopback(newServer: () => Server): Promise<Listening> {
  // A port that is free on one address may be taken on the other.
  const attempt = () => listenOnBoth(newServer);
  return attempt().catch(attempt).catch(attempt);
}

/** Whoever held the other address of `localhost` would be sent the link, and share the page's origin. */
async function listenOnBoth(newServer: () => Server): Promise<Listening> {
  const create = () => Object.assign(newServer(), { maxConnections: MOST_CONNECTIONS });
  const { port, servers } = await listenOnLocalhost(0, create);
  const release = reservePort(port);
  const close = () => {
    for (const server of servers) server.close().closeAllConnections();
    release();
  };
  return { port, close };
}
