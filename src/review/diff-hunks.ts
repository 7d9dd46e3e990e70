import { Failure } from "../platform/failure.ts";
import type { DiffLine, Hunk } from "./diff-types.ts";

/** The context that git is asked for. Probes use it to see what surrounds a change, and hunks keep the usual three. */
export const LINES_ABOVE = 30;
const CONTEXT = 3;

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?/;

export function unreadable(): Failure {
  return new Failure({
    code: "diff-unreadable",
    message: "The diff that git printed is cut short, or is not in the form that Purser asked for.",
    fix: "Try again. Purser needs git 2.34 or newer.",
  });
}

/** The hunks of one file's patch. */
export function parseHunks(patch: string): Hunk[] {
  const rows = patch.split("\n");
  const hunks: Hunk[] = [];
  let header = rows.findIndex((row) => row.startsWith("@@ "));
  if (header < 0) return hunks;
  if (rows.pop() !== "") throw unreadable();
  while (header < rows.length) {
    const marked: string[] = [];
    let at = header + 1;
    for (let row = rows[at]; row !== undefined && row[0] !== "@"; row = rows[++at])
      if (row[0] !== "\\") marked.push(row);
    for (const hunk of narrowed(rows[header] ?? "", marked)) hunks.push(hunk);
    header = at;
  }
  return hunks;
}

const textOf = (row: string) => row.slice(row[1] === "\ufeff" ? 2 : 1, row.endsWith("\r") ? -1 : undefined);

/** Each run of changed rows with its context. Runs whose contexts meet are one. */
function rangesIn(marked: string[]): { from: number; to: number }[] {
  const ranges: { from: number; to: number }[] = [];
  let last: (typeof ranges)[number] | undefined;
  marked.forEach((row, index) => {
    if (row[0] !== "+" && row[0] !== "-") return;
    const to = Math.min(marked.length, index + CONTEXT + 1);
    if (last && index - CONTEXT <= last.to) last.to = to;
    else {
      last = { from: Math.max(0, index - CONTEXT), to };
      ranges.push(last);
    }
  });
  return ranges;
}

/** Cuts one wide hunk into those that git would have printed by default. Most of its rows are in none of them. */
function narrowed(header: string, marked: string[]): Hunk[] {
  const found = HEADER.exec(header);
  if (!found) throw unreadable();
  const [oldCount, newCount] = [Number(found[2] ?? 1), Number(found[4] ?? 1)];
  // A side with no lines is numbered by the line before it.
  let oldLine = Number(found[1]) + Number(oldCount === 0);
  let newLine = Number(found[3]) + Number(newCount === 0);
  const end = { old: oldLine + oldCount, new: newLine + newCount };
  let heading = header.slice(found[0].length).trimEnd();
  let [begun, passed] = [0, 0];

  const hunks = rangesIn(marked).map(({ from, to }): Hunk => {
    const titled = marked.slice(begun, from).findLast((row) => /^[^+]\ufeff?[A-Za-z_$]/.test(row));
    if (titled) heading = textOf(titled).slice(0, 80).trimEnd();
    oldLine += from - passed;
    newLine += from - passed;
    [begun, passed] = [from, to];
    const [oldStart, newStart] = [oldLine, newLine];
    const lines = marked.slice(from, to).map((row): DiffLine => {
      const text = textOf(row);
      if (row[0] === "+") return { kind: "added", text, newLine: newLine++ };
      if (row[0] === "-") return { kind: "removed", text, oldLine: oldLine++ };
      return { kind: "context", text, oldLine: oldLine++, newLine: newLine++ };
    });
    const above = marked.slice(Math.max(0, from - LINES_ABOVE), from).filter((row) => row[0] !== "-");
    return {
      oldStart: oldStart - Number(oldLine === oldStart),
      oldCount: oldLine - oldStart,
      newStart: newStart - Number(newLine === newStart),
      newCount: newLine - newStart,
      heading,
      above: above.map(textOf),
      lines,
    };
  });
  const rest = marked.length - passed;
  if (oldLine + rest !== end.old || newLine + rest !== end.new) throw unreadable();
  return hunks;
}
