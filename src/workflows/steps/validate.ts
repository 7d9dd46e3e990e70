import { type GitOptions, runGit, tryGit } from "../../git/run.ts";
import { parseRegistryRule } from "../../policy/registries.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { forkPoint } from "../../review/code.ts";
import { runCommands } from "./command.ts";
import { runGitOptions } from "./repository.ts";
import type { Scene } from "./scene.ts";
import type { RunRepository } from "./sessions.ts";
import {
  planValidation,
  READ_FOR_PLAN,
  type RootFiles,
  type ValidationPlan,
  withScriptsOf,
} from "./validation-plan.ts";
import { checked, type Validation, worstOf } from "./validation-result.ts";

export interface Validating {
  repository: RunRepository;
  /** The commands come from this tip, and never from `commit`. */
  base: { branch: string; tip: string };
  commit: string;
  /** From `commandGrant`. */
  grant: RunSettings;
}

/** Runs the repository's own commands on a commit and, if one fails, where that commit left the base. */
export async function validate(scene: Scene, { repository, base, commit, grant }: Validating): Promise<Validation> {
  const git = runGitOptions(scene);
  const [told, fork] = await Promise.all([rootFilesAt(base.tip, git), forkPoint(base, commit, git)]);
  const plan = planValidation(told);
  if (plan.commands.length === 0) return { commit, outcome: "none", commands: [], notes: [] };

  const runOn = async (id: string) => {
    const manifest = withScriptsOf(told["package.json"], (await rootFilesAt(id, git))["package.json"]);
    const files: Record<string, string> = manifest ? { "package.json": manifest } : {};
    return runCommands(
      scene,
      { repository, commit: id, files, grant: readyFor(plan, grant), minutes: plan.minutes },
      plan.commands,
    );
  };
  const own = await runOn(commit);
  const onBase = own.every(({ exitCode }) => exitCode === 0) ? [] : await runOn(fork);
  const commands = own.map((record, index) => checked(record, onBase[index]));
  const [before, after] = await Promise.all([rootFilesAt(fork, git), rootFilesAt(commit, git)]);
  const outcome = worstOf(commands);
  const lacking = outcome === "could-not-run" || outcome === "fails-on-base" ? whatIsLacking(plan, grant) : [];
  return { commit, outcome, commands, notes: [...notesOn(plan, before, after), ...lacking] };
}

/** The usual reason for a failure that the base has too. */
function whatIsLacking(plan: ValidationPlan, grant: RunSettings): string[] {
  if (!plan.install || grant.carry?.length || readyFor(plan, grant).setup?.length) return [];
  return [`No dependencies were installed: allow = "${plan.install.registry}" in the profile would have them fetched.`];
}

/** `CI` keeps a test runner from watching. A project with no setup of its own gets the usual install, if it is allowed. */
export function readyFor({ install }: ValidationPlan, grant: RunSettings): RunSettings {
  const installs = install && grant.allow?.some((rule) => parseRegistryRule(rule)?.tool === install.registry);
  const setup = installs && !grant.setup?.length ? [install.command] : grant.setup;
  return { ...grant, ...(setup && { setup }), env: ["CI=true", ...(grant.env ?? [])] };
}

function notesOn({ commands, source = "" }: ValidationPlan, before: RootFiles, after: RootFiles): string[] {
  const runsTasks = commands.some((command) => /^(make|just|composer) /.test(command));
  return [
    ...(withScriptsOf(before["package.json"], after["package.json"])
      ? ["The change edits the scripts in package.json. Validation ran those of the base branch."]
      : []),
    ...(runsTasks && before[source] !== after[source] && source !== "purser.toml"
      ? [`The change edits ${source}, which validation runs.`]
      : []),
  ];
}

export async function rootFilesAt(commit: string, git: GitOptions): Promise<RootFiles> {
  const names = (await runGit(["ls-tree", "-z", "--name-only", commit], git)).toString().split("\0").slice(0, -1);
  const textOf = async (name: string) =>
    READ_FOR_PLAN.includes(name)
      ? (await tryGit(["cat-file", "blob", `${commit}:${name}`], git)).stdout.toString()
      : "";
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await textOf(name)])));
}
