import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type Document, isAlias, isScalar, type Node, parseAllDocuments, visit } from "yaml";
import type { FileSet, FileText } from "../../roles/provider.ts";

// A pipeline's definition can pull in other files of the repository. Where it is not plain which, every YAML file counts.

export const ANY_FILE = "**";
const MOST_PATTERNS = 500;
/** Parsing holds up the proxy, and a session can write the text. */
const MOST_CHARACTERS = 1024 * 1024;

/** A wildcard stands for no other kind of file. */
const YAML = /\.ya?ml$/;
/** With these, a text can hold a word without spelling it. */
const ESCAPE = /\\[xuU]/;

const parsed = new LRUCache<string, string[]>({ max: 1000 });

/** How one CI service's definitions name other files. */
export interface IncludeSyntax {
  id: string;
  /** False only for a text that names none, which is then not parsed. */
  mayInclude(text: string): boolean;
  /** It depends on the document alone, since it is remembered by `id`. */
  namesIn(document: Document): string[];
  /** The patterns, from the repository's root, that a name in the file `from` can stand for. */
  place(name: string, from: string): string[];
}

export interface WantedFiles extends FileSet {
  /** Undefined when there is a wildcard among them. */
  paths: string[] | undefined;
}

/** Gives undefined when it cannot find them all. */
export type ReadFiles = (files: WantedFiles) => Promise<FileText[] | undefined>;

/** `roots` and all that they include, however indirectly. */
export async function followIncludes(syntax: IncludeSyntax, roots: string[], read: ReadFiles): Promise<FileSet> {
  const patterns = new Set(roots);
  const everything = () => filesMatching([...roots, ANY_FILE]);
  let characters = 0;
  for (let fresh = roots; fresh.length > 0; ) {
    const files = (await read(filesMatching(fresh)))?.filter(
      ({ text }) => syntax.mayInclude(text) || ESCAPE.test(text),
    );
    for (const text of new Set(files?.map((file) => file.text))) characters += text.length;
    if (!files || characters > MOST_CHARACTERS) return everything();
    const found = files.flatMap(({ path, text }) =>
      namesIn(syntax, text).flatMap((name) => (name === ANY_FILE ? name : syntax.place(name, path))),
    );
    fresh = [...new Set(found)].filter((pattern) => !patterns.has(pattern));
    for (const pattern of fresh) patterns.add(pattern);
    if (patterns.has(ANY_FILE) || patterns.size > roots.length + MOST_PATTERNS) return everything();
  }
  return filesMatching([...patterns]);
}

/** Only what comes before the first wildcard and after the last is compared, so no pattern is slow to match. */
function filesMatching(patterns: string[]): WantedFiles {
  const depthOf = (path: string) => path.split("/").length;
  const sets = patterns.map((written): FileSet => {
    const pattern = written.toLowerCase();
    const [start = "", ...rest] = pattern.split("*");
    const end = rest.at(-1);
    const anyDepth = pattern.includes("**");
    const depth = depthOf(pattern);
    if (end === undefined) return { has: (path) => path === pattern, reaches: (at) => pattern.startsWith(`${at}/`) };
    return {
      has: (path) =>
        path.startsWith(start) && `/${path}`.endsWith(end) && YAML.test(path) && (anyDepth || depthOf(path) === depth),
      reaches: (at) => start.startsWith(`${at}/`) || (at.startsWith(start) && (anyDepth || depthOf(at) < depth)),
    };
  });
  return {
    paths: patterns.some((pattern) => pattern.includes("*")) ? undefined : patterns,
    has: (path) => sets.some((set) => set.has(path.toLowerCase())),
    reaches: (folder) => sets.some((set) => set.reaches(folder.toLowerCase())),
  };
}

function namesIn(syntax: IncludeSyntax, text: string): string[] {
  const key = `${syntax.id} ${hash("sha256", text)}`;
  const names = parsed.get(key) ?? parse(syntax, text);
  parsed.set(key, names);
  return names;
}

function parse(syntax: IncludeSyntax, text: string): string[] {
  try {
    const documents = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false });
    // The service's own parser may accept what this one does not.
    if (documents.some(({ errors }) => errors.length > 0)) return [ANY_FILE];
    const names = [...new Set(documents.flatMap(syntax.namesIn))];
    return names.length > MOST_PATTERNS ? [ANY_FILE] : names;
  } catch (error) {
    if (error instanceof RangeError) return [ANY_FILE];
    throw error;
  }
}

/** The values that `key` has anywhere in a document, and a way from an alias to what it stands for. */
export function valuesOf(document: Document, key: string) {
  const anchors = new Map<string, Node>();
  const targets = new Map<unknown, Node | undefined>();
  const values = new Set<unknown>();
  visit(document, {
    Node(_key, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
    Pair(_key, pair) {
      if (isScalar(pair.key) && pair.key.value === key) values.add(pair.value);
    },
  });
  return { values, resolve: (value: unknown) => targets.get(value) ?? value };
}

export function stringsOf(document: Document, key: string): string[] {
  const { values, resolve } = valuesOf(document, key);
  return [...values]
    .map(resolve)
    .flatMap((node) => (isScalar(node) && typeof node.value === "string" ? node.value.trim() : []));
}
