import { accessSync, constants, cpSync, existsSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Failure } from "../../platform/failure.ts";

/** A copy of the package on this machine. */
export interface Installation {
  folder: string;
  version: string;
  /** The web address of the repository that released it. The release workflow writes it, so a local build has none. */
  source: string | undefined;
  /** Its newest migration. */
  storeFormat: string;
}

export function installationAt(folder: string): Installation {
  const { version, repository } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const source = /^git\+(https:\/\/.+)\.git$/.exec(repository?.url ?? "")?.[1];
  return { folder, version, source, storeFormat: readFileSync(join(folder, "dist/store-format"), "utf8") };
}

export const thisInstallation = () => installationAt(dirname(import.meta.dirname));

/** The npm prefix that holds it. Refuses a copy that npm did not install globally, or that this user cannot replace. */
export function prefixOf({ folder }: Installation): string {
  const modules = dirname(folder);
  const onWindows = process.platform === "win32";
  const prefix = onWindows ? dirname(modules) : dirname(dirname(modules));
  if (basename(modules) !== "node_modules" || !existsSync(join(prefix, onWindows ? "purser.cmd" : "bin/purser"))) {
    throw new Failure({
      code: "not-global",
      message: `This Purser, in ${folder}, was not installed with npm install --global.`,
      fix: "Update it with whatever installed it.",
    });
  }
  try {
    accessSync(modules, constants.W_OK);
    return prefix;
  } catch {
    throw new Failure({
      code: "not-writable",
      message: `You cannot change ${modules}.`,
      fix: "Run purser backup FILE and purser daemon stop, and then have that folder's owner run purser update --apply.",
    });
  }
}

/** Copies first and then renames, so that `to` is never half of one version. */
export function replaceFolder(to: string, from: string): void {
  const staging = mkdtempSync(join(dirname(to), ".purser-"));
  try {
    cpSync(from, join(staging, "new"), { recursive: true });
    if (existsSync(to)) renameSync(to, join(staging, "old"));
    renameSync(join(staging, "new"), to);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
