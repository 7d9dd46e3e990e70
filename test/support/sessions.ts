import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import type { CommandOptions, Developer } from "./developer.ts";
import { outputOf } from "./processes.ts";

/** Runs a shell script in a new session, started from the developer's `project` unless `cwd` says otherwise. */
export function inSession(user: Developer, script: string, options: CommandOptions & { flags?: string[] } = {}) {
  const { flags = [], ...rest } = options;
  return user.purser(["run", ...flags, "--", "bash", "-c", script], { cwd: "project", ...rest });
}

/** Each session's state, by its name. */
export async function sessionStates(user: Developer): Promise<Record<string, string>> {
  const sessions: { name: string; state: string }[] = JSON.parse(await outputOf(user.purser(["sessions", "--json"])));
  return Object.fromEntries(sessions.map(({ name, state }) => [name, state]));
}

export function sessionFolders(user: Developer): string[] {
  const folder = join(user.purserHome, "sessions");
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** The processes of this test file whose command line, with spaces between its words, is exactly this or matches. */
export function processesRunning(commandLine: string | RegExp): number[] {
  return processesWhere((pid) => {
    const words = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
    return typeof commandLine === "string" ? words === commandLine : commandLine.test(words);
  });
}

/** The daemons that hold this developer's lock file open. */
export function daemonsOf(user: Developer): number[] {
  const lock = join(user.purserHome, "daemon.lock");
  const holders = processesWhere((pid) => readdirSync(`/proc/${pid}/fd`).some((fd) => targetOf(pid, fd) === lock));
  // A child holds it too, between its fork and its exec.
  return processesWhere((pid) => holders.includes(pid) && !holders.includes(parentOf(pid)));
}

const parentOf = (pid: number) => Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);

/** A busy process closes descriptors while they are being listed. */
function targetOf(pid: number, fd: string): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/fd/${fd}`);
  } catch {
    return undefined;
  }
}

function processesWhere(matches: (pid: number) => boolean): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      try {
        return pid > 0 && pid !== process.pid && matches(pid);
      } catch {
        // It has ended, or is another user's.
        return false;
      }
    });
}
