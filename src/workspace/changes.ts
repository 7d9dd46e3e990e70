import { messageOf } from "../platform/failure.ts";
import { counted, printable } from "../platform/text.ts";
import { mapFew } from "./files.ts";
import type { Jail } from "./jail.ts";
import { movedRefs, newStashes, readApplied, type State, startOf, tipsOf } from "./layout.ts";
import { about, shortRef, splitRaw } from "./names.ts";
import { type Reader, walkEach, withReader } from "./reader.ts";
import { type Reading, readWorkspace } from "./snapshot.ts";
import type { Source } from "./source.ts";
import { HOLDING_WORK } from "./stray.ts";
import { isUntouched } from "./untouched.ts";

export { diffWork } from "./diff.ts";
export { findStrayWork } from "./stray.ts";

export interface WorkSummary {
  changed: boolean;
  /** Some of it exists nowhere else: it is neither pushed nor applied. */
  unsaved: boolean;
  lines: string[];
}

interface Finding {
  line: string;
  unsaved: boolean;
}

const TIME_LIMIT_MS = 60_000;

export async function summariseWork(
  dir: string,
  source: Source,
  jail: Jail,
  signal = AbortSignal.timeout(TIME_LIMIT_MS),
): Promise<WorkSummary> {
  if (await isUntouched(dir).catch(() => false)) return { changed: false, unsaved: false, lines: [] };
  const findings = await withReader({ dir, source, jail, signal }, async (reader) => {
    const [{ readings, lost }, applied] = await Promise.all([readWorkspace(reader), readApplied(dir)]);
    const found = await mapFew(readings, async (reading) => {
      const { path } = reading.repository;
      const own = await findWork(reader, reading, applied.get(path));
      return own.map(({ line, unsaved }) => ({ line: about(path, line), unsaved }));
    });
    return [
      ...found.flat(),
      ...lost.map((path) => unsaved(about(path, "removed, or no longer a readable repository"))),
    ];
  }).catch((error) => [unsaved(printable(messageOf(error)))]);
  return {
    changed: findings.length > 0,
    unsaved: findings.some((finding) => finding.unsaved),
    lines: findings.map(({ line }) => line),
  };
}

function unsaved(line: string): Finding {
  return { line, unsaved: true };
}

function unlessApplied(line: string, isApplied: boolean): Finding {
  return isApplied ? { line: `${line} (applied)`, unsaved: false } : unsaved(line);
}

async function findWork(reader: Reader, reading: Reading, applied: State | undefined): Promise<Finding[]> {
  const { repository, state, newcomers } = reading;
  const start = startOf(repository);
  const otherRefs = movedRefs(start, state).filter(([ref]) => !ref.startsWith("refs/heads/"));
  const stashes = newStashes(start, state).length;
  const holding = newcomers.length > 0 ? await reader.script(repository, HOLDING_WORK, newcomers) : "";
  return [
    ...(await findCommits(reader, reading, applied)),
    ...(await findEdits(reader, reading, applied)),
    ...otherRefs.map(([ref, id]) =>
      unlessApplied(`${ref.startsWith("refs/tags/") ? "tag " : ""}${shortRef(ref)}`, applied?.refs[ref] === id),
    ),
    ...(stashes > 0
      ? [unlessApplied(counted(stashes, "stash", "stashes"), !!applied && newStashes(applied, state).length === 0)]
      : []),
    ...holding
      .toString()
      .split("\0")
      .slice(0, -1)
      .map((path) => unsaved(`a new repository or worktree at ${printable(path)}, which apply does not bring back`)),
  ];
}

async function findCommits(reader: Reader, { repository, state }: Reading, applied?: State): Promise<Finding[]> {
  const start = startOf(repository);
  const tips = movedRefs(start, state).filter(([ref]) => ref.startsWith("refs/heads/"));
  if (!state.branch && state.commit && state.commit !== start.commit) tips.push(["a detached HEAD", state.commit]);
  const remote = Object.entries(state.refs).flatMap(([ref, id]) => (ref.startsWith("refs/remotes/") ? [id] : []));

  const countBeyond = (known: string[]) =>
    walkEach(reader, repository, ["rev-list", "--count"], {
      tips: tips.map(([, id]) => id),
      known: [...tipsOf(start), ...known],
    });
  const [beyondStart, beyondRemote] = await Promise.all([countBeyond([]), countBeyond(remote)]);

  return tips.map(([ref, id], index) => {
    const [added, unpushed] = [Number(beyondStart[index]), Number(beyondRemote[index])];
    const name = shortRef(ref);
    if (added === 0)
      return { line: `${name} ${start.refs[ref] ? "moved" : "made"}, with no new commits`, unsaved: false };
    const line = `${counted(added, "commit")} on ${name}`;
    if (unpushed === 0) return { line: `${line} (pushed)`, unsaved: false };
    if (applied && tipsOf(applied).includes(id)) return unlessApplied(line, true);
    return unsaved(`${line} (${unpushed < added ? `${unpushed} ` : ""}not pushed)`);
  });
}

/** Files that differ both from the last commit and from how the session found them. */
async function findEdits(reader: Reader, { repository, state }: Reading, applied?: State): Promise<Finding[]> {
  const start = startOf(repository);
  const differing = async (from: string, to: string) => {
    const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to];
    return new Set(splitRaw(await reader.git(repository, args)));
  };
  const uncommitted = async (from: string | undefined, to: string | undefined) => {
    if (!to || from === to) return new Set<string>();
    const [sinceStart, sinceCommit] = await Promise.all([
      differing(from ?? start.tree, to),
      state.commit ? differing(state.commit, to) : undefined,
    ]);
    return sinceStart.intersection(sinceCommit ?? sinceStart);
  };
  const [files, staged] = await Promise.all([
    uncommitted(start.tree, state.tree),
    uncommitted(start.index, state.index),
  ]);
  const count = files.union(staged).size;
  if (count > 0) {
    const line = `${counted(count, "file")} changed${repository.plain ? "" : ", not committed"}`;
    return [unlessApplied(line, applied?.tree === state.tree && applied.index === state.index)];
  }
  const discarded = state.tree !== start.tree && state.commit === start.commit;
  return discarded ? [{ line: "the checkout's uncommitted edits were taken out", unsaved: false }] : [];
}
