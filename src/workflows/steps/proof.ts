import { rm } from "node:fs/promises";
import { join } from "node:path";
import { excerptOf } from "../../agents/tools/log-excerpt.ts";
import { type GitOptions, gitText, runGit, tryGit } from "../../git/run.ts";
import { listed } from "../../platform/text.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { outcomeOfRun } from "../../review/decide.ts";
import { type CommandRecord, runCommand } from "./command.ts";
import { snapshotOf } from "./commits.ts";
import { contains, filesChanged } from "./history.ts";
import { runGitOptions } from "./repository.ts";
import { runFolders, type Scene } from "./scene.ts";
import type { RunRepository } from "./sessions.ts";

const ROOM_FOR_OUTPUT = 4000;

export interface NewTest {
  command: string;
  /** The files that hold it. All else that changed is the fix. */
  files: string[];
  /** For files that hold both: a commit that has the test alone. */
  withoutFix?: string;
}

export interface Proving {
  repository: RunRepository;
  /** The commit that has the fault. */
  start: string;
  head: string;
  test: NewTest;
  /** From `commandGrant`. */
  grant: RunSettings;
}

export interface Proof {
  /** Without the fix and then with it, as far as it got. */
  runs: CommandRecord[];
  /** Why it proves nothing, in words for the agent. */
  objection?: string;
}

/** Sees a test fail on the old code and pass on the new. Purser makes the commit without the fix, so the test is the same in both. */
export async function proveFix(scene: Scene, { repository, start, head, test, grant }: Proving): Promise<Proof> {
  const git = runGitOptions(scene);
  const flaw = await flawIn(test, start, head, git);
  if (flaw) return { runs: [], objection: flaw };
  const unfixed = await withTestAlone(scene, start, test.withoutFix ?? head, test.files);
  if ((await filesChanged(unfixed, head, git)).length === 0)
    return { runs: [], objection: "The test's files are all that changed, so there is no fix to take away." };

  const runOn = (commit: string) => runCommand(scene, { repository, commit, grant, command: test.command });
  const before = await runOn(unfixed);
  if (outcomeOfRun(before) !== "fails")
    return { runs: [before], objection: complaint("does not fail without the fix", before) };
  const after = await runOn(head);
  const objection = after.exitCode === 0 ? undefined : complaint("does not pass with the fix", after);
  return { runs: [before, after], objection };
}

function complaint(fault: string, { exitCode, output }: CommandRecord): string {
  const ended = exitCode === null ? "it did not run to its end" : `it exited with ${exitCode}`;
  return joined([`The test ${fault}: ${ended}.`, fencing()("Its output", excerptOf(output, ROOM_FOR_OUTPUT))]);
}

async function flawIn({ files, withoutFix }: NewTest, start: string, head: string, git: GitOptions) {
  const changed = await filesChanged(start, head, git);
  const untouched = files.filter((path) => !changed.includes(path));
  if (untouched.length > 0) return `The test must be new, and the branch does not change ${listed(untouched)}.`;
  if (!withoutFix) return undefined;
  if (!(await contains(head, withoutFix, git))) return `${withoutFix} is not a commit on the branch.`;
  for (const path of files) {
    const [original, tested, final] = await Promise.all([start, withoutFix, head].map((id) => linesAt(id, path, git)));
    if (tested?.difference(original ?? tested).isSubsetOf(final ?? tested)) continue;
    return `${withoutFix} adds lines to ${listed([path])} that the head lacks, so it holds another test.`;
  }
  return undefined;
}

async function linesAt(commit: string, path: string, git: GitOptions): Promise<Set<string>> {
  return new Set((await tryGit(["cat-file", "blob", `${commit}:${path}`], git)).stdout.toString().split("\n"));
}

/** A commit on `start` that has these files as `source` has them. */
async function withTestAlone(scene: Scene, start: string, source: string, files: string[]): Promise<string> {
  const index = join(runFolders(scene).root, `index-${crypto.randomUUID()}`);
  const plain = runGitOptions(scene);
  const git = { ...plain, env: { ...plain.env, GIT_INDEX_FILE: index, GIT_LITERAL_PATHSPECS: "1" } };
  try {
    const removals = files.map((path) => `0 ${"0".repeat(start.length)}\t${path}\0`).join("");
    const entries = await runGit(["ls-tree", "-r", "-z", source, "--", ...files], git);
    await runGit(["read-tree", start], git);
    await runGit(["update-index", "-z", "--index-info"], { ...git, input: removals + entries.toString() });
    return await snapshotOf(start, await gitText(["write-tree"], git), plain);
  } finally {
    await rm(index, { force: true });
  }
}
