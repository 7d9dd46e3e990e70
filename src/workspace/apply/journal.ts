import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { runGit } from "../../git/run.ts";
import { type Environment, pathsFor } from "../../platform/paths.ts";
import { ifPresent, writeJson } from "../files.ts";
import type { State } from "../layout.ts";
import type { Source } from "../source.ts";
import { Contents, type FileChange } from "./contents.ts";
import type { Position, RefChange } from "./history.ts";
import type { Here } from "./target.ts";
import { type EntryChange, updateIndex } from "./trees.ts";

/** Every change that one apply makes to one repository, with what was there before. */
export interface Step {
  path: string;
  plain: boolean;
  files: FileChange[];
  index: EntryChange[];
  refs: RefChange[];
  head?: { before: Position; after: Position };
  /** Newest first. */
  stashes: State["stashes"];
}

export interface JournalEntry {
  workspace: string;
  /** False from before the first change until after the last, so that a crash in between can be rolled back. */
  finished: boolean;
  steps: Step[];
  /** By path, the session's states that were merged into the user's files. Empty when the work was put aside. */
  merged: [string, State][];
}

/** The applies of one session to one checkout. It is kept with Purser's data, and outlasts the session. */
export interface Journal {
  folder: string;
  contents: Contents;
  entries: JournalEntry[];
  save(): Promise<void>;
}

export function journalKey(name: string, source: Source): string {
  return createHash("sha256").update(`${source.root}\0${name}`).digest("hex").slice(0, 24);
}

export interface UndoRequest {
  /** The session's name. */
  name: string;
  source: Source;
  env: Environment;
  /** Where to keep the journal of a session that this machine's daemon does not know. */
  journalFolder?: string;
}

export async function openJournal({ name, source, env, journalFolder }: UndoRequest): Promise<Journal> {
  const folder = journalFolder ?? join(pathsFor(env).data, "applied", journalKey(name, source));
  const file = join(folder, "journal.json");
  await mkdir(join(folder, "contents"), { recursive: true, mode: 0o700 });
  const entries: JournalEntry[] = JSON.parse((await ifPresent(readFile(file, "utf8"))) ?? "[]");
  return {
    folder,
    contents: new Contents(join(folder, "contents"), env),
    entries,
    save: () => writeJson(file, entries),
  };
}

export function isEmpty({ files, index, refs, stashes, head }: Step): boolean {
  return !head && files.length + index.length + refs.length + stashes.length === 0;
}

/** Moves the refs in one transaction, each only from the value that was planned on, and then HEAD and the index. */
export async function changeRepository(
  { git, branch }: Here,
  { refs, index, checkOut }: { refs: RefChange[]; index: EntryChange[]; checkOut?: Position },
  reason: string,
): Promise<void> {
  const commands = refs.map(({ ref, before, after }) => {
    if (!after) return `delete ${ref} ${before}\n`;
    return before ? `update ${ref} ${after} ${before}\n` : `create ${ref} ${after}\n`;
  });
  if (refs.length > 0) await runGit(["update-ref", "-m", reason, "--stdin"], { ...git, input: commands.join("") });
  if (checkOut?.branch && checkOut.branch !== branch) {
    await runGit(["symbolic-ref", "-m", reason, "HEAD", checkOut.branch], git);
  } else if (checkOut?.commit && !checkOut.branch && branch) {
    await runGit(["update-ref", "-m", reason, "--no-deref", "HEAD", checkOut.commit], git);
  }
  await updateIndex(git, index);
}
