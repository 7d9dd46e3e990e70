import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type Arguments, readArguments } from "./arguments.ts";
import { resolveFrom } from "./places.ts";
import type { Invocation } from "./shell.ts";

/** What stands in for a default branch that the clone has not recorded. */
const USUAL_DEFAULTS = ["main", "master"];

const GIT_VALUES = "-C -c --git-dir --work-tree --namespace";
const PUSH_VALUES = "-o --push-option --repo --receive-pack --exec";
const CURRENT_BRANCH = /^(HEAD|@|(\$\(|`)git (branch --show-current|(rev-parse|symbolic-ref) .*HEAD)[)`])$/;
const ARMS_AUTO_MERGE = /^merge_request\.(auto_merge|merge_when_pipeline_succeeds)/;

/** What a checkout's git says, or nothing where there is no checkout or no git. */
async function ask(cwd: string, ...args: string[]): Promise<string> {
  const { gitText } = await import("../../git/run.ts");
  return gitText(args, { cwd, env: process.env }).catch(() => "");
}

export async function defaultBranchesOf(cwd: string, remote: string): Promise<string[]> {
  const prefix = `refs/remotes/${remote}/`;
  const recorded = await ask(cwd, "symbolic-ref", "-q", `${prefix}HEAD`);
  if (recorded) return [recorded.slice(prefix.length)];
  return remote === "origin" ? USUAL_DEFAULTS : defaultBranchesOf(cwd, "origin");
}

/** Whether a script pushes to a default branch, allowing for the branches that it changes to on the way. */
export async function pushesToDefault(invocations: Invocation[], home: string): Promise<boolean> {
  const switched = new Map<string, string>();
  for (const { program, args, cwd: from } of invocations) {
    if (/^(gh|glab|tea)$/.test(program) && args[1] === "checkout") switched.set(from, "");
    if (program !== "git") continue;
    const at = args.findIndex(
      (arg, index) => !arg.startsWith("-") && !GIT_VALUES.split(" ").includes(args[index - 1] ?? ""),
    );
    const folders = readArguments(args.slice(0, at), GIT_VALUES).valuesOf("-C");
    const cwd = folders.reduce((base, folder) => resolveFrom(base, home, folder), from);
    const [verb = "", ...rest] = args.slice(at);
    const branch = branchAfter(verb, rest, cwd);
    if (branch !== undefined) switched.set(cwd, branch);
    if (verb === "push" && (await reachesDefault(readArguments(rest, PUSH_VALUES), cwd, switched.get(cwd))))
      return true;
  }
  return false;
}

function branchAfter(verb: string, args: string[], cwd: string): string | undefined {
  const creating = "-b -B -c -C --create --orphan";
  const line = readArguments(args, creating);
  if (verb === "branch") return line.has("-m -M") && line.operands.length === 1 ? line.operands[0] : undefined;
  if (verb !== "checkout" && verb !== "switch") return undefined;
  if (line.has(creating)) return line.valuesOf(creating)[0];
  const [name = "", ...paths] = line.operands;
  const restoresFiles =
    verb === "checkout" && (args.includes("--") || paths.length > 0 || existsSync(resolve(cwd, name)));
  return restoresFiles ? undefined : name;
}

async function reachesDefault(line: Arguments, cwd: string, switchedTo: string | undefined): Promise<boolean> {
  if (line.has("--dry-run -n --help -h")) return false;
  if (line.has("--all --branches --mirror")) return true;
  if (line.valuesOf("-o --push-option").some((option) => ARMS_AUTO_MERGE.test(option))) return true;
  const [named, ...refspecs] = line.operands;
  if (named === "." || (refspecs.length === 0 && line.has("--tags"))) return false;

  const [checkedOut, listed] = await Promise.all([ask(cwd, "branch", "--show-current"), ask(cwd, "config", "--list")]);
  const current = switchedTo ?? checkedOut;
  const settings = listed.split("\n");
  const all = (key: string) =>
    settings.filter((each) => each.startsWith(`${key}=`)).map((each) => each.slice(key.length + 1));
  const setting = (key: string) => all(key).at(-1);
  const remote =
    named ??
    setting(`branch.${current}.pushremote`) ??
    setting("remote.pushdefault") ??
    setting(`branch.${current}.remote`) ??
    "origin";

  const mode = setting("push.default");
  const upstream = mode === "upstream" || mode === "tracking" ? setting(`branch.${current}.merge`) : undefined;
  const implied = mode === "matching" ? ":" : (upstream ?? current);
  const pushed = [refspecs, all(`remote.${remote}.push`)].find((specs) => specs.length > 0) ?? [implied];
  const defaults = await defaultBranchesOf(cwd, remote);
  return pushed.some((refspec) => {
    const target = (refspec.replace(/^\+/, "").split(":").at(-1) ?? "").replace(/^(refs\/)?heads\//, "");
    return target === "*" || refspec === ":" || defaults.includes(CURRENT_BRANCH.test(target) ? current : target);
  });
}
