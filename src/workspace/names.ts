import { printable } from "../platform/text.ts";

/** A path in a working tree, one character for each byte, because a file's name need not be valid UTF-8. */
export type RawPath = string;

export function splitRaw(output: Buffer): RawPath[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinRaw(records: RawPath[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString("latin1");
}

export function fromRaw(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

/** What `node:fs` takes for `path` under `root`. */
export function onDisk(root: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(root)}/${path}`, "latin1");
}

/** The folders that lead to a path, outermost first: `a` and `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function shortRef(ref: string): string {
  return printable(ref.replace(/^refs\/(heads|tags)\//, ""));
}

/** A line about the repository at `path`, which is empty for the outermost one. */
export function about(path: string, line: string): string {
  return path ? `${printable(path)}: ${line}` : line;
}
