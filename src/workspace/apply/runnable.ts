import { readdir, readFile, readlink, realpath } from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { type Environment, isWithin } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { settingPath } from "../checkout.ts";
import { ifPresent, mapFew } from "../files.ts";
import { fromRaw } from "../names.ts";
import { settingOf } from "../settings.ts";
import type { Contents, FileChange, Version } from "./contents.ts";
import type { Plan } from "./plan.ts";
import type { Here } from "./target.ts";
import { diffTrees } from "./trees.ts";

const anyOf = (names: string[]) => names.map((name) => name.replaceAll(".", "\\.").replaceAll("*", "[^/]*")).join("|");
/** A file or folder of one of these names at any depth. File systems that ignore case would open it all the same. */
const named = (names: string[]) => new RegExp(`(^|/)(${anyOf(names)})(/|$)`, "i");

/** Agents, editors and shells act on these when they start in the folder. */
const SETTINGS = [
  ...[".claude", ".codex", ".cursor", ".gemini", ".windsurf", ".continue", ".roo", ".kiro", ".amazonq", ".opencode"],
  ...[".mcp.json", "opencode.json", "opencode.jsonc", ".aider.conf.yml", ".github/hooks", "purser.toml", ".lfsconfig"],
  ...[".vscode/tasks.json", ".vscode/settings.json", ".vscode/mcp.json", ".zed", ".idea/startup.xml", ".envrc"],
  ...["mise.toml", ".mise.toml", ".exrc", ".nvim.lua", ".dir-locals.el"],
];
const RUN_UNASKED = named(SETTINGS);

/** These run unasked wherever a git hook is installed, since the hook hands over to them. */
const HOOK_CONTENT = named([
  ...[
    ".husky",
    ".githooks",
    ".git-hooks",
    ".pre-commit-config.y*ml",
    "*lefthook*.y*ml",
    "*lefthook*.toml",
    ".lefthook",
  ],
  ...[".lintstagedrc*", "lint-staged.config.*", ".overcommit.yml", ".simple-git-hooks*"],
]);

/** These wait for a command that people type without looking first, or instruct the next agent. */
const RUN_ON_DEMAND = named([
  ...[".vscode", ".idea", ".devcontainer", ".gitmodules", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", ".cargo/config*"],
  ...["Makefile", "GNUmakefile", "justfile", "Taskfile.y*ml", "setup.py", "conftest.py", "build.rs", "gradlew", "mvnw"],
  ...["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules", ".github/copilot-instructions.md"],
]);

/** The settings that name a program, or a file of more settings. */
const COMMAND_KEYS =
  /^(include(if\..+)?\.path|core\.(fsmonitor|pager|editor|sshcommand)|diff\.external|(filter|diff|merge|hook)\..+\.(clean|smudge|process|textconv|command|driver))$/;

interface Triggers {
  /** Absolute paths of files and folders that git or a tool is set up to run. */
  paths: string[];
  hooksInstalled: boolean;
}

/** The path itself, and where it leads if it is a link, even one whose target is still to be written. */
async function withTargets(path: string): Promise<string[]> {
  const [link, real] = await Promise.all([readlink(path).catch(() => ""), realpath(path).catch(() => path)]);
  return [path, real, link ? resolve(dirname(path), link) : path];
}

async function triggersOf(root: string, here: Here | undefined, env: Environment): Promise<Triggers> {
  const candidates = [...SETTINGS, ".claude/settings.json", ".claude/settings.local.json"].map((name) =>
    join(root, name),
  );
  let installed: string[] = [];
  if (here) {
    const { checkout, settings } = here;
    const hooks = settingPath(settingOf(settings, "core.hookspath") || join(checkout.commonDir, "hooks"), root, env);
    installed = ((await ifPresent(readdir(hooks))) ?? []).filter((name) => !name.endsWith(".sample"));
    const words = settings.flatMap(([key, value]) => (COMMAND_KEYS.test(key) ? value.split(/["'\s]+/) : []));
    const programs = words.flatMap((word) => [root, checkout.commonDir].map((from) => settingPath(word, from, env)));
    candidates.push(
      hooks,
      ...installed.map((name) => join(hooks, name)),
      ...programs.filter((path) => !isWithin(path, root)),
    );
  }
  return { paths: (await Promise.all(candidates.map(withTargets))).flat(), hooksInstalled: installed.length > 0 };
}

/** Some files matter only for one part of their content. */
async function changesCommands(path: string, { before, after }: FileChange, contents: Contents): Promise<boolean> {
  const differs = async (part: (text: string) => unknown) => {
    const of = async (version?: Version) => part(version ? await readFile(contents.pathOf(version.hash), "utf8") : "");
    return JSON.stringify(await of(before)) !== JSON.stringify(await of(after));
  };
  if (/(^|\/)\.gitattributes$/i.test(path)) return differs((text) => text.match(/^.*\s(filter|diff|merge)=.*$/gm));
  if (!/(^|\/)(package|composer)\.json$/i.test(path)) return false;
  return differs((text) => JSON.parse(text || "{}").scripts).catch(() => true);
}

/** The files changed on branches that come back without being checked out. They run once the user merges or switches. */
async function changedOnBranches({ target, step }: Plan): Promise<string[]> {
  const { commit, tree } = target.work.origin;
  const tips = step.refs.flatMap(({ ref, after }) =>
    after && ref.startsWith("refs/heads/") && ref !== step.head?.after.branch ? [after] : [],
  );
  const changes = await mapFew(tips, (tip) => diffTrees(target.git, commit ?? tree, tip));
  return changes.flat().map(({ path }) => posix.join(step.path, fromRaw(path)));
}

/** The changed files that the host would run, and those of them that need no further step from the user. */
export async function findRunnable(
  root: string,
  plans: Plan[],
  contents: Contents,
  env: Environment,
): Promise<{ all: string[]; unasked: string[] }> {
  const triggers = await Promise.all(plans.map(({ target }) => triggersOf(target.root, target.here, env)));
  const live = [...new Set(triggers.flatMap(({ paths }) => paths.map((path) => path.toLowerCase())))];
  const isLive = (path: string) =>
    live.some((trigger) => isWithin(trigger, path.toLowerCase()) || isWithin(path.toLowerCase(), trigger));
  const hooksInstalled = triggers.some((found) => found.hooksInstalled);
  const all: string[] = [];
  const unasked: string[] = [];
  for (const { step } of plans) {
    for (const change of step.files) {
      const path = posix.join(step.path, fromRaw(change.path));
      const runsUnasked =
        RUN_UNASKED.test(path) ||
        (hooksInstalled && HOOK_CONTENT.test(path)) ||
        isLive(join(root, path)) ||
        // A link under the name of a settings folder puts any file in the place of a setting.
        (change.after?.kind === "link" && /(^|\/)\.(vscode|github|idea)$/i.test(path)) ||
        // With a HEAD, a folder can pass for a bare repository, and git obeys its settings when it runs there.
        /(^|\/)HEAD$/.test(path);
      if (runsUnasked) unasked.push(printable(path));
      if (
        runsUnasked ||
        HOOK_CONTENT.test(path) ||
        RUN_ON_DEMAND.test(path) ||
        (await changesCommands(path, change, contents))
      ) {
        all.push(printable(path));
      }
    }
  }
  const waiting = (await Promise.all(plans.map(changedOnBranches))).flat();
  const isRunnable = (path: string) => [RUN_UNASKED, HOOK_CONTENT, RUN_ON_DEMAND].some((names) => names.test(path));
  all.push(...waiting.filter((path) => isRunnable(path) || isLive(join(root, path))).map(printable));
  return { all: [...new Set(all)].sort(), unasked: unasked.sort() };
}
