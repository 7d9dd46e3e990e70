import { posix } from "node:path";
import { type GitOptions, runGit, tryGit } from "../git/run.ts";
import { globMatcher } from "../platform/glob.ts";
import { parseSettingsTable } from "../platform/toml.ts";
import { type ReviewSettings, reviewSettingsSchema } from "../policy/settings.ts";
import { parentsOf } from "../workspace/names.ts";

// What the repository says about its reviews is read from the base branch's tip, so a change cannot loosen its own.

/** In the root, and in any folder on the way to a changed file. */
const GUIDELINE_NAME = /^(review|agents|claude|gemini|contributing)\.md$/i;
const USUAL_GUIDELINES = [".github/copilot-instructions.md", "{.github,docs}/contributing.md"];
const GUIDELINE_CHARACTERS = 40_000;

export async function reviewSettingsAt(tip: string, git: GitOptions): Promise<ReviewSettings> {
  const { ok, stdout } = await tryGit(["cat-file", "blob", `${tip}:purser.toml`], git);
  return parseSettingsTable(
    "the base branch's purser.toml",
    ok ? stdout : Buffer.alloc(0),
    "review",
    reviewSettingsSchema,
  );
}

/** As in .gitignore, a pattern with no slash matches at any depth, and one that names a folder matches all that is in it. */
export function matcherOf(patterns: string[], anyCase = false): (path: string) => boolean {
  const globs = patterns.map((pattern) => {
    const bare = pattern.replace(/\/$/, "");
    return `${bare.includes("/") ? bare.replace(/^\//, "") : `**/${bare}`}/**`;
  });
  return globMatcher(globs, { anyCase });
}

export interface Guideline {
  path: string;
  /** Absent when there was no room for it. */
  text?: string;
}

export async function guidelinesAt(tip: string, changed: string[], settings: ReviewSettings, git: GitOptions) {
  const folders = new Set([".", ...changed.flatMap(parentsOf)]);
  const [named, usual] = [matcherOf(settings.guidelines), matcherOf(USUAL_GUIDELINES, true)];
  const listing = (await runGit(["ls-tree", "-r", "-l", "-z", tip], git)).toString().split("\0");
  const files = listing.flatMap((entry) => {
    // A link, as CLAUDE.md often is, is left for the file that it names.
    const [, id = "", size, path = ""] = /^100\d{3} blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
    const applies = GUIDELINE_NAME.test(posix.basename(path)) && folders.has(posix.dirname(path));
    return id && (applies || named(path) || usual(path)) ? [{ id, path, size: Number(size) }] : [];
  });

  const guidelines: Guideline[] = [];
  let room = GUIDELINE_CHARACTERS;
  for (const { id, path, size } of files.toSorted((a, b) => Number(named(b.path)) - Number(named(a.path)))) {
    const fits = size <= room;
    if (fits) room -= size;
    guidelines.push({ path, text: fits ? (await runGit(["cat-file", "blob", id], git)).toString() : undefined });
  }
  return guidelines;
}
