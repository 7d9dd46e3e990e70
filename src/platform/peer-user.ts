import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

const portOf = (address = "") => Number.parseInt(address.split(":")[1] ?? "", 16);

/** The users who hold the far end of a connection, in a table of the form of Linux's /proc/net/tcp. */
export function usersAtFarEnd(table: string, { localPort, remotePort }: Pick<Socket, "localPort" | "remotePort">) {
  return table.split("\n").flatMap((line) => {
    const [, own, other, , , , , user] = line.trim().split(/\s+/);
    return portOf(own) === remotePort && portOf(other) === localPort ? [Number(user)] : [];
  });
}

/**
 * Whether Linux says that a connection over the loopback comes from another account. Root does not count, since relays
 * such as WSL's run as it. No other system says.
 */
export async function isFromAnotherUser(socket: Socket): Promise<boolean> {
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "utf8").catch(() => "")),
  );
  return usersAtFarEnd(tables.join("\n"), socket).some((user) => user !== 0 && user !== process.getuid?.());
}
