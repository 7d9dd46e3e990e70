import { runGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import type { Environment } from "../../platform/paths.ts";
import { counted, listed } from "../../platform/text.ts";
import { mapFew } from "../files.ts";
import { about, fromRaw, type RawPath, shortRef, splitRaw } from "../names.ts";
import type { Source } from "../source.ts";
import { CONFLICT, type Contents, type FileChange, obstructed, sameVersion } from "./contents.ts";
import type { Position } from "./history.ts";
import { changeRepository, type Journal, type Step } from "./journal.ts";
import { type Here, readHere, realRoot } from "./target.ts";

interface Reversal {
  lines: string[];
  perform(): Promise<void>;
}

function wouldLose(reason: string, fix: string): Failure {
  return new Failure({ code: "undo-conflict", message: `Nothing was undone, because ${reason}.`, fix });
}

/** Takes back the last apply, or as much of it as happened. Nothing changes unless all of it can be taken back. */
export async function undoLast(journal: Journal, source: Source, env: Environment): Promise<string[]> {
  const reversals: Reversal[] = [];
  const lines: string[] = [];
  for (const step of journal.entries.at(-1)?.steps ?? []) {
    const own = [await reverseFiles(await realRoot(source, step.path), step, journal.contents)];
    if (!step.plain) own.unshift(await reverseRepository(await readHere(source, step.path, env), step));
    reversals.push(...own);
    lines.push(...own.flatMap((reversal) => reversal.lines).map((line) => about(step.path, line)));
  }
  for (const reversal of reversals) await reversal.perform();
  journal.entries.pop();
  await journal.save();
  return lines;
}

async function reverseFiles(root: string, step: Step, contents: Contents): Promise<Reversal> {
  const changes: FileChange[] = [];
  const conflicts: RawPath[] = [];
  await mapFew(step.files, async ({ path, before, after }) => {
    const current = await contents.read(root, path);
    const restored = await contents.merge(after, current, before);
    if (restored === CONFLICT) conflicts.push(path);
    else if (!sameVersion(current, restored)) changes.push({ path, before: current, after: restored });
  });
  conflicts.push(...obstructed(root, changes));
  if (conflicts.length > 0) {
    const reason = `it would lose your later edits to ${listed(conflicts.sort().map(fromRaw))}`;
    throw wouldLose(reason, "Put those edits aside, for instance with `git stash`, and undo again.");
  }
  const lines = changes.length > 0 ? [`${counted(changes.length, "file")} restored`] : [];
  return { lines, perform: () => contents.write(root, changes) };
}

async function reverseRepository(here: Here, step: Step): Promise<Reversal> {
  const { head } = step;
  const at = ({ branch, commit }: Position) => here.branch === branch && here.commit === commit;
  const current = (ref: string) => (ref === "HEAD" ? here.commit : here.refs[ref]);
  const midway =
    head &&
    here.branch === head.before.branch &&
    step.refs.some(({ ref, after }) => ref === here.branch && after === here.commit);
  if (head && (here.busy || !(at(head.after) || at(head.before) || midway))) {
    const fix = `Use \`git revert\`, or go back to ${head.after.commit?.slice(0, 12)} and undo again.`;
    throw wouldLose("you have committed, merged or changed branch since the apply", fix);
  }

  const inUse = (ref: string) => here.held.includes(ref) || (!head && ref === here.branch);
  const pending = step.refs.filter(({ ref, before }) => current(ref) !== before);
  const moved = pending.filter(({ ref, after }) => current(ref) === after && !inUse(ref));
  const refs = moved.map(({ ref, before, after }) => ({ ref, before: after, after: before }));
  const entries = splitRaw(await runGit(["ls-files", "--stage", "-z"], here.git));
  const staged = new Map(entries.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(" ", 2).join(" ")]));
  const index = step.index
    .filter(({ path, after }) => staged.get(path) === after)
    .map(({ path, before, after }) => ({ path, before: after, after: before }));
  const stashes = [...here.stashes.entries()].filter(([, id]) => step.stashes.some(({ commit }) => commit === id));

  return {
    lines: [
      ...(head && head.before.branch !== here.branch
        ? [`back on ${shortRef(head.before.branch ?? "a detached HEAD")}`]
        : []),
      ...refs.map(
        ({ ref, before, after }) =>
          `${shortRef(ref)} ${after ? "moved back" : "removed"} (was ${before?.slice(0, 12)})`,
      ),
      ...pending
        .filter((change) => !moved.includes(change))
        .map(({ ref }) => `${shortRef(ref)} kept, as you have used it since`),
      ...stashes.map(([, id]) => `stash removed (was ${id.slice(0, 12)})`),
    ],
    async perform() {
      await changeRepository(here, { refs, index, checkOut: head?.before }, "purser: undo apply");
      for (const [position] of stashes.toReversed())
        await runGit(["stash", "drop", "-q", `stash@{${position}}`], here.git);
    },
  };
}
