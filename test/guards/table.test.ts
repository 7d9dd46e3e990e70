import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { findingIn } from "./finding.ts";
import { GUARDS, promiseOf, without } from "./table.ts";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test.each(GUARDS)("the row for $name still fits its source and its test", (guard) => {
  const [file, title] = guard.test;
  transformSync(without(guard, read(guard.file)), { loader: "ts" });
  const contracts = [...read(file).matchAll(/from "\.\.(\/contracts\/.*)"/g)].map(([, path]) => `test${path}`);
  expect(
    [file, ...contracts].some((path) => read(path).includes(title)),
    `${file} has a test called "${title}"`,
  ).toBe(true);
});

test("each promise has several guards, and docs/security.md points to the tests of each", () => {
  const rows = read("docs/security.md").split("\n");
  for (const promise of "123456789") {
    const files = GUARDS.filter((guard) => promiseOf(guard) === promise).map(({ test }) => test[0]);
    const row = rows.find((line) => line.startsWith(`| ${promise} `));
    expect(files.length, `promise ${promise}`).toBeGreaterThan(3);
    expect(files.filter((file) => !row.includes(`(../${file})`))).toEqual([]);
  }
});

const ASSERTION = { name: "AssertionError", message: "expected 1 to be 2" };
const CRASH = { name: "TypeError", message: "x is not a function" };
const failed = (error) => [{ state: "failed", errors: [error] }];

test.each([
  ["passed", [{ state: "passed", errors: [] }], []],
  ["caught", failed(ASSERTION), []],
  ["caught", failed({ message: "Property failed after 3 tests", cause: ASSERTION }), []],
  ["broken", failed({ message: "Property failed after 3 tests", cause: CRASH }), []],
  ["broken", failed(CRASH), []],
  ["broken", [], [ASSERTION]],
  ["broken", [{ state: "pending", errors: [] }], []],
  ["timed out", failed({ message: "Test timed out in 30000ms." }), []],
  ["not run", [], []],
])("a run is %s with tests %j and other errors %j", (finding, tests, errors) => {
  expect(findingIn({ tests, errors })).toBe(finding);
});
