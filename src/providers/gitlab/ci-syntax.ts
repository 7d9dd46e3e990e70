import { posix } from "node:path";
import { type Document, isAlias, isMap, isScalar, isSeq } from "yaml";
import { ANY_FILE, followIncludes, type IncludeSyntax, type ReadFiles, valuesOf } from "../ci/includes.ts";

const VARIABLE = /\$\[\[[^[\]]*\]\]|\$\{\w+\}|\$\w+|%\w+%/g;
/** The keys of an entry that name no file of a repository. */
const NOT_FILES = new Set("rules inputs remote template artifact job project ref cache integrity".split(" "));

const SYNTAX: IncludeSyntax = {
  id: "gitlab",
  mayInclude: (text) => text.includes("include"),
  namesIn: patternsIn,
  place: (pattern) => [pattern],
};

export const includedBy = (root: string, read: ReadFiles) => followIncludes(SYNTAX, [root], read);

/** A job that starts a child pipeline has an `include` of its own, so the key counts wherever it is. */
function patternsIn(document: Document): string[] {
  const { values: entries, resolve } = valuesOf(document, "include");
  const patterns: string[] = [];
  // What an entry holds joins the set while it is being walked.
  for (const entry of entries) {
    if (isAlias(entry)) entries.add(resolve(entry));
    else if (isScalar(entry)) patterns.push(...localPattern(entry.value));
    else if (isSeq(entry) && entry.tag === "!reference") patterns.push(ANY_FILE);
    else if (isSeq(entry)) for (const item of entry.items) entries.add(item);
    else if (isMap(entry)) {
      for (const { key, value } of entry.items) {
        if (String(key) === "component") patterns.push(...componentPatterns(value));
        else if (!NOT_FILES.has(String(key))) entries.add(value);
      }
    }
  }
  return patterns;
}

function localPattern(written: unknown): string[] {
  if (typeof written !== "string" || /^https?:\/\//i.test(written)) return [];
  const pattern = posix.join("/", written.trim().replace(VARIABLE, ANY_FILE)).slice(1);
  return pattern ? [pattern] : [];
}

/** A project can use its own components, as `HOST/PROJECT/NAME@VERSION`. */
function componentPatterns(value: unknown): string[] {
  const name = isScalar(value) ? posix.basename(String(value.value).split("@", 1)[0] ?? "") : ANY_FILE;
  return [`templates/${name}.yml`, `templates/${name}/template.yml`].flatMap(localPattern);
}
