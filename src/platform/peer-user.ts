import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";

const portOf = (address = "") => Number.parseInt(address.split(":")[1] ?? "", 16);

/** The users who hold the far end of a connection, in a table of the form of Linux's /proc/net/tcp. */
export function usersAtFarEnd(table: string, { localPort, remotePort }: Pick<Socket, "localPort" | "remotePort">) {
  return table.split("\n").flatMap((line) => {
    const [, own, other, , , , , user, , inode] = line.trim().split(/\s+/);
    // A socket that its holder has closed has no inode, and is listed as root's.
    return portOf(own) === remotePort && portOf(other) === localPort && inode !== "0" ? [Number(user)] : [];
  });
}

/**
 * Whether a connection over the loopback may come from another account. Root does not count, since relays such as WSL's
 * run as it. One whose owner Linux does not name does count. No other system can be asked.
 */
export async function isFromAnotherUser(socket: Socket): Promise<boolean> {
  if (process.platform !== "linux") return false;
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "utf8").catch(() => "")),
  );
  const users = usersAtFarEnd(tables.join("\n"), socket);
  return users.length === 0 || users.some((user) => user !== 0 && user !== process.getuid?.());
}
