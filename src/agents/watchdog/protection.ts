import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../platform/durable.ts";
import type { SessionFolders } from "../../sessions/folders.ts";

/** What the watchdog has had to go on in a session. It is kept in the session's folder, out of the session's reach. */
export interface Watched {
  /** It has read a model call at the proxy, of each kind. */
  streamed: boolean;
  whole: boolean;
  driven: boolean;
  barred: string[];
}

export interface Protection {
  /** What the watchdog was in a position to do. Empty when it gave no protection. */
  active: ("warn" | "cut" | "nudge" | "stop")[];
  detail: string;
}

const fileIn = (folder: string) => join(folder, "watchdog.json");

const writtenAt = (file: string) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** A resumed session keeps its barred models, but what was seen before its last launch no longer protects it. */
export function readWatched({ root, launched }: SessionFolders): Watched {
  const nothing = { streamed: false, whole: false, driven: false, barred: [] };
  const at = writtenAt(fileIn(root));
  const watched: Watched = at ? JSON.parse(readFileSync(fileIn(root), "utf8")) : nothing;
  return at < writtenAt(launched) ? { ...nothing, barred: watched.barred } : watched;
}

export function writeWatched({ root: folder }: SessionFolders, watched: Watched): void {
  replaceFile(fileIn(folder), JSON.stringify(watched));
}

/** Goes by what was seen, and never by what was configured. `tunnelled` are the hosts whose traffic is not read. */
export function protectionOf({ streamed, whole, driven }: Watched, tunnelled: string[]): Protection {
  const active: Protection["active"] = [];
  if (streamed || whole || driven) active.push("warn");
  if (streamed) active.push("cut");
  if (driven) active.push("nudge", "stop");
  const seen =
    streamed || whole
      ? `model calls were read at the proxy${whole ? ", and those that were not streamed could not be cut" : ""}`
      : `no model call was seen${driven ? ", so only the agent's own events were read" : ""}`;
  const unread = tunnelled.length > 0 ? `; what goes to ${tunnelled.join(", ")} is only tunnelled, and not read` : "";
  return { active, detail: `${active.join(", ") || "none"} (${seen}${unread})` };
}
