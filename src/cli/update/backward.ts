import { existsSync } from "node:fs";
import { Failure } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";
import { complain, note } from "../output.ts";
import { type Installation, replaceFolder } from "./installation.ts";
import { forgetWayBack, readWayBack, type WayBack } from "./kept.ts";
import type { Plan } from "./plan.ts";
import { runPurser } from "./programs.ts";
import { backUp, backupFolder, quietStore } from "./store.ts";

/** An older version cannot open a store that a newer one has migrated. Otherwise the store is left as it is. */
export const needsRestore = ({ kept, replacedBy }: WayBack) => kept.storeFormat !== replacedBy.storeFormat;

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
  if (restores && backup && !existsSync(backup)) {
    throw new Failure({
      code: "no-way-back",
      message: `${kept.version} cannot open the store of ${replacedBy.version}, and its backup, ${backup}, is gone.`,
      fix: "Put that file back. Nothing was changed.",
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
    const backingUp = restores ? backUp(paths, { folder: way.folder, version: replacedBy.version }) : undefined;
    const latest = await backingUp?.catch((error: Failure) => {
      // The kept copy is used when the new one does not start. The restore sets aside the store that it replaces.
      if (current.folder !== kept.folder) throw error;
      note(`${replacedBy.version} could not back up its store, which is only set aside: ${error.message}`);
      return undefined;
    });
    await goBack(way, paths, wasRunning);
    return { backup: latest };
  }
  return { from: replacedBy.version, to: kept.version, steps, carryOut: () => carryOut(wayBack) };
}

export async function goBack(wayBack: WayBack, paths: Paths, startDaemon: boolean): Promise<void> {
  const { folder, kept, backup } = wayBack;
  // The store goes first: if that fails, the version that can open it is still installed, and this can be repeated.
  if (backup && needsRestore(wayBack)) await runPurser(kept.folder, "restore", backup, "--yes", "--json");
  replaceFolder(folder, kept.folder);
  forgetWayBack(paths);
  await takeOver(folder, startDaemon);
}

/** Has the version that is now in `folder` pick up where the other left off. */
export async function takeOver(folder: string, startDaemon: boolean): Promise<void> {
  if (startDaemon) await runPurser(folder, "daemon", "start", "--json");
  // An agent's unreadable settings are no reason to undo an update.
  await runPurser(folder, "setup", "--refresh", "--yes").catch(({ problem }: Failure) => complain(problem));
}
