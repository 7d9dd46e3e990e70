import { accessSync, constants, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errnoOf } from "../../platform/failure.ts";
import { lineAt, Unusable } from "./unusable.ts";

const BYTE_ORDER_MARK = "\ufeff";
const LARGEST_BYTES = 64 * 1024 * 1024;

export interface TextFile {
  text: string;
  /** A byte order mark, or nothing. */
  mark: string;
}

/** Undefined when there is none. Only UTF-8 is taken, since anything else would not be written back as it was. */
export function readTextFile(path: string): TextFile | undefined {
  if (!existsSync(path)) {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    throw new Unusable(undefined, "it is a link to a file that does not exist");
  }
  const stat = statSync(path);
  if (!stat.isFile() || stat.size > LARGEST_BYTES) throw new Unusable(undefined, "it is not a file of at most 64 MB");
  const bytes = readFileSync(path);
  const whole = bytes.toString();
  if (whole.includes("\0") || !bytes.equals(Buffer.from(whole))) {
    const line = lineAt(whole, whole.search(/[\0\ufffd]/));
    throw new Unusable(line, "this is not UTF-8 text", "Save the file as UTF-8, then run this again.");
  }
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  return { text: whole.slice(mark.length), mark };
}

/** Replacing a file needs only its folder's leave, but a file that was made read-only was made so on purpose. */
export function requireWritable(path: string): void {
  if (!existsSync(path)) return;
  try {
    accessSync(dirname(realpathSync(path)), constants.W_OK);
    if (statSync(path).mode & 0o200) return;
  } catch (error) {
    if (!errnoOf(error)) throw error;
  }
  const fix =
    "Make it writable, or make the change wherever the file is generated. docs/sessions/your-own-agent.md shows it.";
  throw new Unusable(undefined, "it is read-only", fix);
}

/** The folders that writing this file would make, innermost first. */
export function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) ? [] : [folder, ...missingFolders(folder)];
}

/** All at once, through any link, and keeping an existing file's owner and permissions. */
export function writeTextFile(path: string, text: string, newMode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, text, existsSync(path) ? {} : { mode: newMode });
}
