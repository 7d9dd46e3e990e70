import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { runGit } from "../git/run.ts";
import { Failure } from "../platform/failure.ts";
import { listed } from "../platform/text.ts";
import {
  changeRepository,
  isEmpty,
  type Journal,
  type JournalEntry,
  openJournal,
  type UndoRequest,
} from "./apply/journal.ts";
import { checkManifest } from "./apply/manifest.ts";
import { type Plan, type Planning, planAside, planMerge } from "./apply/plan.ts";
import { findRunnable } from "./apply/runnable.ts";
import { admitLfsObjects, admitObjects, checkLfsObjects, openTarget } from "./apply/target.ts";
import { undoLast } from "./apply/undo.ts";
import type { WorkExport } from "./export.ts";
import { movedRefs, newStashes, type State } from "./layout.ts";
import { about } from "./names.ts";

export interface ApplyRequest extends UndoRequest {
  exported: WorkExport;
  /** The user has agreed to files that the host runs with no further step. */
  allowRunnable?: boolean;
}

export interface ApplyReport {
  /** `aside`: the work did not merge, so it is on a branch of its own and the user's files are as they were. */
  outcome: "applied" | "aside" | "nothing" | "undone";
  lines: string[];
  /** Changed files that the host would run. */
  runnable: string[];
}

/** Brings a session's work into the checkout or folder that it was started from. Everything is planned first. */
export async function applyWork(request: ApplyRequest): Promise<ApplyReport> {
  const { name, source, env } = request;
  const exported = checkManifest(request.exported);
  const journal = await openJournal(request);
  if (journal.entries.at(-1)?.finished === false) await undoLast(journal, source, env);
  const scratch = await mkdtemp(join(journal.folder, "scratch-"));
  try {
    const { plans, aside } = await planAll({ ...request, exported }, journal, scratch);
    const runnable = await findRunnable(source.root, plans, journal.contents, env);
    if (runnable.unasked.length > 0 && !request.allowRunnable) {
      throw new Failure({
        code: "runnable-files",
        message: `The session changed files that your machine runs without asking: ${listed(runnable.unasked, Infinity)}.`,
        fix: `Read them with \`purser diff ${name}\`, then apply with --yes.`,
      });
    }
    const steps = plans.map(({ step }) => step).filter((step) => !isEmpty(step));
    const merged: JournalEntry["merged"] = aside ? [] : plans.map(({ target: { work } }) => [work.path, work.state]);
    if (steps.length > 0) {
      await carryOut(plans, { workspace: exported.workspace, finished: false, steps, merged }, journal, request);
    }
    const lines = [
      ...plans.flatMap(({ step, lines }) => lines.map((line) => about(step.path, line))),
      ...exported.lost.map((path) => about(path, "left as it is, because the session removed or broke its copy")),
    ];
    const outcome = aside ? "aside" : steps.length > 0 ? "applied" : "nothing";
    return { outcome, lines: lines.length > 0 ? lines : ["nothing new to apply"], runnable: runnable.all };
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Takes back the last apply of a session, keeping what the user has edited since. */
export async function undoApply(request: UndoRequest): Promise<ApplyReport> {
  const { name, source, env } = request;
  const journal = await openJournal(request);
  if (journal.entries.length === 0) {
    throw new Failure({
      code: "nothing-to-undo",
      message: `No work of ${name} has been applied to ${source.root}.`,
      fix: "Check the name with `purser sessions`.",
    });
  }
  return { outcome: "undone", lines: await undoLast(journal, source, env), runnable: [] };
}

function hasNews(from: State, to: State): boolean {
  const moved = (["branch", "commit", "index", "tree"] as const).some((key) => from[key] !== to[key]);
  return moved || movedRefs(from, to).length > 0 || newStashes(from, to).length > 0;
}

/** The repositories merge together or not at all, since a change to one may depend on a change to another. */
async function planAll({ name, source, env, exported }: ApplyRequest, journal: Journal, scratch: string) {
  const earlier = journal.entries.filter(({ workspace }) => workspace === exported.workspace);
  const lastMerged = new Map(earlier.flatMap(({ merged }) => merged));
  const naming = { session: name, earlier: earlier.flatMap(({ steps }) => steps.flatMap(({ refs }) => refs)) };
  const plannings: Planning[] = [];
  for (const work of exported.repositories) {
    const from = lastMerged.get(work.path) ?? work.origin;
    if (!hasNews(from, work.state)) continue;
    await checkLfsObjects(work);
    const target = await openTarget(work, { source, env, folder: journal.folder, scratch });
    plannings.push({ target, from, contents: journal.contents, naming });
  }
  const plans: Plan[] = [];
  for (const planning of plannings) {
    const plan = await planMerge(planning);
    if ("reason" in plan)
      return { aside: true, plans: await Promise.all(plannings.map((each) => planAside(each, plan))) };
    plans.push(plan);
  }
  return { aside: false, plans };
}

async function carryOut(plans: Plan[], entry: JournalEntry, journal: Journal, request: UndoRequest): Promise<void> {
  for (const { target, step, objects } of plans) {
    if (!target.here) continue;
    const tips = [...step.refs.flatMap(({ after }) => after ?? []), ...step.stashes.map(({ commit }) => commit)];
    await admitObjects(target, target.here, [...tips, ...objects]);
    await admitLfsObjects(target, target.here);
  }
  journal.entries.push(entry);
  await journal.save();
  try {
    for (const { target, step } of plans) {
      if (!target.here) continue;
      await changeRepository(target.here, { ...step, checkOut: step.head?.after }, `purser: apply ${request.name}`);
      for (const { commit, subject } of step.stashes.toReversed()) {
        await runGit(["stash", "store", `--message=${subject}`, commit], target.here.git);
      }
    }
    // Files go last: once they are in place, a filter that git starts could be a script that the session wrote.
    for (const { target, step } of plans) await journal.contents.write(target.root, step.files);
  } catch (error) {
    // If this fails too, the entry stays unfinished and the next apply or undo rolls it back.
    await undoLast(journal, request.source, request.env).catch(() => {});
    throw error;
  }
  entry.finished = true;
  await journal.save();
}
