import { gitText } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import type { Environment } from "../platform/paths.ts";
import { printable } from "../platform/text.ts";
import { findBase } from "./diff-base.ts";
import { workingDiff } from "./diff-local.ts";

/** What the work in a checkout is to be reviewed against. Throws if there is no work. */
export async function baseOfWork(
  cwd: string,
  env: Environment,
  named?: string,
): Promise<{ branch: string; tip: string }> {
  const { git, name, commit, head } = await findBase(cwd, env, named);
  const [tip, uncommitted] = await Promise.all([
    gitText(["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`], git),
    commit === head && workingDiff(commit, git),
  ]);
  if (uncommitted && uncommitted.diff.files.length === 0) {
    throw new Failure({
      code: "nothing-to-review",
      message: `Nothing has changed since ${printable(name)}.`,
      fix: "Name a change, as in purser review 42, or another base with --base REV.",
    });
  }
  return { branch: name, tip };
}
