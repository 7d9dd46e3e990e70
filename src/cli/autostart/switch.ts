import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { errnoOf, Failure, messageOf } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { readTextFile, writeTextFile } from "../setup/files.ts";
import { pinnedFolders } from "../setup/launcher.ts";
import { Unusable } from "../setup/unusable.ts";
import { type Entry, isOurs, type Launch } from "./entry.ts";

/** A file that starts the daemon is no place for these, and a daemon without them would open another store. */
const SECRETS = ["PURSER_MASTER_KEY", "PURSER_DATABASE_URL"];

const ownCommand = () => [process.execPath, join(import.meta.dirname, "../bin/purser.cjs")];

/** `moved` is an entry that starts another copy of Node or Purser, which may be gone. */
export function stateOf({ file, link, text }: Entry): "on" | "off" | "moved" {
  const found = textOf(file);
  if (found === undefined || !isOurs(found) || (link && !existsSync(link))) return "off";
  const expected = text({ words: ownCommand(), variables: {} }).split("\n");
  return expected.every((line) => !line.includes("purser.cjs") || found.includes(line)) ? "on" : "moved";
}

export function switchOn(entry: Entry, env: Environment): void {
  const { file, link } = entry;
  requireOurs(file);
  const text = entry.text(launchFrom(env));
  reaching(file, () => {
    writeTextFile(file, text);
    if (!link) return;
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(file, link);
  });
}

export function switchOff({ file, link }: Entry): void {
  requireOurs(file);
  for (const path of [link, file]) if (path) reaching(path, () => rmSync(path, { force: true }));
}

/** Empty for what Purser cannot have written, such as the link to /dev/null that masks a unit. */
function textOf(file: string): string | undefined {
  try {
    return reaching(file, () => readTextFile(file)?.text);
  } catch (error) {
    if (error instanceof Unusable) return "";
    throw error;
  }
}

function reaching<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!errnoOf(error)) throw error;
    throw new Failure({
      code: "autostart-failed",
      message: `Purser cannot use ${path}: ${messageOf(error)}.`,
      fix: "Check that its folder is yours, can be written to and has room.",
    });
  }
}

function requireOurs(file: string): void {
  const found = textOf(file);
  if (found === undefined || isOurs(found)) return;
  throw new Failure({
    code: "not-pursers-file",
    message: `${file} was not written by purser autostart, so it was left alone.`,
    fix: "Remove or rename it, then run this again.",
  });
}

function launchFrom(env: Environment): Launch {
  const secret = SECRETS.find((name) => env[name]);
  if (secret) {
    throw new Failure({
      code: "autostart-secret",
      message: `The daemon would need ${secret}, which Purser will not write into a file.`,
      fix: "Use SQLite with PURSER_MASTER_KEY_FILE or PURSER_MASTER_KEY_COMMAND. For a server, see docs/teams/deploying.md.",
    });
  }
  const programs = (env.PATH ?? "").split(delimiter).filter((each) => isAbsolute(each) && !/node_modules/.test(each));
  const variables = {
    ...pinnedFolders(env),
    ...(env.PURSER_MASTER_KEY_FILE && { PURSER_MASTER_KEY_FILE: resolve(env.PURSER_MASTER_KEY_FILE) }),
    ...(env.PURSER_MASTER_KEY_COMMAND && { PURSER_MASTER_KEY_COMMAND: env.PURSER_MASTER_KEY_COMMAND }),
    PATH: programs.join(delimiter),
  };
  return { words: ownCommand(), variables };
}
