import { readFileSync, statfsSync } from "node:fs";
import type { Limits } from "../policy/limits.ts";
import type { Usage } from "./backend.ts";
import { whileThere } from "./processes.ts";

/** Sessions are looked at together, and one reading does for all of them. */
const FRESH_FOR_MS = 100;

/** The kernel's counts for the whole machine. One that it does not keep is NaN. */
export interface Activity {
  /** Processes and threads, since it started. */
  started: number;
  /** Bytes of memory, since it started. */
  allocated: number;
  /** Processes that it has ended for want of memory. */
  killed: number;
  /** Bytes of shared memory now, which a process can map without allocating any. */
  shared: number;
}

let last: { at: number; activity: Activity } | undefined;

export function machineActivity(): Activity {
  if (!last || performance.now() - last.at > FRESH_FOR_MS) {
    const [vmstat = "", stat = ""] = ["vmstat", "stat"].map((name) =>
      whileThere(() => readFileSync(`/proc/${name}`, "utf8")),
    );
    const pageBytes = whileThere(() => statfsSync("/proc").bsize) ?? Number.NaN;
    const activity = {
      started: total(stat, /^processes (\d+)/gm),
      allocated: total(vmstat, /^pgalloc_\w+ (\d+)/gm) * pageBytes,
      killed: total(vmstat, /^oom_kill (\d+)/gm),
      shared: total(vmstat, /^nr_shmem (\d+)/gm) * pageBytes,
    };
    last = { at: performance.now(), activity };
  }
  return last.activity;
}

function total(text: string, counts: RegExp): number {
  const found = [...text.matchAll(counts)];
  return found.length === 0 ? Number.NaN : found.reduce((sum, [, count]) => sum + Number(count), 0);
}

/** Whether a sandbox that used `usage` is still below the limits, even if all that the machine did since was its doing. */
export function mustBeBelow(limits: Limits, usage: Usage, then: Activity, now: Activity): boolean {
  return (
    usage.processes + (now.started - then.started) < (limits.processes ?? Infinity) &&
    usage.memory + (now.allocated - then.allocated) + now.shared < (limits.memory ?? Infinity) &&
    now.killed === then.killed
  );
}
