import { gitText } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { counted, listed } from "../../platform/text.ts";
import { newStashes, type State } from "../layout.ts";
import { fromRaw, type RawPath, shortRef } from "../names.ts";
import type { Contents } from "./contents.ts";
import { chooseCourse, describeMove, makeCommit, type Naming, planRefs, sideRef } from "./history.ts";
import type { Step } from "./journal.ts";
import { type Here, stagedTree, type Target } from "./target.ts";
import { diffTrees, emptyTree, mergeTrees } from "./trees.ts";
import { planFiles } from "./working-files.ts";

export interface Plan {
  target: Target;
  step: Step;
  /** Objects that the user's repository needs, besides those that the step names. */
  objects: string[];
  lines: string[];
}

export interface Planning {
  target: Target;
  /** The session's state when it was last applied, or at its start. */
  from: State;
  contents: Contents;
  naming: Naming;
}

export interface Blocked {
  reason: string;
}

function clash(paths: RawPath[]): Blocked {
  return { reason: `you and the session both changed ${listed(paths.map(fromRaw))}` };
}

function emptyStep({ work }: Target): Step {
  return { path: work.path, plain: work.plain, files: [], index: [], refs: [], stashes: [] };
}

function planStashes({ target, from }: Planning, here: Here) {
  const stashes = newStashes(from, target.work.state).filter(({ commit }) => !here.stashes.includes(commit));
  return { stashes, lines: stashes.length > 0 ? [counted(stashes.length, "stash", "stashes")] : [] };
}

/** The session's work merged into the user's HEAD, index and files, if all three merge cleanly. */
export async function planMerge(planning: Planning): Promise<Plan | Blocked> {
  const { target, from, contents, naming } = planning;
  const { here } = target;
  const to = target.work.state;
  const course = here ? await chooseCourse(target, here, from) : ({ kind: "stay", since: undefined } as const);
  if (course.kind === "blocked") return course;
  const { changes: files, conflicts } = await planFiles(target, contents, course.since ?? from.tree);
  if (conflicts.length > 0) return clash(conflicts);
  const fileLines = files.length > 0 ? [`${counted(files.length, "file")} updated`] : [];
  if (!here) return { target, step: { ...emptyStep(target), files }, objects: [], lines: fileLines };

  const before = { branch: here.branch, commit: here.commit };
  let after = course.kind === "stay" ? before : { branch: to.branch, commit: to.commit };
  if (course.kind === "merge" && here.commit && to.commit) {
    const merged = await mergeTrees(target, contents, { base: course.mergeBase, ours: here.commit, theirs: to.commit });
    if ("conflicts" in merged) return clash(merged.conflicts);
    const message = `Merge the work of session ${naming.session}`;
    const commit = await makeCommit(target, here, { tree: merged.tree, parents: [here.commit, to.commit], message });
    after = { branch: here.branch, commit };
  }

  const staged = await planIndex(planning, here, course.since);
  if ("reason" in staged) return staged;
  const moves = after.branch !== before.branch || after.commit !== before.commit;
  const handled = to.branch === after.branch ? to.branch : undefined;
  const others = await planRefs(target, here, { from, naming, head: after.branch, handled });
  const tip = { ref: after.branch ?? "HEAD", before: after.branch ? here.refs[after.branch] : here.commit };
  const refs = tip.before === after.commit ? others.refs : [{ ...tip, after: after.commit }, ...others.refs];
  const { stashes, lines: stashLines } = planStashes(planning, here);
  const lines = [
    ...(await describeMove(target, before, course.kind === "stay" ? before : to).then((described) =>
      course.kind === "merge" ? [`${described[0]}, merged with yours`] : described,
    )),
    ...fileLines,
    ...(staged.index.length > 0 && files.length === 0 && !moves
      ? [`${counted(staged.index.length, "file")} staged`]
      : []),
    ...others.lines,
    ...stashLines,
  ];
  const head = moves ? { before, after } : undefined;
  const step = { ...emptyStep(target), files, index: staged.index, refs, stashes, head };
  return { target, step, objects: staged.objects, lines };
}

async function planIndex({ target, from, contents }: Planning, here: Here, since: string | undefined) {
  const to = target.work.state;
  const unchanged = { index: [], objects: [] };
  // An index with conflicts is no tree. If the session ended with one, it brings its files but stages nothing new.
  const theirs = to.index ?? (to.commit === from.commit ? undefined : to.commit);
  const base = since ?? from.index ?? from.commit ?? (await emptyTree(target.git));
  if (!theirs || theirs === base) return unchanged;
  const ours = await stagedTree(target, here);
  if (!ours) return to.commit === from.commit ? unchanged : { reason: "your checkout has unresolved conflicts" };
  const merged = await mergeTrees(target, contents, { base, ours, theirs });
  if ("conflicts" in merged) return clash(merged.conflicts);
  return { index: await diffTrees(target.git, ours, merged.tree), objects: [merged.tree] };
}

/** The session's work on a branch of its own, with what it had not committed on top. No file of the user's changes. */
export async function planAside(planning: Planning, { reason }: Blocked): Promise<Plan> {
  const { target, from, naming } = planning;
  const { here, git } = target;
  const to = target.work.state;
  if (!here) {
    throw new Failure({
      code: "apply-conflict",
      message: `Nothing was applied, because ${reason}.`,
      fix: "Move your version aside and apply again, or take what you need from `purser diff`.",
    });
  }
  const committed = to.commit ? await gitText(["rev-parse", `${to.commit}^{tree}`], git) : await emptyTree(git);
  const layers = [
    ...(to.index && to.index !== committed && to.index !== to.tree ? [{ tree: to.index, kind: "Staged" }] : []),
    ...(to.tree !== committed || to.index !== committed ? [{ tree: to.tree, kind: "Uncommitted" }] : []),
  ];
  let tip = to.commit;
  for (const { tree, kind } of layers) {
    const message = `${kind} work of session ${naming.session}`;
    tip = await makeCommit(target, here, { tree, parents: tip ? [tip] : [], message, repeatable: true });
  }
  const handled = to.branch === here.branch ? to.branch : undefined;
  const others = await planRefs(target, here, { from, naming, head: here.branch, handled });
  const { stashes, lines: stashLines } = planStashes(planning, here);
  const side = tip ? sideRef(here, naming, tip) : undefined;
  const name = side && shortRef(side.ref);
  const lines = [
    `your files are untouched, because ${reason}`,
    ...(name ? [`the work is on branch ${name}; take it with \`git merge ${name}\``] : []),
    ...others.lines,
    ...stashLines,
  ];
  const refs = side && side.before !== side.after ? [side, ...others.refs] : others.refs;
  return { target, step: { ...emptyStep(target), refs, stashes }, objects: [], lines };
}
