import { join } from "node:path";
import manifest from "#package" with { type: "json" };
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";
import { note } from "../output.ts";
import { goBack, needsRestore, takeOver } from "./backward.ts";
import { chooseRelease } from "./choice.ts";
import { type Installation, installationAt, prefixOf } from "./installation.ts";
import { keepWayBack, type WayBack } from "./kept.ts";
import type { Plan } from "./plan.ts";
import { runPurser, withNpm } from "./programs.ts";
import { fetchVerified, latestRelease } from "./release.ts";
import { backUp, backupFolder, hasStore, quietStore } from "./store.ts";

export async function planUpdate(current: Installation, paths: Paths): Promise<Plan> {
  const { source, version: from } = current;
  if (!source) {
    throw new Failure({
      code: "not-a-release",
      message: `This Purser, ${from}, was built from source, so no release is known to follow it.`,
      fix: "Run purser backup FILE, then build and install the newer source as you did this one.",
    });
  }
  const latest = await withNpm(latestRelease);
  const choice = chooseRelease(from, latest);
  if (!choice.take) return { from, why: choice.why };
  const prefix = prefixOf(current);
  const to = latest.version;
  const steps = [
    `download ${to}, and verify its signature and that ${source} built it`,
    "stop the daemon, unless a session is running",
    ...(hasStore(paths) ? [`back up the store into ${backupFolder(paths)}`] : []),
    `keep a copy of ${from}, for purser update --rollback`,
    `install ${to} into ${prefix}`,
    "refresh what purser setup gave your agents, and keep your edits",
  ];
  return { from, to, steps, carryOut: () => update(current, { version: to, source, prefix }, paths) };
}

function update(current: Installation, to: { version: string; source: string; prefix: string }, paths: Paths) {
  const { folder } = current;
  return withNpm(async (npm) => {
    note(`verifying ${to.version}.`);
    const file = await fetchVerified(npm, to.version, to.source);
    const replacedBy = installationAt(join(npm.folder, "node_modules", manifest.name));
    const wasRunning = await quietStore();
    let wayBack: WayBack | undefined;
    let started = false;
    try {
      const backup = await backUp(paths, current);
      wayBack = keepWayBack(paths, { folder, backup, replacedBy });
      note(`installing ${to.version}.`);
      await npm.run("install", "--global", "--prefix", to.prefix, "--no-audit", file);
      const runs = (await runPurser(folder, "--version")).trim();
      if (runs !== to.version) throw new Error(`it says that it is ${runs}.`);
      started = true;
      await takeOver(folder, wasRunning);
      return { backup };
    } catch (error) {
      // A version that never started has migrated nothing.
      const backup = started && wayBack && needsRestore(wayBack) ? wayBack.backup : undefined;
      if (wayBack) await goBack({ ...wayBack, backup }, paths, wasRunning);
      else if (wasRunning) await runPurser(folder, "daemon", "start", "--json");
      const cause = error instanceof Failure ? `${error.problem.message}\n${error.problem.fix}` : messageOf(error);
      throw new Failure({
        code: "update-failed",
        message: `The update to ${to.version} failed: ${cause}`,
        fix: `Purser ${current.version} is still installed.${backup ? " The store was restored, which voids approvals and pauses runs." : ""}`,
      });
    }
  });
}
