import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Hosts } from "../hosts/hosts.ts";
import { Failure, type Problem } from "../platform/failure.ts";
import type { Environment, Paths } from "../platform/paths.ts";
import type { Gauge, SandboxBackend } from "../sandbox/backend.ts";
import { defaultLimits } from "../sessions/limit-watch.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { removeWorkspace } from "../workspace/create.ts";
import { describeLimits } from "./limit-report.ts";
import type { UserConfigFile } from "./user-config.ts";

export interface Check {
  name: string;
  /** What was found, when it passed. */
  detail?: string;
  problem?: Problem;
  /** For the lines about the user's own agents, where nothing short of a problem is a failure. */
  state?: "off" | "configured" | "seen working" | "advisory";
}

/** Runs in a real terminal in a real sandbox, and prints what a session would find. */
const PROBE = `git --version && test -t 0 && test ! -e "$1" && echo "interfaces:" $(sed -n 's/^ *\\([a-z0-9]*\\):.*/\\1/p' /proc/net/dev)`;

export async function runChecks(
  paths: Paths,
  config: UserConfigFile,
  backend: SandboxBackend,
  env: Environment,
): Promise<Check[]> {
  let limits: Record<string, string> = {};
  const checks: Record<string, () => Promise<string> | string> = {
    daemon: () => `Node ${process.versions.node}, process ${process.pid}, log in ${paths.logFile}`,
    configuration: () => config.read() && config.path,
    async sandbox() {
      const { detail, heldBy } = await probeSandbox(paths, backend, env);
      limits = describeLimits(heldBy, paths.data);
      return detail;
    },
  };
  const results: Check[] = [];
  for (const [name, check] of Object.entries(checks)) {
    try {
      results.push({ name, detail: await check() });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      results.push({ name, problem: error.problem });
    }
  }
  return [...results, ...Object.entries(limits).map(([name, detail]) => ({ name, detail }))];
}

/** Each running session, and the one that ended last. */
export async function protectionChecks(hosts: Hosts, records: SessionRecord[]): Promise<Check[]> {
  const last = records.toSorted((one, other) => (one.endedAt ?? 0) - (other.endedAt ?? 0)).at(-1);
  const shown = records.filter((record) => record.state === "running" || record === last);
  const glances = await hosts.glance(shown, false);
  return glances.map(({ watchdog }, index) => ({ name: `watchdog in ${shown[index]?.name}`, detail: watchdog.detail }));
}

export async function probeSandbox(
  paths: Paths,
  backend: SandboxBackend,
  userEnv: Environment,
): Promise<{ detail: string; heldBy: Gauge["heldBy"] }> {
  const sandbox = await backend.take();
  const root = mkdtempSync(join(paths.data, "doctor-"));
  try {
    const folders = { home: join(root, "home"), tmp: join(root, "tmp"), run: join(root, "run") };
    for (const folder of Object.values(folders)) mkdirSync(folder);
    const process = await sandbox.start({
      ...{ folders, userEnv, extraTools: [], hidden: [paths.data], mounts: [], cwd: "/tmp", env: {} },
      command: ["/bin/sh", "-c", PROBE, "sh", root],
      terminal: { columns: 80, rows: 24 },
      separateErrors: false,
      limits: defaultLimits(),
      beforeStart() {},
    });
    const [output, code] = await Promise.all([text(process.output), process.exited]);
    const [version = "", interfaces = ""] = output.trim().split(/\r?\n/);
    if (code === 0 && /^interfaces:.*\blo\b/.test(interfaces))
      return { detail: `started one, with its own terminal and network, and ${version}`, heldBy: process.gauge.heldBy };
    throw new Failure({
      code: "sandbox-unusable",
      message: `A sandbox started, but its check failed with code ${code}: ${output.trim()}`,
      fix: "Make sure that git, and script from util-linux, are installed for the whole system.",
    });
  } finally {
    sandbox.dispose();
    await removeWorkspace(root);
  }
}
