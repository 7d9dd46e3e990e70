import { readdirSync, readFileSync, statfsSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { release } from "node:os";
import { setImmediate } from "node:timers/promises";
import type { Limits } from "../policy/limits.ts";
import type { Gauge, Usage } from "./backend.ts";
import { type Activity, machineActivity, mustBeBelow } from "./machine-activity.ts";
import { signalEach, whileThere } from "./processes.ts";
import type { Scope } from "./scope.ts";

/** Reading /proc blocks, so the proxy gets a turn after this many processes. */
const READ_AT_ONCE = 64;

/** When the whole machine runs short, the kernel ends a session's processes before the user's own. */
const FIRST_TO_GO = "500";

/** Since Linux 5.14 a user's limit on processes counts those of one user namespace. It has never bound root. */
export function ulimitHolds(): boolean {
  const [major = 0, minor = 0] = release().split(".").map(Number);
  return process.getuid?.() !== 0 && (major > 5 || (major === 5 && minor >= 14));
}

/** Sets what limits the kernel will hold on bubblewrap's process, before that starts anything. */
export function imposeLimits(pid: number | undefined, scope: Scope | undefined, limits: Limits): Gauge["heldBy"] {
  whileThere(() => writeFileSync(`/proc/${pid}/oom_score_adj`, FIRST_TO_GO));
  const inScope = scope?.limit(limits);
  return {
    processes: inScope?.processes ? "cgroup" : ulimitHolds() ? "ulimit" : "watching",
    memory: inScope?.memory ? "cgroup" : "watching",
  };
}

const field = (text: string, name: string) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0);

/** `init` is the sandbox's first process, through which its own /proc is read. */
export function gaugeOf(
  init: number,
  scope: Scope | undefined,
  heldBy: Gauge["heldBy"],
  running: () => boolean,
): Gauge {
  const root = `/proc/${init}/root`;

  async function read(memoryLimit: number): Promise<Usage> {
    const numbers = (running() && whileThere(() => readdirSync(`${root}/proc`))) || [];
    const processes = [];
    for (const number of numbers.map(Number).filter(Boolean)) {
      const status = whileThere(() => readFileSync(`${root}/proc/${number}/status`, "utf8")) ?? "";
      processes.push({
        number,
        name: /^Name:\s*(.*)/.exec(status)?.[1] ?? "",
        threads: field(status, "Threads"),
        own: (field(status, "RssAnon") + field(status, "VmSwap")) * 1024,
        shared: field(status, "RssShmem") * 1024,
      });
      if (processes.length % READ_AT_ONCE === 0) await setImmediate();
    }

    // What is written under /dev, as to /dev/shm, is memory that no process shows unless it maps it.
    const devices = whileThere(() => statfsSync(`${root}/dev`));
    const inFiles = devices && running() ? (devices.blocks - devices.bfree) * devices.bsize : 0;
    const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
    const memoryOf = (all: { own: number; shared: number }[]) =>
      sum(all.map(({ own }) => own)) + Math.max(inFiles, sum(all.map(({ shared }) => shared)));
    // Those figures count a page once for each process that shares it. The exact ones are slow to make.
    if (memoryOf(processes) > memoryLimit) {
      for (const each of processes) {
        const exact = await readFile(`${root}/proc/${each.number}/smaps_rollup`, "utf8").catch(() => "");
        if (!exact.includes("Pss_Anon")) continue;
        each.own = (field(exact, "Pss_Anon") + field(exact, "SwapPss")) * 1024;
        each.shared = field(exact, "Pss_Shmem") * 1024;
      }
    }
    const [largest] = processes
      .map(({ number, name, own, shared }) => ({ number, name, memory: own + shared }))
      .sort((a, b) => b.memory - a.memory);
    return { processes: sum(processes.map(({ threads }) => threads)), memory: memoryOf(processes), largest };
  }

  let last: { usage: Usage; activity: Activity } | undefined;
  return {
    heldBy,
    async read(memoryLimit) {
      last = undefined;
      const activity = machineActivity();
      const usage = await read(memoryLimit);
      // A sandbox always has a process, so finding none means that /proc could not be read.
      if (usage.processes > 0) last = { usage, activity };
      return usage;
    },
    staysBelow: (limits) => last !== undefined && mustBeBelow(limits, last.usage, last.activity, machineActivity()),
    hits: () => scope?.hits() ?? { processes: 0, memory: 0 },
    kill: (number) => void (running() && signalEach(init, "SIGKILL", (inside) => inside === number)),
  };
}
