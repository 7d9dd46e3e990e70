import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../platform/failure.ts";
import type { Paths } from "../../platform/paths.ts";
import { stopDaemon } from "../stop-daemon.ts";
import type { Installation } from "./installation.ts";
import { runPurser } from "./programs.ts";

export const backupFolder = ({ data }: Paths) => join(data, "backups");

export const hasStore = ({ data }: Paths) =>
  Boolean(process.env.PURSER_DATABASE_URL) || existsSync(join(data, "purser.db"));

/** Resolves to whether a daemon was running. It refuses to end a session or a server. */
export async function quietStore(): Promise<boolean> {
  const stopped = await stopDaemon({ makeWay: true }).catch((error: unknown) => {
    if (!(error instanceof Failure && error.problem.code === "already-served")) throw error;
    const fix = "Stop it, run this again, and then start it. Its runs carry on where they were.";
    throw new Failure({ code: "server-running", message: "A server is running from this data folder.", fix });
  });
  return stopped !== undefined;
}

/** By the version that wrote the store, so that nothing has been migrated. Undefined when there is no store. */
export async function backUp(paths: Paths, { folder, version }: Pick<Installation, "folder" | "version">) {
  if (!hasStore(paths)) return undefined;
  mkdirSync(backupFolder(paths), { recursive: true, mode: 0o700 });
  const file = join(backupFolder(paths), `${version}-${new Date().toISOString().replaceAll(":", "-")}.purser-backup`);
  return runPurser(folder, "backup", file, "--json").then(
    () => file,
    (error: Failure) => (error.problem.code === "no-store" ? undefined : Promise.reject(error)),
  );
}
