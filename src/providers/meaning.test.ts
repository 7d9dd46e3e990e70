import { expect, test } from "vitest";
import { ciPathMatcher, isMergeCommand, isMergeLabel, isSelf, replying, resolving } from "./meaning.ts";

const authors = {
  developer: { login: "Developer", isBot: false },
  colleague: { login: "colleague", isBot: false },
  deleted: { login: undefined, isBot: false },
  bot: { login: "linter", isBot: true },
};

test.each([
  [["bot"], "reply-to-bot", "resolve-thread"],
  [["bot", "developer"], "reply-to-bot", "resolve-bot-thread"],
  [["bot", "developer", "bot"], "reply-to-bot", "resolve-thread"],
  [["bot", "colleague", "developer"], "reply-to-person", "resolve-thread"],
  [["deleted", "developer"], "reply-to-person", "resolve-thread"],
  [["developer"], "comment", "resolve-thread"],
  [[], "reply-to-person", "resolve-thread"],
])("in a thread by %j, a reply is %s and resolving is %s", (names, reply, resolve) => {
  const thread = names.map((name) => authors[name]);
  expect([replying(thread, "developer"), resolving(thread, "developer")]).toEqual([reply, resolve]);
});

test("an unknown account owns nothing", () => {
  expect(isSelf(undefined, undefined)).toBe(false);
});

test.each([
  ["bors r+", true],
  ["Looks good.\r\n@bors r=colleague", true],
  ["bors merge", true],
  ["@Mergifyio queue", true],
  ["@dependabot squash and merge", true],
  ["@pytorchbot merge -f", true],
  ["Thanks!\n  /merge", true],
  ["/trunk merge", true],
  ["/lgtm", true],
  ["/hold cancel", true],
  ["/lgtm cancel", false],
  ["@dependabot rebase", false],
  ["bors try", false],
  ["Please merge this when ready", false],
  ["See src/merge.ts and the neighbors r+w bits", false],
])("%j is a merge command: %s", (text, merges) => {
  expect(isMergeCommand(text)).toBe(merges);
});

test.each([" ", "\n", "@a", "bors ", "/"])("a megabyte of %j is read in linear time", (unit) => {
  const before = process.threadCpuUsage();
  expect(isMergeCommand(unit.repeat(2 ** 20 / unit.length))).toBe(false);
  expect(process.threadCpuUsage(before).user / 1000).toBeLessThan(3000);
});

test.each([
  ["automerge", true],
  ["Status: Ready to Merge", true],
  [":rocket: merge-when-green", true],
  ["🚀 auto-merge", true],
  ["do-not-merge", false],
  ["merge conflict", false],
])("the label %j triggers a merge: %s", (label, merges) => {
  expect(isMergeLabel(label)).toBe(merges);
});

test.each([
  [".github/workflows/ci.yml", true],
  ["/./.GitHub//workflows\\ci.yml", true],
  ["docs/../.github/workflows/ci.yml", true],
  [".github/workflows/c\ni.yml", true],
  [".github", true],
  ["ci/[prod].yml", true],
  [".github/CODEOWNERS", false],
  ["docs/.github/workflows/ci.yml", false],
])("%s defines CI: %s", (path, defines) => {
  expect(ciPathMatcher([".github/workflows/**", "ci/[prod].yml"])(path)).toBe(defines);
});
