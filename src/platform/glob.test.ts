import * as fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { globMatcher, withPlainBrackets } from "./glob.ts";

const joined = (pieces: string[], separator: string) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 3 }).map((all) => all.join(separator));

test("a glob means what it does to picomatch", async () => {
  const globs = joined(["a", "b", "*", "a*", "*.b", "?", "[ab]", "[a-b]b", "{a,.b}", "a*b*"], "/");
  const spanning = fc.tuple(fc.constantFrom("", "**/", "a/**/"), globs).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(spanning, joined(["a", "b", "ab", ".b", "a.b"], "/"), (glob, path) => {
      expect(globMatcher([glob])(path)).toBe(picomatch.isMatch(path, glob, { dot: true, fastpaths: false }));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  ["fix/**", "fix/a/b", true],
  ["fix/**", "fixes", false],
  ["**", "a/b", true],
  ["fix**", "fix/a", false],
  ["a[!b]c", "a/c", false],
  ["a[!b]c", "aac", true],
  ["[z-a](|+", "z(|+", true],
  [withPlainBrackets("[id]/{a,b}*"), "[id]/{a,b}c", true],
  [withPlainBrackets("[id]*"), "i", false],
  [`${"*a".repeat(50)}*b`, "a".repeat(1000), false],
])("row %#", (glob, path, matches) => {
  expect(globMatcher([glob])(path)).toBe(matches);
});

test("any text is a glob", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."*?[]{},!^-\\/a\n😀") });
  await fc.assert(
    fc.property(text, (glob) => void globMatcher([glob])("a")),
    { seed: 1, numRuns: 1000 },
  );
});
