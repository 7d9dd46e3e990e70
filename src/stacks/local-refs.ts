import { shortId } from "../git/object-id.ts";
import { type GitOptions, runGit, tryGit } from "../git/run.ts";
import { shellQuote } from "../platform/text.ts";
import { beyond, type Clone, commitAt, linesOf } from "./clone.ts";

const BACKUPS = "refs/purser/backup";

const backupsOf = (number: number, git: GitOptions) =>
  linesOf(["for-each-ref", "--format=%(objectname)", `${BACKUPS}/${number}/`], git);

/** Keeps a head that is about to be replaced, and returns the ref that does. */
export async function backUp({ git }: Clone, number: number, head: string): Promise<string> {
  const ref = `${BACKUPS}/${number}/${shortId(head)}`;
  await runGit(["update-ref", ref, head], git);
  return ref;
}

/** Where this clone has seen a layer's branch on the forge: its backups, and its remote-tracking branches' logs. */
export async function formerTips({ git }: Clone, number: number, branch: string, remotes: string[]): Promise<string[]> {
  const backups = await backupsOf(number, git);
  const logged = remotes.map(async (remote) => {
    const ref = `refs/remotes/${remote}/${branch}`;
    const entries = (await tryGit(["rev-list", "--walk-reflogs", "--max-count=100", ref, "--"], git)).stdout;
    const ids = entries.toString().split("\n").filter(Boolean);
    // A clone logs nothing, so the first tip shows only as what the oldest entry replaced.
    return [...ids, await commitAt(ids.length > 0 ? `${ref}@{${ids.length}}` : ref, git)];
  });
  return [...new Set([...backups, ...(await Promise.all(logged)).flat()])].flatMap((id) => id ?? []);
}

export interface LocalBranch {
  state: "moved" | "checked-out" | "has-own-commits";
  /** What brings it up to date, where that is left to the user. */
  command?: string;
}

export interface Pushed {
  number: number;
  branch: string;
  remote: string;
  to: string;
}

/** Brings the clone's refs in line with a push. A branch that is checked out, or has commits of its own, stays. */
export async function followPush(
  clone: Clone,
  { number, branch, remote, to }: Pushed,
): Promise<LocalBranch | undefined> {
  const { git } = clone;
  await runGit(["update-ref", "-m", "purser stack restack", `refs/remotes/${remote}/${branch}`, to], git);
  const local = await commitAt(`refs/heads/${branch}`, git);
  if (!local || local === to) return undefined;

  const backups = await backupsOf(number, git);
  const own = await linesOf(["rev-list", "--topo-order", "--stdin"], {
    ...git,
    input: beyond([local], [to, ...backups]),
  });
  const [name, tracking] = [shellQuote(branch), shellQuote(`${remote}/${branch}`)];
  const oldest = own.at(-1);
  if (oldest) return { state: "has-own-commits", command: `git rebase --onto ${tracking} ${shortId(oldest)}~ ${name}` };
  // git refuses to move a branch that any worktree has checked out or is rebasing.
  if ((await tryGit(["branch", "--force", "--", branch, to], git)).ok) return { state: "moved" };
  return { state: "checked-out", command: `git reset --keep ${tracking}` };
}
