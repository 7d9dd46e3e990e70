import { isUtf8 } from "node:buffer";
import { formatPatch, OMIT_HEADERS, structuredPatch } from "diff";
import { z } from "zod";
import { WHOLE_ID } from "../../../git/object-id.ts";
import type { Forge } from "../../../roles/forge.ts";
import type { AzureApi } from "./api.ts";
import { readBlob } from "./contents.ts";

// Azure DevOps gives no diffs, only which files differ. A patch is made here from the two versions of each.

const MOST_ENTRIES = 500;
const MOST_BYTES = 16 * 1024 * 1024;
const FILES_AT_ONCE = 8;

/** Comparing takes time that grows with the square of this. */
const MOST_EDITED_LINES = 2000;

const Entry = z
  .object({
    changeType: z.string(),
    sourceServerItem: z.string().nullish(),
    originalPath: z.string().nullish(),
    item: z.object({
      path: z.string(),
      gitObjectType: z.string(),
      objectId: z.string().nullish(),
      originalObjectId: z.string().nullish(),
    }),
  })
  .transform(({ changeType, sourceServerItem, originalPath, item }) => {
    const flags = changeType.split(/,\s*/);
    return { item, flags, from: (flags.includes("rename") && (sourceServerItem ?? originalPath)) || item.path };
  });
type Entry = z.output<typeof Entry>;

export const Comparison = z.object({
  baseCommit: z.string(),
  allChangesIncluded: z.boolean().nullish(),
  behindCount: z.number().default(0),
  changes: z.array(Entry).default([]),
});

/** Compares `head` with the commit at which it left `base`, which is a branch or a commit. */
export function comparisonUrl(api: AzureApi, path: string, base: string, head: string, $top: number): string {
  return api.git(path, "diffs/commits", {
    ...{ baseVersion: base, baseVersionType: WHOLE_ID.test(base) ? "commit" : "branch" },
    ...{ targetVersion: head, targetVersionType: "commit", diffCommonCommit: true, $top },
  });
}

export async function isAncestor(api: AzureApi, path: string, commit: string, tip: string): Promise<boolean> {
  const Common = z.object({ commonCommit: z.string().nullish() });
  return (await api.read(comparisonUrl(api, path, commit, tip, 1), Common)).commonCommit === commit;
}

/** As git writes it, so that no name can pass for a line of the patch. */
const quoted = (name: string) => (/["\\\p{Cc}]/u.test(name) ? JSON.stringify(name) : name);

function hunksOf(before: string, after: string): string {
  const found = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MOST_EDITED_LINES });
  if (found) return found.hunks.length > 0 ? formatPatch(found, OMIT_HEADERS) : "";
  // Too much has changed to find what has stayed, so every line is shown as replaced.
  const [removed, added] = [linesOf("-", before), linesOf("+", after)];
  return `@@ -${removed.range} +${added.range} @@\n${removed.text}${added.text}`;
}

function linesOf(sign: string, content: string) {
  const lines = content.match(/[^\n]*\n|[^\n]+$/g) ?? [];
  const ending = lines.length === 0 || content.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  return {
    range: `${Math.min(1, lines.length)},${lines.length}`,
    text: lines.map((line) => sign + line).join("") + ending,
  };
}

/** A side that does not exist is undefined. The API tells nothing of file modes. */
export function filePatch(from: string, to: string, before: Buffer | undefined, after: Buffer | undefined): string {
  const [old, now] = [quoted(`a/${from}`), quoted(`b/${to}`)];
  const header = [`diff --git ${old} ${now}\n`];
  if (!before) header.push("new file mode 100644\n");
  if (!after) header.push("deleted file mode 100644\n");
  if (from !== to) header.push(`rename from ${quoted(from)}\nrename to ${quoted(to)}\n`);
  if (before && after?.equals(before)) return header.join("");
  const [left, right] = [before ? old : "/dev/null", after ? now : "/dev/null"];
  if ([before, after].some((side) => side && (side.includes(0) || !isUtf8(side))))
    return `${header.join("")}Binary files ${left} and ${right} differ\n`;
  const hunks = hunksOf(before?.toString() ?? "", after?.toString() ?? "");
  return header.join("") + (hunks && `--- ${left}\n+++ ${right}\n${hunks}`);
}

export function patchOperation(api: AzureApi): Forge["patch"] {
  /** Undefined when the entry does not say what it would take to show it. */
  async function sidesOf(path: string, { flags, item }: Entry) {
    const unedited = flags.join() === "rename" && item.objectId;
    const ids = [
      flags.includes("add") && !flags.includes("rename") ? undefined : item.originalObjectId || unedited || null,
      flags.includes("delete") ? undefined : item.objectId || null,
    ];
    if (ids.includes(null)) return undefined;
    const read = (id: string) =>
      item.gitObjectType === "commit" ? Buffer.from(`Subproject commit ${id}\n`) : readBlob(api, path, id);
    return Promise.all(ids.map((id) => (id ? read(id) : undefined)));
  }

  return async ({ path }, base, head) => {
    const comparison = await api.find(comparisonUrl(api, path, base, head, MOST_ENTRIES), Comparison);
    if (!comparison?.allChangesIncluded) return undefined;
    // A renamed file is listed under its old name as well.
    const renamed = new Set(comparison.changes.flatMap(({ from, item }) => (from === item.path ? [] : from)));
    const files = comparison.changes.filter(
      ({ item, flags }) => item.gitObjectType !== "tree" && !(flags.includes("delete") && renamed.has(item.path)),
    );
    let [patch, bytes] = ["", 0];
    for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
      const batch = files.slice(at, at + FILES_AT_ONCE);
      for (const { file, sides } of await Promise.all(
        batch.map(async (file) => ({ file, sides: await sidesOf(path, file) })),
      )) {
        const [before, after] = sides ?? [];
        bytes += (before?.length ?? 0) + (after?.length ?? 0);
        if (!sides || bytes > MOST_BYTES) return undefined;
        patch += filePatch(file.from.slice(1), file.item.path.slice(1), before, after);
      }
    }
    return patch;
  };
}
