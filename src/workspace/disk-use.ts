import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/**
 * The space taken under one or more folders, or with `since`, by what was written there after that time. A file is counted once
 * however many names it has, and not at all if it also has one elsewhere, as the history that a checkout lends does.
 * `find` follows no link.
 */
export async function diskUse(
  folders: string | string[],
  options: { since?: number; signal?: AbortSignal } = {},
): Promise<number> {
  const { since, signal } = options;
  const newer = since === undefined ? [] : ["-newerct", `@${since / 1000}`];
  const find = spawn("find", [...[folders].flat(), "-xdev", ...newer, "-printf", "%b %n %i %y\\n"], {
    stdio: ["ignore", "pipe", "ignore"],
    signal,
  });
  const namesSeen = new Map<string, number>();
  let blocks = 0;
  createInterface(find.stdout).on("line", (line) => {
    const [size, links, inode = "", type] = line.split(" ");
    const seen = type === "d" ? Number(links) : (namesSeen.get(inode) ?? 0) + 1;
    if (seen === Number(links)) blocks += Number(size);
    else namesSeen.set(inode, seen);
  });
  await once(find, "close");
  return blocks * 512;
}
