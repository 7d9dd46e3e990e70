import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { SessionRecord } from "../store/sessions.ts";
import { type JournalEntry, journalKey } from "../workspace/apply/journal.ts";
import { diskUse } from "../workspace/disk-use.ts";
import { ifPresent, removeFolder } from "../workspace/files.ts";
import { conversationIn } from "./conversation.ts";
import { sourceOf, wasDriven } from "./folders.ts";
import type { SessionRunner } from "./runner.ts";

const CONVERSATION_DAYS = 7;

export interface PruneOptions {
  dryRun: boolean;
  /** Also remove sessions that are kept only for a recent conversation. */
  conversations: boolean;
}

export interface Pruned {
  removed: { name: string; diskBytes: number }[];
  kept: { name: string; reason: string }[];
}

/** Removes each ended session whose work, looked at afresh, is all pushed or applied. */
export async function pruneSessions(
  runner: SessionRunner,
  records: SessionRecord[],
  { dryRun, conversations }: PruneOptions,
): Promise<Pruned> {
  const result: Pruned = { removed: [], kept: [] };
  const neededAsParent = new Set<string | null>();

  async function reasonToKeep(record: SessionRecord): Promise<string | undefined> {
    if (record.state === "running" || runner.live(record.id)) return "it is running";
    const work = await runner.survey(record);
    if (work.unsaved) return `its work exists nowhere else: ${work.lines.join("; ")}`;
    if (neededAsParent.has(record.id)) return "a child that is kept cannot be resumed without it";
    const recent = Date.now() - (record.endedAt ?? 0) < CONVERSATION_DAYS * 86_400_000;
    const folders = runner.folders(record.id);
    if (recent && !conversations && (wasDriven(folders) || conversationIn(folders.home)))
      return `it holds a conversation from the last ${CONVERSATION_DAYS} days, which --conversations gives up`;
    return undefined;
  }

  for (const record of records.toSorted((a, b) => b.depth - a.depth)) {
    await runner.inTurn(record.id, async () => {
      const { id, name, parent } = record;
      const reason = await reasonToKeep(record);
      if (reason) {
        neededAsParent.add(parent);
        return void result.kept.push({ name, reason });
      }
      result.removed.push({ name, diskBytes: await diskUse(runner.folders(id).root) });
      if (!dryRun) await runner.remove(id);
    });
  }
  return result;
}

/**
 * An apply can be undone only while its session is kept, so any other's record is of no more use, unless the apply was
 * interrupted and the record is what would roll it back. Returns how many there are.
 */
export async function pruneUndoRecords(dataFolder: string, kept: SessionRecord[], dryRun: boolean): Promise<number> {
  const needed = new Set(kept.map((record) => journalKey(record.name, sourceOf(record))));
  const root = join(dataFolder, "applied");
  let count = 0;
  for (const key of (await ifPresent(readdir(root))) ?? []) {
    if (needed.has(key)) continue;
    const journal = await ifPresent(readFile(join(root, key, "journal.json"), "utf8"));
    if ((JSON.parse(journal ?? "[]") as JournalEntry[]).some(({ finished }) => !finished)) continue;
    if (!dryRun) await removeFolder(join(root, key));
    count++;
  }
  return count;
}
