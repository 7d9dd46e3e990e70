import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../platform/failure.ts";
import { tryFileLock } from "../../platform/file-lock.ts";
import type { Paths } from "../../platform/paths.ts";
import { writeTextFile } from "../setup/files.ts";
import { type Installation, installationAt, replaceFolder } from "./installation.ts";

/** What the last update left, to go back to. */
export interface WayBack {
  /** The copy of the version that was replaced. */
  kept: Installation;
  /** Where it was installed. */
  folder: string;
  /** The version that replaced it, and that one's store format. */
  replacedBy: Pick<Installation, "version" | "storeFormat">;
  /** Absent when there was no store. */
  backup: string | undefined;
  time: string;
}

const keptFolder = ({ data }: Paths) => join(data, "update", "previous");
const recordFile = ({ data }: Paths) => join(data, "update", "last.json");

export function readWayBack(paths: Paths): WayBack | undefined {
  if (!existsSync(recordFile(paths))) return undefined;
  return { ...JSON.parse(readFileSync(recordFile(paths), "utf8")), kept: installationAt(keptFolder(paths)) };
}

export function keepWayBack(paths: Paths, record: Pick<WayBack, "folder" | "replacedBy" | "backup">): WayBack {
  forgetWayBack(paths);
  replaceFolder(keptFolder(paths), record.folder);
  const stored = { ...record, time: new Date().toISOString() };
  writeTextFile(recordFile(paths), JSON.stringify(stored, null, 2));
  return { ...stored, kept: installationAt(keptFolder(paths)) };
}

export function forgetWayBack(paths: Paths): void {
  rmSync(recordFile(paths), { force: true });
}

/** Runs `work` while no other update or rollback does. */
export async function alone<T>({ data }: Paths, work: () => Promise<T>): Promise<T> {
  mkdirSync(join(data, "update"), { recursive: true, mode: 0o700 });
  const lock = tryFileLock(join(data, "update", "lock"));
  if (!lock)
    throw new Failure({ code: "update-running", message: "Another update is under way.", fix: "Let it finish." });
  return work().finally(() => lock.close());
}
