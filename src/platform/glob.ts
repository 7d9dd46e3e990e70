import { RE2JS } from "re2js";

// A session or a repository can write both a glob and the text for it. Glob libraries compile to JavaScript's regular
// expressions, on which `*a*a*a*a*a*a*a*a*b` can take minutes. RE2's time grows only with the two lengths.

/** `**` spans folders only as a whole part of a path, and is otherwise one star. */
const TOKEN = /(\/\*\*$|(?<=^|\/)\*\*(?:\/|$))|\*+|\[[!^]?[^[\]\\/]{1,200}\]|\{[^{}]{1,1000}\}|\\?./gsu;

const FOLDERS: Record<string, string> = { "/**": "(?:/.*)?", "**/": "(?:[^/]+/)*", "**": ".*" };

function sourceOf(glob: string): string {
  return glob.replace(TOKEN, (token, folders: string | undefined) => {
    if (folders) return FOLDERS[folders] ?? "";
    if (token.startsWith("*")) return "[^/]*";
    if (token === "?") return "[^/]";
    if (/^\[.+\]$/su.test(token)) return classOf(token.slice(1, -1));
    if (/^\{.*,.*\}$/su.test(token)) return `(?:${token.slice(1, -1).split(",").map(sourceOf).join("|")})`;
    return RE2JS.quote(token.replace(/^\\(?=.)/su, ""));
  });
}

function classOf(members: string): string {
  const negated = /^[!^]./su.test(members);
  const ranges = members.slice(Number(negated)).replace(/(.)-(.)|./gsu, (one, from = one, to = one) => {
    const [low, high] = [from, to].map((character) => character.codePointAt(0));
    return `\\x{${low.toString(16)}}-\\x{${Math.max(low, high).toString(16)}}`;
  });
  return negated ? `[^/${ranges}]` : `[${ranges}]`;
}

/** Whether a path matches any of these, in which `*`, `**`, `?`, `[a-z]` and `{a,b}` are special unless escaped. */
export function globMatcher(globs: string[], { anyCase = false } = {}): (path: string) => boolean {
  if (globs.length === 0) return () => false;
  const pattern = RE2JS.compile(globs.map(sourceOf).join("|"), RE2JS.DOTALL | (anyCase ? RE2JS.CASE_INSENSITIVE : 0));
  return (path) => pattern.testExact(path);
}

/** For names that often hold brackets and braces. */
export const withPlainBrackets = (glob: string) => glob.replace(/[[{\\]/g, "\\$&");
