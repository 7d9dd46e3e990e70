import { diffWordsWithSpace, parsePatch, type StructuredPatchHunk } from "diff";

export interface PatchLine {
  kind: "added" | "removed" | "context" | "marked" | "heading";
  text: string;
  oldLine?: number;
  newLine?: number;
  /** The line on the other side that this one replaces, or is replaced by. */
  twin?: string;
}

export interface PatchFile {
  path: string;
  /** What else happened to it, such as `new file`. */
  remarks: string[];
  added: number;
  removed: number;
  lines: PatchLine[];
}

const HEADER =
  /^(?:diff --git|index|(?:old|new|new file|deleted file) mode|(?:dis)?similarity index|(?:rename|copy) (?:from|to)|Binary files|---|\+\+\+) /;

/** Reads git's patch, and the lines about branches and commits that stand between repositories. */
export function readPatch(text: string): { files: PatchFile[]; notes: string[] } {
  const files: PatchFile[] = [];
  const notes: string[] = [];
  // Every line of a file's content has a marker before it, so none can pass for the start of another file.
  for (const piece of text.split(/(?<=\n)(?=diff --git )/)) {
    const lines = piece.split("\n");
    const firstHunk = lines.findIndex((line) => !HEADER.test(line));
    const hasHunks = piece.startsWith("diff --git ") && lines[firstHunk]?.startsWith("@@");
    const end = hasHunks ? lines.findIndex((line, at) => at > firstHunk && !/^[ +\-\\@]/.test(line)) : firstHunk;
    const own = end < 0 ? lines : lines.slice(0, end);
    if (own.length > 0) files.push(fileIn(own));
    for (const line of lines.slice(own.length)) if (line) notes.push(line);
  }
  return { files, notes };
}

function fileIn(lines: string[]): PatchFile {
  try {
    const [patch] = parsePatch(`${lines.join("\n")}\n`);
    if (!patch) throw new Error("no patch");
    const { oldFileName = "", newFileName = "", oldMode, newMode, isCreate, isDelete, isRename, isBinary } = patch;
    const bare = (name: string) => name.replace(/^[ab]\//, "");
    const headings = lines.filter((line) => line.startsWith("@@"));
    const shown = patch.hunks.flatMap((hunk, at) => linesOf(hunk, headings[at] ?? ""));
    const remarks = [
      isCreate && "new file",
      isDelete && "deleted",
      isRename && `renamed from ${bare(oldFileName)}`,
      isBinary && "binary",
      newMode === "120000" && "symbolic link",
      isCreate && newMode === "100755" && "executable",
      oldMode && newMode && oldMode !== newMode && `mode ${oldMode} → ${newMode}`,
    ].filter((remark) => typeof remark === "string");
    const count = (wanted: PatchLine["kind"]) => shown.filter(({ kind }) => kind === wanted).length;
    const path = bare(isDelete ? oldFileName : newFileName);
    return { path, remarks, added: count("added"), removed: count("removed"), lines: shown };
  } catch {
    // What cannot be read is still shown, since it may be what a reviewer most needs to see.
    const shown = lines.map((text): PatchLine => ({ kind: "context", text }));
    return { path: lines[0] ?? "", remarks: ["as git printed it"], added: 0, removed: 0, lines: shown };
  }
}

function linesOf({ lines, oldStart, newStart }: StructuredPatchHunk, heading: string): PatchLine[] {
  let [oldLine, newLine] = [oldStart, newStart];
  const shown = lines.map((line): PatchLine => {
    const text = line.slice(1).replace(/\r$/, "");
    if (line[0] === "+") return { kind: "added", text, newLine: newLine++ };
    if (line[0] === "-") return { kind: "removed", text, oldLine: oldLine++ };
    if (line[0] === "\\") return { kind: "heading", text: text.trim() };
    return { kind: "context", text, oldLine: oldLine++, newLine: newLine++ };
  });
  const markers = lines.map((line) => line[0] ?? " ").join("");
  for (const { 1: removed = "", 2: added = "", index } of markers.matchAll(/(-+)(\+*)/g)) {
    for (let at = index; removed.length === added.length && at < index + removed.length; at++) {
      const [before, after] = [shown[at], shown[at + removed.length]];
      if (before && after) [before.twin, after.twin] = [after.text, before.text];
    }
  }
  return [{ kind: "heading", text: heading }, ...shown];
}

const LONGEST_COMPARED = 400;

/** A line in pieces, of which those that its twin lacks are `changed`. Two lines with little in common stay whole. */
export function piecesOf({ text, twin }: PatchLine): { text: string; changed: boolean }[] {
  const whole = [{ text, changed: false }];
  if (twin === undefined || text.length + twin.length > 2 * LONGEST_COMPARED) return whole;
  const pieces = diffWordsWithSpace(twin, text).filter(({ removed }) => !removed);
  const shared = pieces.reduce((sum, { added, value }) => sum + (added ? 0 : value.trim().length), 0);
  if (shared < Math.max(text.trim().length, twin.trim().length) / 3) return whole;
  return pieces.map(({ value, added }) => ({ text: value, changed: added }));
}
