import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../platform/failure.ts";
import { apiIfRunning } from "./client.ts";

/** Longer than the daemon gives itself, so only one that is frozen outlasts it. */
const FORCED_WITHIN_MS = 35_000;

/** Resolves once it has gone, or to undefined if none was running. */
export async function stopDaemon(
  how: { force?: boolean; makeWay?: boolean },
  signal = how.force ? AbortSignal.timeout(FORCED_WITHIN_MS) : undefined,
) {
  try {
    const stopping = await apiIfRunning("post /daemon/stop", how, signal);
    while (stopping && isRunning(stopping.pid)) await pause(10, undefined, { signal });
    return stopping;
  } catch (error) {
    if (!signal?.aborted) throw error;
    throw new Failure({
      code: "daemon-stuck",
      message: "The daemon was told to stop, and has not.",
      fix: "End the process called purser-daemon with kill -KILL. Sessions' work is kept.",
    });
  }
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container, nothing may ever collect a process that has exited.
    return process.platform !== "linux" || !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
