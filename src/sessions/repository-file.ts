import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../platform/failure.ts";
import { LARGEST_SETTINGS, unreadableSettings } from "../platform/toml.ts";
import type { Opening } from "./control.ts";

export async function readRepositoryFile(root: string): Promise<Opening["repositoryFile"]> {
  const path = join(root, "purser.toml");
  const found = await stat(path).catch(() => undefined);
  if (!found) return undefined;
  if (found.isFile() && found.size <= LARGEST_SETTINGS) {
    return {
      path,
      base64: await readFile(path, "base64").catch((error) => Promise.reject(unreadableSettings(path, error))),
    };
  }
  throw new Failure({
    code: "bad-settings",
    message: `${path} is not a file of at most 256 KB.`,
    fix: "Replace or remove it.",
  });
}
