import { once } from "node:events";
import { totalmem } from "node:os";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { diskSpace } from "../platform/disk.ts";
import type { Problem } from "../platform/failure.ts";
import { printable, spellSize } from "../platform/text.ts";
import type { Limits } from "../policy/limits.ts";
import type { Gauge } from "../sandbox/backend.ts";
import { diskUse } from "../workspace/disk-use.ts";

const LOOK_EVERY_MS = 250;

/** A build backs off or fails when it cannot start a process. What stays at the limit for this long is a runaway. */
const LONGEST_AT_LIMIT_MS = 5000;

/** The count is not taken at one instant, and processes come and go meanwhile. */
const NEAR = 0.9;

export function defaultLimits(): Limits {
  const machine = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return { processes: 4096, memory: Math.floor(machine * 0.75) };
}

export interface Watched {
  limits: Limits;
  gauge: Gauge;
  /** Hold all that the session writes. The disk that is watched is that of the folder above the first. */
  folders: [string, ...string[]];
  exited: Promise<unknown>;
  tell(problem: Problem): void;
  /** Ends the session at once. Its work is kept. */
  stop(): void;
}

/** One look at every session. What it learns of a disk does for all the sessions on it. */
interface Round {
  spaceAt(folder: string): ReturnType<typeof diskSpace>;
}

let coming: Promise<Round> | undefined;

/** One timer serves all sessions, so the process wakes no more often for hundreds than for one. */
function nextRound(): Promise<Round> {
  coming ??= setTimeout(LOOK_EVERY_MS).then(() => {
    coming = undefined;
    const spaces = new Map<string, ReturnType<typeof diskSpace>>();
    return {
      spaceAt(folder) {
        const space = spaces.get(folder) ?? diskSpace(folder);
        spaces.set(folder, space);
        return space;
      },
    };
  });
  return coming;
}

/** Holds a session to the limits that the kernel does not, and explains each that is hit. Resolves once it has ended. */
export async function watchLimits(watched: Watched): Promise<void> {
  const ended = new AbortController();
  void watched.exited.then(() => ended.abort());
  const keepLooking = async (look: (round: Round) => Promise<Problem | undefined>) => {
    for (let round = await nextRound(); !ended.signal.aborted; round = await nextRound()) {
      // A look that fails, as on a machine out of descriptors, must not be the last.
      const fatal = await look(round).catch(() => undefined);
      if (!fatal || ended.signal.aborted) continue;
      watched.tell(fatal);
      watched.stop();
      ended.abort();
    }
  };
  const tellKernelHits = kernelHits(watched);
  void keepLooking(processLook(watched, tellKernelHits, ended.signal));
  void keepLooking(diskLook(watched, ended.signal));
  await once(ended.signal, "abort");
  tellKernelHits();
}

const raise = (flag: string) => `Raise it with --max-${flag}, which purser resume also takes.`;

const tooManyProcesses = (limit: number | undefined, outcome: string): Problem => ({
  code: "process-limit",
  message: `The session reached its limit of ${limit} processes and threads, ${outcome}.`,
  fix: raise("processes"),
});

const outOfMemory = (limit: number | undefined, outcome: string): Problem => ({
  code: "memory-limit",
  message: `The session passed its limit of ${spellSize(limit ?? 0)} of memory, so ${outcome}.`,
  fix: raise("memory"),
});

function kernelHits({ gauge, limits, tell }: Watched): () => void {
  let told = { processes: 0, memory: 0 };
  return () => {
    const hits = gauge.hits();
    if (hits.processes > 0 && told.processes === 0) tell(tooManyProcesses(limits.processes, "and was refused more"));
    if (hits.memory > told.memory) tell(outOfMemory(limits.memory, "the kernel ended one of its processes"));
    told = hits;
  };
}

function processLook({ gauge, limits, tell }: Watched, tellKernelHits: () => void, signal: AbortSignal) {
  const { processes = Infinity, memory = Infinity } = limits;
  const untroubled = { processes: processes * NEAR, memory };
  let nearSince: number | undefined;
  let told = gauge.heldBy.processes === "cgroup";
  return async (): Promise<Problem | undefined> => {
    if (gauge.staysBelow(untroubled)) return undefined;
    tellKernelHits();
    const usage = await gauge.read(memory);
    if (signal.aborted) return undefined;
    const reached = usage.processes >= processes;
    if (usage.processes < untroubled.processes) nearSince = undefined;
    else if (reached) nearSince ??= performance.now();
    const stuck = nearSince !== undefined && performance.now() - nearSince > LONGEST_AT_LIMIT_MS;
    if (stuck || (reached && gauge.heldBy.processes === "watching"))
      return tooManyProcesses(processes, "so it was stopped");
    if (reached && !told) tell(tooManyProcesses(processes, "and is refused more"));
    told ||= reached;

    if (usage.memory <= memory || !usage.largest) return undefined;
    // Where the memory is in files or spread thinly, ending one process would free nothing to speak of.
    if (usage.largest.memory < usage.memory / 50) return outOfMemory(memory, "it was stopped");
    tell(outOfMemory(memory, `its largest process, ${printable(usage.largest.name)}, was ended`));
    gauge.kill(usage.largest.number);
    return undefined;
  };
}

/** Counting files is slow, so it is done only once the disk has lost enough space for a limit to have been passed. */
function diskLook({ folders, limits: { disk = Infinity } }: Watched, signal: AbortSignal) {
  const since = Date.now();
  let freeBefore: number | undefined;
  let lostSinceCount = 0;
  let written: number | undefined;
  const sharedFolder = dirname(folders[0]);
  const space = async (spaceAt: Round["spaceAt"]) => {
    const { free, reserve } = await spaceAt(sharedFolder);
    lostSinceCount += Math.max(0, (freeBefore ?? free) - free);
    freeBefore = free;
    return { free, reserve };
  };
  space(diskSpace).catch(() => {});

  return async ({ spaceAt }: Round): Promise<Problem | undefined> => {
    const { free, reserve } = await space(spaceAt);
    // A disk that is nearly full is blamed only on a session that has taken more than is left.
    const allowed = Math.min(disk, free < reserve ? Math.max(free, reserve / 16) : Infinity);
    if ((written ?? 0) + lostSinceCount <= allowed) return undefined;
    lostSinceCount = 0;
    written = await diskUse(folders, { since, signal });
    if (written <= allowed) return undefined;
    return written > disk
      ? {
          code: "disk-limit",
          message: `The session wrote more than its limit of ${spellSize(disk)}, so it was stopped.`,
          fix: raise("disk"),
        }
      : {
          code: "disk-full",
          message: `The session wrote ${spellSize(written)} and left ${spellSize(free)} free, so it was stopped.`,
          fix: "Make room, for example with purser prune --caches, and then purser resume it.",
        };
  };
}
