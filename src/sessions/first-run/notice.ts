import { lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { counted, listed } from "../../platform/text.ts";
import { LARGEST_SETTINGS } from "../../platform/toml.ts";
import { PACKAGE_TOOLS, type PackageTool, registryUrl, writeRegistryRule } from "../../policy/registries.ts";
import { listSource } from "../../workspace/list-source.ts";
import type { Source } from "../../workspace/source.ts";
import { matchIgnored } from "../dependencies/carry-plan.ts";
import { type FoundRegistry, findRegistries, TOOLS } from "../dependencies/registries.ts";
import type { Offered } from "./memory.ts";

/** One flag of an offer, with all that the user should know before they agree to it. */
export interface Item {
  key: keyof Offered;
  value: string;
  why: string[];
}

export interface Noticed {
  items: Item[];
  /** What was seen but is not offered. */
  hints: string[];
}

const MOST_SETTINGS_FILES = 50;
const MOST_NAMED_REGISTRIES = 10;

/** What the project's package tools would need. It reads the repository's files, and runs nothing from it. */
export async function noticeDependencies(source: Source, env: Environment): Promise<Noticed> {
  const [files, ignored] = await Promise.all([listSource(source, "copied", env), listSource(source, "ignored", env)]);
  const noticed = await Promise.all(PACKAGE_TOOLS.map((tool) => noticeTool(tool, source.root, env, files, ignored)));
  const secrets = ignored.includes(".env")
    ? [".env stays outside, since it may hold secrets. --carry .env copies it in."]
    : [];
  return {
    items: noticed.flatMap(({ items }) => items),
    hints: [...noticed.flatMap(({ hints }) => hints), ...secrets],
  };
}

async function noticeTool(tool: PackageTool, root: string, env: Environment, files: string[], ignored: string[]) {
  const { marks, installsTo } = TOOLS[tool];
  const noticed: Noticed = { items: [], hints: [] };
  const marked = files.filter((path) => marks.test(basename(path)));
  const folders = installsTo ? matchIgnored(installsTo, ignored) : [];
  // Many things are called target, but only one is called node_modules.
  if (installsTo && folders.length > 0 && (marked.length > 0 || tool === "npm")) {
    const why = [`${counted(folders.length, "ignored folder")}, copy-on-write: yours are never changed`];
    noticed.items.push({ key: "carry", value: installsTo, why });
  }
  if (marked.length === 0) return noticed;

  try {
    const own = await findRegistries([tool], env, root);
    const allowed: Item[] = [{ key: "allow", value: tool, why: [`for ${listed(marked, 2)}`, ...own.map(describe)] }];
    const named = [...namedByProject(tool, root, files)].filter(([url]) => !own.some((each) => each.url === url));
    for (const [url, path] of named.slice(0, MOST_NAMED_REGISTRIES)) {
      const value = writeRegistryRule({ tool, url });
      const found = await findRegistries([value], env, root);
      allowed.push({ key: "allow", value, why: [`named by the repository's ${path}`, ...found.map(describe)] });
    }
    noticed.items.unshift(...allowed);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    noticed.hints.push(`${marked[0]}: ${error.problem.message}`);
  }
  return noticed;
}

function describe({ tool, url, secret }: FoundRegistry): string {
  if (!url.startsWith("https:")) return `reach ${url}`;
  return `read ${url}${secret ? ` with the token in your ${tool} settings, sealed` : ""}`;
}

/** The file that names each registry, by its address. */
function namedByProject(tool: PackageTool, root: string, files: string[]): Map<string, string> {
  const { projectSettings } = TOOLS[tool];
  const paths = files.filter((path) => projectSettings?.path.test(path)).slice(0, MOST_SETTINGS_FILES);
  return new Map(
    paths.flatMap((path) =>
      (projectSettings?.addresses(smallFile(join(root, path))) ?? []).flatMap((address) => {
        const url = registryUrl(address);
        return url ? [[url, path] as const] : [];
      }),
    ),
  );
}

/** Empty for a link, which could lead to any file of the user's. */
function smallFile(path: string): string {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return found?.isFile() && found.size <= LARGEST_SETTINGS ? readFileSync(path, "utf8") : "";
}

/** The submodules' addresses as the repository writes them, which may be relative to its own. */
export async function submoduleUrls(root: string, env: Environment): Promise<string[]> {
  const input = smallFile(join(root, ".gitmodules"));
  if (input === "") return [];
  const args = ["config", "-z", "--no-includes", "--file", "-", "--get-regexp", "^submodule\\..*\\.url$"];
  const { stdout } = await tryGit(args, { cwd: "/", env: { PATH: env.PATH }, input });
  return stdout
    .toString()
    .split("\0")
    .flatMap((entry) => entry.split("\n").slice(1, 2));
}
