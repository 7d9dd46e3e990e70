import { writeFileSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { messageOf } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { homeOf } from "../../sandbox/layout.ts";
import type { Mount } from "../../workspace/jail.ts";
import type { Opened } from "../control.ts";
import { AGENTS, DOTFILES, type Kit } from "./catalogue.ts";
import { adapt, type Circumstances, mergeInto, readTable, usableServers } from "./documents.ts";
import { gitAliases } from "./git-aliases.ts";
import { expand, lookAt } from "./host-files.ts";
import { meansOf, type Start } from "./means.ts";
import { type Manifest, type Places, Porter } from "./porter.ts";
import { Report } from "./report.ts";
import { redactLine, redactText, redactTree } from "./secrets.ts";
import { parseTable, spellTable } from "./tree.ts";

export interface Wanted extends Pick<Places, "workspace" | "folders" | "hidden"> {
  opened: Opened;
  command: string[];
  onTerminal: boolean;
  driven: boolean;
  userEnv: Environment;
  /** The variables that the session is given. */
  env: Record<string, string>;
}

/** A person's own set-up, on its way into a session. */
export interface Personal {
  mounts: Mount[];
  env: Record<string, string>;
  /** Writes the settings, which depend on what the sandbox turned out to hold. Returns what to tell the user. */
  finish(start: Pick<Start, "access" | "mountPoints">): string[];
}

const NOTHING: Personal = { mounts: [], env: {}, finish: () => [] };

/** Call it once the connectors have written their files, and while nothing runs in the session. */
export async function bringPersonal(wanted: Wanted): Promise<Personal> {
  const { opened, command, userEnv, env, driven } = wanted;
  const programs = [
    basename(command[0] ?? ""),
    ...opened.lease.connections.flatMap(({ spec }) => spec.definition?.commands ?? []),
  ];
  const agents = AGENTS.filter(({ program }) => programs.includes(program));
  const plain = agents.length === 0 && command.length > 0 && !wanted.onTerminal;
  const dotfiles = plain ? [] : opened.personal.dotfiles;
  const kits = new Set([
    ...(opened.personal.agents ? agents.flatMap((agent) => agent.kits) : []),
    ...dotfiles.flatMap((name) => DOTFILES[name] ?? namedKit(name)),
  ]);
  if (kits.size === 0 && dotfiles.length === 0) return NOTHING;

  const home = homeOf(userEnv);
  const agentFolders = AGENTS.flatMap((agent) => agent.kits).map((kit) => folderOf(kit, home, userEnv));
  const wide = [home, join(home, ".config"), join(home, ".local/share"), ...agentFolders];
  const places: Places = { ...wanted, home, wide: wide.map((path) => lookAt(path)?.real ?? path) };
  const report = new Report(home);
  const porter = new Porter(places, report);
  const forShell = (text: string) => redactText(text, (name) => Object.hasOwn(env, name));
  const brought = [...kits].map((kit) => {
    const folder = folderOf(kit, home, userEnv);
    const each = (globs: string[] = []) => globs.flatMap((glob) => expand(folder, glob));
    for (const path of each(kit.copied))
      porter.copy(join(folder, path), join(kit.folder, path), kit.shell ? forShell : redactText);
    const manifests = each(kit.shown).flatMap((path) => porter.show(join(folder, path), join(kit.folder, path)));
    for (const path of kit.shownElsewhere?.(folder) ?? []) manifests.push(...porter.show(path, relative(home, path)));
    return { kit, manifests };
  });
  if (dotfiles.includes("git")) porter.write(".config/git/config", await gitAliases(userEnv, report));

  return {
    mounts: porter.mounts,
    env: dotfiles.includes("editor") ? editorsIn(userEnv) : {},
    finish(start) {
      const means = meansOf(places, { ...start, env, written: porter.written, userEnv, tools: opened.tools });
      for (const { kit, manifests } of brought) {
        const reference = kit.reference ?? "listed";
        const circumstances = { workspace: places.workspace, reference, means, report, driven };
        placeDocuments(kit, userEnv, places, circumstances);
        for (const manifest of manifests) coverManifest(manifest, circumstances);
      }
      return report.lines();
    },
  };
}

/** For a path such as `~/.tmux.conf`. Nothing is known of it, so it is read as warily as a shell's file. */
function namedKit(name: string): Kit[] {
  return name.startsWith("~/") ? [{ folder: "", copied: [name.slice(2)], shell: true }] : [];
}

/** Where a variable puts the kit's folder, which may be its usual place. */
function namedFolder({ movedBy = [""] }: Kit, env: Environment): string | undefined {
  const [variable, within = ""] = movedBy;
  const named = env[variable];
  return named && isAbsolute(named) ? resolve(named, within) : undefined;
}

function folderOf(kit: Kit, home: string, env: Environment): string {
  return namedFolder(kit, env) ?? join(home, kit.folder);
}

function editorsIn(env: Environment): Record<string, string> {
  const set = ["EDITOR", "VISUAL"].map((name) => [name, env[name] ?? ""] as const);
  return Object.fromEntries(set.filter(([, value]) => value && redactLine(value, true) === value));
}

function placeDocuments(kit: Kit, env: Environment, { home, folders }: Places, circumstances: Circumstances): void {
  const usual = join(home, kit.folder);
  const named = namedFolder(kit, env);
  const folder = named ?? usual;
  for (const document of kit.documents ?? []) {
    const from = document.besideFolder && !named ? home : folder;
    for (const name of expand(from, document.path)) {
      const file = lookAt(join(from, name));
      const given = file?.stat.isFile() ? readTable(file.real, name) : undefined;
      if (file && !given) circumstances.report.skipped(file.path, "it cannot be parsed");
      if (!file || !given) continue;
      try {
        // Settings name their scripts and plugins by whole paths, which must follow a folder that was moved.
        const moved =
          folder === usual ? given : parseTable(name, spellTable(name, given).replaceAll(`${folder}/`, `${usual}/`));
        const settings = adapt(moved ?? given, file.path, document, circumstances);
        const to = document.besideFolder ? name : join(kit.folder, name);
        mergeInto(folders.home, to, settings, document.insist?.(settings));
      } catch (error) {
        circumstances.report.skipped(file.path, `it could not be merged (${messageOf(error)})`);
      }
    }
  }
}

/** A plugin's servers are under `mcpServers`, or are the whole of its `.mcp.json`. */
function coverManifest({ file, cover }: Manifest, circumstances: Circumstances): void {
  const given = readTable(file.real) ?? {};
  const { mcpServers, ...rest } = given;
  const bare = mcpServers === undefined && file.path.endsWith(".mcp.json");
  const listed = typeof mcpServers === "object" && !Array.isArray(mcpServers);
  const shown = bare
    ? usableServers(given, circumstances)
    : {
        ...(redactTree(listed ? rest : given, () => {}) as object),
        ...(listed && { mcpServers: usableServers(mcpServers, circumstances) }),
      };
  writeFileSync(cover, JSON.stringify(shown, null, 2));
}
