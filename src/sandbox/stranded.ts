import { readdirSync, readFileSync } from "node:fs";
import { whileThere } from "./processes.ts";
import { CONFINEMENT } from "./system-mounts.ts";

const about = (pid: string, file: string) => readFileSync(`/proc/${pid}/${file}`, "utf8");

/**
 * bubblewrap starts a sandbox's first process, and a moment later tells it to go on. If the daemon dies in between, so does
 * bubblewrap, and that process waits for ever. Such a one has run nothing, and is known by having lost its bubblewrap.
 */
export function endStrandedSandboxes(): void {
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    whileThere(() => {
      if (about(pid, "comm") !== "bwrap\n" || !about(pid, "cmdline").includes(CONFINEMENT.join("\0"))) return;
      const status = about(pid, "status");
      const parent = /^PPid:\s*(\d+)/m.exec(status)?.[1] ?? "";
      if (/^NSpid:.*\d\s+1$/m.test(status) && about(parent, "comm") !== "bwrap\n") process.kill(Number(pid), "SIGKILL");
    });
  }
}
