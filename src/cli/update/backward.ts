import { Failure } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";
import { complain } from "../output.ts";
import { type Installation, replaceFolder } from "./installation.ts";
import { forgetWayBack, readWayBack, type WayBack } from "./kept.ts";
import type { Plan } from "./plan.ts";
import { runPurser } from "./programs.ts";
import { backUp, backupFolder, quietStore } from "./store.ts";

/** An older version cannot open a store that a newer one has migrated. Otherwise the store is left as it is. */
const needsRestore = ({ kept, replacedBy }: WayBack) => kept.storeFormat !== replacedBy.storeFormat;

export function planRollback(current: Installation, paths: Paths): Plan {
  const wayBack = readWayBack(paths);
  // The kept copy can do this itself, for when the new one cannot even start.
  const applies =
    wayBack &&
    (current.folder === wayBack.kept.folder ||
      (current.folder === wayBack.folder && current.version === wayBack.replacedBy.version));
  if (!applies) {
    throw new Failure({
      code: "no-way-back",
      message: "This Purser was not installed by purser update, so there is nothing to go back to.",
      fix: "Install the version that you want with npm.",
    });
  }
  const { kept, replacedBy, backup, time } = wayBack;
  const restores = needsRestore(wayBack);
  if (restores && !backup) {
    throw new Failure({
      code: "no-way-back",
      message: `${replacedBy.version} has a kind of store that ${kept.version} cannot open, and there was none to back up.`,
      fix: `Install ${kept.version} with npm, and give it another PURSER_HOME.`,
    });
  }
  const steps = [
    "stop the daemon, unless a session is running",
    ...(restores ? [`back up the store as it is now into ${backupFolder(paths)}`] : []),
    `put ${kept.version} back into ${wayBack.folder}`,
    restores
      ? `return the store to how it was at ${time}, since ${kept.version} cannot open it. That voids approvals and pauses runs`
      : "leave the store as it is",
    "refresh what purser setup gave your agents, and keep your edits",
  ];
  async function carryOut(way: WayBack) {
    const wasRunning = await quietStore();
    const latest = restores ? await backUp(paths, { folder: way.folder, version: replacedBy.version }) : undefined;
    await goBack(way, paths, wasRunning);
    return { backup: latest };
  }
  return { from: replacedBy.version, to: kept.version, steps, carryOut: () => carryOut(wayBack) };
}

export async function goBack(wayBack: WayBack, paths: Paths, startDaemon: boolean): Promise<void> {
  const { folder, kept, backup } = wayBack;
  replaceFolder(folder, kept.folder);
  if (backup && needsRestore(wayBack)) await runPurser(folder, "restore", backup, "--yes", "--json");
  forgetWayBack(paths);
  await takeOver(folder, startDaemon);
}

/** Has the version that is now in `folder` pick up where the other left off. */
export async function takeOver(folder: string, startDaemon: boolean): Promise<void> {
  if (startDaemon) await runPurser(folder, "daemon", "start", "--json");
  // An agent's unreadable settings are no reason to undo an update.
  await runPurser(folder, "setup", "--refresh", "--yes").catch(({ problem }: Failure) => complain(problem));
}
