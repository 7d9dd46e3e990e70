import type { Duplex } from "node:stream";
import type { Principal } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { ATTACH_PROTOCOL } from "../../platform/frames.ts";
import type { Ticket } from "../../sessions/lasting-clients.ts";
import type { Services } from "./context.ts";
import { NODE_HEADER } from "./protocol.ts";

/** The role is part of who holds it, so that a former admin cannot come back to somebody else's session. */
export function ticketIn({ searchParams }: URL, principal: Principal): Ticket | undefined {
  const id = searchParams.get("ticket")?.slice(0, 64);
  if (!id || principal.kind !== "person") return undefined;
  return { id, holder: JSON.stringify([principal.owner, principal.member?.owner, principal.member?.role]) };
}

export function switchToFrames(socket: Duplex, node: string, hasTerminal: boolean): void {
  const headers = [
    ...[`upgrade: ${ATTACH_PROTOCOL}`, "connection: upgrade"],
    ...[`purser-terminal: ${hasTerminal === true}`, `${NODE_HEADER}: ${encodeURIComponent(node)}`],
  ];
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("\r\n")}\r\n\r\n`);
}

/** It asks the node and not the store, since the session may have ended and been removed while its client was away. */
export async function reattach(
  { hosts, accounts }: Services,
  node: string,
  ticket: Ticket,
  socket: Duplex,
): Promise<void> {
  const host = await hosts.reachable({ node });
  if (!host && (await accounts.store.nodes.where({ id: node })).length > 0)
    throw new Failure({
      code: "node-unreachable",
      message: "The session's node cannot be reached.",
      fix: "Wait for it.",
    });
  const client = await host?.client(ticket);
  if (!host || !client) {
    throw new Failure({
      code: "attachment-gone",
      message: "What the session printed since is no longer waiting for you.",
      fix: "purser sessions says how it stands, and purser logs NAME has its output.",
    });
  }
  switchToFrames(socket, node, client.hasTerminal);
  await host.reattach(ticket, socket);
}
