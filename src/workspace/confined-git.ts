import { spawn } from "node:child_process";
import type { GitOptions } from "../git/run.ts";
import type { Jail } from "./jail.ts";

/** Of each git process. A few bytes of a pack can ask for any amount. */
const MEMORY_KB = 4 * 1024 ** 2;

/** Each thread has a cache of its own, so their number must not follow the machine's. */
const bounded = ([git = "", ...args]: string[]) => [
  ...["/bin/sh", "-c", `ulimit -c 0; ulimit -d ${MEMORY_KB} 2>/dev/null; exec "$@"`, "sh"],
  ...[git, "-c", "pack.threads=4", ...args],
];

/** For objects that somebody else made. Git sees the system's programs and `folders`, and has no network. */
export function inJail(git: GitOptions, jail: Jail, folders: string[]): GitOptions {
  const mounts = folders.map((folder) => ({ source: folder, target: folder, writable: true }));
  return {
    ...git,
    launch(command, { cwd, env }) {
      const given = Object.entries(env).filter(([name, value]) => name !== "PATH" && value !== undefined);
      return jail({ command: bounded(command), cwd, mounts, env: Object.fromEntries(given) as Record<string, string> });
    },
  };
}

/** For a bare repository of Purser's own on a server, which may have no means to make a sandbox. */
export function withBoundedMemory(git: GitOptions): GitOptions {
  return {
    ...git,
    launch(command, place) {
      const [shell = "", ...args] = bounded(command);
      return spawn(shell, args, place);
    },
  };
}
