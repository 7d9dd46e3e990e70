import { readFile, writeFile } from "node:fs/promises";
import type { Server } from "node:http";
import { listenOnLocalhost } from "../../platform/loopback.ts";
import { reservePort } from "../../platform/own-ports.ts";

const MOST_CONNECTIONS = 100;

export interface Listening {
  port: number;
  close(): void;
}

/** Listens on the port that `portFile` remembers, so that earlier links go on working, or else on a new one. */
export async function listenOnLoopback(portFile: string, newServer: () => Server): Promise<Listening> {
  const remembered = Number(await readFile(portFile, "utf8").catch(() => 0));
  let failure: unknown;
  for (const port of [remembered, 0, 0, 0]) {
    try {
      const listening = await listenOnBoth(port, newServer);
      // Without the file the page still works, and only its links do not outlive the daemon.
      if (listening.port !== remembered) await writeFile(portFile, String(listening.port)).catch(() => {});
      return listening;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

/** Whoever held the other address of `localhost` would be sent the link, and share the page's origin. */
async function listenOnBoth(wanted: number, newServer: () => Server): Promise<Listening> {
  const create = () => Object.assign(newServer(), { maxConnections: MOST_CONNECTIONS });
  const { port, servers } = await listenOnLocalhost(wanted, create);
  const release = reservePort(port);
  const close = () => {
    for (const server of servers) server.close().closeAllConnections();
    release();
  };
  return { port, close };
}
