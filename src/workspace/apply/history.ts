import { gitText, tryGit } from "../../git/run.ts";
import { counted } from "../../platform/text.ts";
import { movedRefs, type State } from "../layout.ts";
import { shortRef } from "../names.ts";
import { identityOf } from "../settings.ts";
import type { Here, Target } from "./target.ts";

export interface RefChange {
  ref: string;
  before?: string;
  after?: string;
}

export interface Position {
  branch?: string;
  commit?: string;
}

/** How the user's HEAD can take the session's commits. */
export type Course =
  | { kind: "stay" | "move"; since?: string }
  | { kind: "merge"; since?: string; mergeBase: string }
  | { kind: "blocked"; reason: string };

export interface Naming {
  session: string;
  /** Where earlier applies left work on the side. Such a branch may be replaced while it has not moved. */
  earlier: RefChange[];
}

async function mergeBase({ git }: Target, a?: string, b?: string): Promise<string | undefined> {
  if (!a || !b) return undefined;
  return (await tryGit(["merge-base", a, b], git)).stdout.toString().trim() || undefined;
}

async function contains(target: Target, commit: string | undefined, ancestor: string | undefined): Promise<boolean> {
  return ancestor === undefined || (await mergeBase(target, commit, ancestor)) === ancestor;
}

/** `since` is set when the user already has some of the session's commits, and is the newest of those. */
export async function chooseCourse(target: Target, here: Here, from: State): Promise<Course> {
  const to = target.work.state;
  const blocked = (reason: string): Course => ({ kind: "blocked", reason });
  if (to.branch === from.branch && to.commit === from.commit) return { kind: "stay" };
  if (!to.commit && here.commit) return blocked("the session ended on a branch without commits");
  if (here.busy) return blocked("a merge or rebase is under way in your checkout");
  const unmoved = here.commit === from.commit;

  if (here.branch !== to.branch) {
    if (!to.branch) return blocked("the session ended on a detached HEAD");
    if (!unmoved || here.branch !== from.branch) return blocked("your checkout has moved on since the session began");
    const free = await canTake(target, here, from, to.branch, to.commit);
    return free
      ? { kind: "move" }
      : blocked(`your ${shortRef(to.branch)} has other commits, or is checked out elsewhere`);
  }
  if (unmoved) return { kind: "move" };
  const shared = await mergeBase(target, here.commit, to.commit);
  if (!shared || !(await contains(target, shared, from.commit))) {
    return here.commit === to.commit
      ? { kind: "stay", since: to.commit }
      : blocked("your history and the session's have both changed, and one was rewritten");
  }
  const since = shared === from.commit ? undefined : shared;
  if (shared === to.commit) return { kind: "stay", since };
  return shared === here.commit ? { kind: "move", since } : { kind: "merge", since, mergeBase: shared };
}

function collides({ refs }: Here, ref: string): boolean {
  return Object.keys(refs).some((name) => name.startsWith(`${ref}/`) || ref.startsWith(`${name}/`));
}

/** Whether `ref` can be set to `id` with nothing lost that the session had not seen. */
async function canTake(target: Target, here: Here, from: State, ref: string, id?: string): Promise<boolean> {
  const current = here.refs[ref];
  if (here.held.includes(ref) || collides(here, ref)) return false;
  if (ref.startsWith("refs/tags/")) return !current;
  return current === from.refs[ref] || contains(target, id, current);
}

/** `purser/NAME`, or the nearest name to it that overwrites nothing of the user's. */
export function sideRef(here: Here, naming: Naming, id: string, original?: string): RefChange {
  const [, space = "refs/heads/", short] = /^(refs\/[^/]+\/)(.*)/.exec(original ?? "") ?? [];
  const session = naming.session.replace(/[^\w-]+/g, "-");
  const stem = `${space}purser${here.refs[`${space}purser`] ? "-" : "/"}${session}`;
  for (let attempt = 1; ; attempt++) {
    const ref = [stem, short?.replaceAll("/", "-"), attempt > 1 && attempt].filter(Boolean).join("-");
    const before = here.refs[ref];
    const ours = !before || naming.earlier.some((change) => change.ref === ref && change.after === before);
    const free = ours && ref !== here.branch && !here.held.includes(ref) && !collides(here, ref);
    if (before === id || free) return { ref, before, after: id };
  }
}

/** Brings back every branch, tag and note but `handled`. `head` is the branch that stays checked out. */
export async function planRefs(
  target: Target,
  here: Here,
  { from, naming, head, handled }: { from: State; naming: Naming; head?: string; handled?: string },
): Promise<{ refs: RefChange[]; lines: string[] }> {
  const refs: RefChange[] = [];
  const lines: string[] = [];
  for (const [ref, id] of movedRefs(from, target.work.state)) {
    const before = here.refs[ref];
    const isTag = ref.startsWith("refs/tags/");
    if (ref === handled || before === id) continue;
    if (!isTag && before !== from.refs[ref] && (await contains(target, before, id))) continue;
    const label = `${isTag ? "tag" : ref.startsWith("refs/heads/") ? "branch" : "ref"} ${shortRef(ref)}`;
    if (ref !== head && (await canTake(target, here, from, ref, id))) {
      refs.push({ ref, before, after: id });
      lines.push(`${label} ${before ? "updated" : "created"}`);
    } else {
      const side = sideRef(here, naming, id, ref);
      if (side.before !== id) refs.push(side);
      lines.push(`your ${label} is untouched; the session's is ${shortRef(side.ref)}`);
    }
  }
  return { refs, lines };
}

export async function describeMove(target: Target, before: Position, after: Position): Promise<string[]> {
  const count = async (tip?: string, known?: string) =>
    tip ? Number(await gitText(["rev-list", "--count", tip, ...(known ? [`^${known}`] : [])], target.git)) : 0;
  const [added, dropped] = await Promise.all([count(after.commit, before.commit), count(before.commit, after.commit)]);
  const name = shortRef(after.branch ?? "the detached HEAD");
  const switched = after.branch !== before.branch;
  return [
    ...(switched ? [`switched to ${name}`] : []),
    ...(added > 0 ? [`${counted(added, "commit")} on ${name}`] : []),
    ...(dropped > 0 && !switched
      ? [`${counted(dropped, "commit")} replaced; ${name} was ${before.commit?.slice(0, 12)}`]
      : []),
  ];
}

/** Dated like its first parent when `repeatable`, so that the same work always makes the same commit. */
export async function makeCommit(
  { git }: Target,
  here: Here,
  commit: { tree: string; parents: string[]; message: string; repeatable?: boolean },
): Promise<string> {
  const { name = "Purser", email = "purser@localhost" } = identityOf(here.settings, git.env);
  const [parent] = commit.parents;
  const seconds = parent ? await gitText(["log", "-1", "--no-show-signature", "--format=%ct", parent], git) : "0";
  const date = commit.repeatable ? `@${Number(seconds)} +0000` : undefined;
  const env = {
    ...git.env,
    ...{ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
    ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email, GIT_COMMITTER_DATE: date },
  };
  const parents = commit.parents.flatMap((id) => ["-p", id]);
  return gitText(["commit-tree", "--no-gpg-sign", ...parents, "-m", commit.message, commit.tree], { ...git, env });
}
