import { statfsSync } from "node:fs";
import { diskReserve } from "../platform/disk.ts";
import { spellSize } from "../platform/text.ts";
import type { Gauge } from "../sandbox/backend.ts";
import { defaultLimits } from "../sessions/limit-watch.ts";

const HOW = {
  cgroup: "held by the kernel, in a systemd scope",
  ulimit: "held by the kernel, as a ulimit",
  watching: "held by watching, so a burst can pass it briefly",
};

/** What doctor says of each default limit, given how a real sandbox's were held. */
export function describeLimits(heldBy: Gauge["heldBy"], dataFolder: string): Record<string, string> {
  const { processes, memory = 0 } = defaultLimits();
  const { blocks, bsize } = statfsSync(dataFolder);
  return {
    "process limit": `${processes}, ${HOW[heldBy.processes]}`,
    "memory limit": `${spellSize(memory)}, ${HOW[heldBy.memory]}`,
    "disk limit": `all but the last ${spellSize(diskReserve(blocks * bsize))}, ${HOW.watching}`,
  };
}
