import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { Failure } from "../../platform/failure.ts";
import { socketAddress } from "../../platform/local-socket.ts";
import { MOST_CONNECTIONS, rawReply, SESSION_SOCKET } from "../api/protocol.ts";
import type { Uplink } from "./uplink.ts";

/** Serves a session's API socket by handing each connection, unread, to the server. Returns what closes it. */
export async function forwardApi(uplink: Pick<Uplink, "desk">, folder: string, session: string): Promise<() => void> {
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    open.add(socket.on("error", () => {}).once("close", () => open.delete(socket)));
    uplink.desk().then(
      (desk) => desk.converse(session, socket).catch(() => socket.destroy()),
      (error: unknown) => {
        if (error instanceof Failure) socket.resume().end(rawReply(409, { error: error.problem, kind: "failed" }));
        else socket.destroy();
      },
    );
  });
  server.maxConnections = MOST_CONNECTIONS;
  const address = socketAddress(folder, SESSION_SOCKET);
  rmSync(address.path, { force: true });
  await once(server.listen(address.path), "listening");
  chmodSync(address.path, 0o600);
  return () => {
    server.close(address.release);
    for (const socket of open) socket.destroy();
  };
}
