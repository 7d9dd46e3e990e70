import { Failure } from "../platform/failure.ts";
import { spellSize } from "../platform/text.ts";
import { parseHunks, unreadable } from "./diff-hunks.ts";
import type { Diff, DiffFile } from "./diff-types.ts";
import { languageOf } from "./probes/source/languages.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_DIFF_BYTES = 256 * 1024 * 1024;
/** A line costs several hundred bytes once it is parsed, however short it is. */
const MAX_LINES = 3_000_000;
/** Git's list of the changed files, which this is enough of for 200,000. */
const MAX_RECORD_BYTES = 32 * 1024 * 1024;
const SAMPLE_BYTES = 8000;

/** Every line of content has a marker before it, so no file can forge this. */
const NEXT_PATCH = Buffer.from("\ndiff --git ");
const END_OF_RECORDS = Buffer.from("\0\0");

const STATUSES: Record<string, DiffFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

interface Entry {
  file: DiffFile;
  /** The first line of its patch, unquoted, with a character for each byte. */
  header: string;
  /** How many patches git prints for it: two when a file becomes a link, or the reverse. */
  expected: number;
  seen: number;
}

/** Reads git's raw records, and then one patch after another. */
export class DiffParser {
  #entries: Entry[] | undefined;
  #next = 0;
  #piece: Buffer[] = [];
  #pieceBytes = 0;
  #keptBytes = 0;
  #keptLines = 0;
  /** The end of the last chunk, in which a boundary may have begun. */
  #tail: Buffer = Buffer.alloc(0);

  push(chunk: Buffer): void {
    let rest = Buffer.concat([this.#tail, chunk]);
    for (;;) {
      const inRecords = this.#entries === undefined;
      const at = rest.indexOf(inRecords ? END_OF_RECORDS : NEXT_PATCH);
      if (at < 0) break;
      this.#hold(rest.subarray(0, at + 1));
      this.#endPiece();
      rest = rest.subarray(at + (inRecords ? 2 : 1));
    }
    const safe = Math.max(0, rest.length - NEXT_PATCH.length);
    this.#hold(rest.subarray(0, safe));
    this.#tail = rest.subarray(safe);
  }

  finish(): Diff {
    this.#hold(this.#tail);
    if (this.#entries === undefined && this.#pieceBytes > 0) throw unreadable();
    this.#endPiece();
    // A working file that was only touched has a record and no patch.
    return { files: (this.#entries ?? []).filter(({ seen }) => seen > 0).map(({ file }) => file) };
  }

  #hold(bytes: Buffer): void {
    if (this.#entries === undefined || this.#pieceBytes <= MAX_FILE_BYTES) this.#piece.push(bytes);
    this.#pieceBytes += bytes.length;
    if (this.#entries === undefined && this.#pieceBytes > MAX_RECORD_BYTES)
      throw beyond(`${spellSize(MAX_RECORD_BYTES)} of file names`);
  }

  #endPiece(): void {
    const piece = Buffer.concat(this.#piece);
    const tooLarge = this.#pieceBytes > MAX_FILE_BYTES;
    [this.#piece, this.#pieceBytes] = [[], 0];
    if (this.#entries === undefined) this.#entries = parseRecords(piece.toString("latin1"));
    else if (piece.length > 0) this.#readPatch(this.#entries, piece, tooLarge);
  }

  #readPatch(entries: Entry[], patch: Buffer, tooLarge: boolean): void {
    const header = unquote(patch.toString("latin1", 0, patch.indexOf("\n")));
    let entry = entries[this.#next];
    while (entry && (entry.header !== header || entry.seen === entry.expected)) entry = entries[++this.#next];
    if (!entry) throw unreadable();
    entry.seen++;

    const { file } = entry;
    const encoding = encodingOf(patch, file.path);
    file.binary ||= encoding === "binary";
    file.tooLarge ||= tooLarge && !file.binary;
    if (file.binary || file.tooLarge) {
      file.hunks = [];
      return;
    }
    this.#keptBytes += patch.length;
    if (this.#keptBytes > MAX_DIFF_BYTES) throw beyond(`${spellSize(MAX_DIFF_BYTES)} of text`);
    const text = encoding === "utf-16" ? narrow(patch) : patch.toString();
    this.#keptLines += linesIn(text);
    if (this.#keptLines > MAX_LINES) throw beyond(`${MAX_LINES.toLocaleString("en")} lines, with those around them`);
    file.hunks = file.hunks.concat(parseHunks(text));
  }
}

function beyond(limit: string): Failure {
  return new Failure({
    code: "diff-too-large",
    message: `The change holds more than ${limit}, which is more than Purser reviews.`,
    fix: "Split it, choose a nearer base, or have git ignore the files that do not belong in it.",
  });
}

/** The probes end a line at a lone carriage return too. */
function linesIn(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  for (let at = text.indexOf("\r"); at >= 0; at = text.indexOf("\r", at + 1)) if (text[at + 1] !== "\n") lines++;
  return lines;
}

function parseRecords(text: string): Entry[] {
  const fields = text.split("\0");
  const entries: Entry[] = [];
  const decode = (bytes: string) => Buffer.from(bytes, "latin1").toString();
  for (let at = 0; at < fields.length - 1; ) {
    const [, oldMode, newMode, letter] = /^:(\d{6}) (\d{6}) \S+ \S+ ([A-Z])/.exec(fields[at++] ?? "") ?? [];
    if (!letter) throw unreadable();
    const from = fields[at++] ?? "";
    const to = letter === "R" ? (fields[at++] ?? "") : from;
    const file: DiffFile = {
      path: decode(to),
      ...(letter !== "A" && { oldPath: decode(from), oldMode }),
      ...(letter !== "D" && { newPath: decode(to), newMode }),
      status: STATUSES[letter] ?? "modified",
      binary: false,
      submodule: (letter === "D" ? oldMode : newMode) === "160000",
      tooLarge: false,
      hunks: [],
    };
    entries.push({ file, header: `diff --git a/${from} b/${to}`, expected: letter === "T" ? 2 : 1, seen: 0 });
  }
  return entries;
}

/** Git quotes a name that holds a quote or a backslash, so each of those here is git's own. */
function unquote(header: string): string {
  return header.replace(/"|\\([0-7]{3}|.)/g, (_, escaped = "") =>
    escaped.length === 3 ? String.fromCharCode(Number.parseInt(escaped, 8)) : (ESCAPES[escaped] ?? escaped),
  );
}

/** A null byte in a comment must not hide a program, so a file that is named or starts like one is never binary. */
function encodingOf(patch: Buffer, path: string): "utf-8" | "utf-16" | "binary" {
  if (!patch.includes(0)) return "utf-8";
  const start = patch.indexOf("\n", patch.indexOf("\n@@ ") + 1) + 1;
  const sample = patch.toString("latin1", start, start + SAMPLE_BYTES).replace(/\n\\ No newline.*/g, "");
  const pairs = sample.match(/[\t\r -~]\0/g)?.length ?? 0;
  if (pairs > sample.length / 3 && !sample.includes("\0\0\0")) return "utf-16";
  return languageOf(path) !== undefined || /^.#!/.test(sample) ? "utf-8" : "binary";
}

/** Git splits UTF-16 in the middle of a character. What is ASCII survives this, and the probes need no more. */
function narrow(patch: Buffer): string {
  const bytes = patch.toString("latin1").replace(/\0|(?<=\n.)(?:\xff\xfe|\xfe\xff)/g, "");
  return Buffer.from(bytes, "latin1").toString();
}
