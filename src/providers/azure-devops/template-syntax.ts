import { posix } from "node:path";
import { ANY_FILE, followIncludes, type IncludeSyntax, type ReadFiles, stringsOf } from "../ci/includes.ts";

/** From the first expression to the last, which is wider than need be and quick to find. */
const EXPRESSIONS = /\$[{([].*[})\]]/s;

const SYNTAX: IncludeSyntax = {
  id: "azure-pipelines",
  mayInclude: (text) => text.includes("template"),
  namesIn: (document) => stringsOf(document, "template").map((name) => (name.length > 1024 ? ANY_FILE : name)),
  // A name is relative to its own file. After `@` comes a repository, which may be this one under any alias.
  place(name, from) {
    const [file = "", repository] = name.replace(EXPRESSIONS, ANY_FILE).replaceAll("\\", "/").split("@");
    if (file.startsWith(ANY_FILE)) return [ANY_FILE];
    const starts = file.startsWith("/") ? [""] : [posix.dirname(from), ...(repository === undefined ? [] : [""])];
    return starts.flatMap((start) => posix.join("/", start, file).slice(1) || []);
  },
};

export const templatesOf = (pipelines: string[], read: ReadFiles) => followIncludes(SYNTAX, pipelines, read);
