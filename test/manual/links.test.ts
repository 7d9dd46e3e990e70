import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { expect, test } from "vitest";
import { readManual, readPage } from "./pages.ts";

const pages = readManual();

function leadsNowhere(link: string): boolean {
  const [path, anchor] = link.split("#");
  if (anchor === undefined) return !existsSync(path);
  return !pages.find((page) => page.path === path)?.anchors.includes(anchor);
}

const targetsOf = ({ path, links }) =>
  links
    .filter((link) => !/^\w+:/.test(link))
    .map((link) => (link.startsWith("#") ? path + link : join(dirname(path), link)));

test("every link leads to a file, and to a heading that it has", () => {
  const broken = (page) => targetsOf(page).filter(leadsNowhere);
  expect(pages.flatMap((page) => broken(page).map((target) => `${page.path}: ${target}`))).toEqual([]);

  const sample = readPage("docs/a.md", "[a](gate.md#in-ci) [b](gate.md#absent) ![c](absent.png)");
  expect(broken(sample)).toEqual(["docs/gate.md#absent", "docs/absent.png"]);
});

test("every page is in the README's table", () => {
  const listed = targetsOf(readPage("README.md")).map((target) => target.split("#")[0]);
  expect(pages.map(({ path }) => path).filter((path) => path !== "README.md" && !listed.includes(path))).toEqual([]);
});

test("every page that a message names exists", () => {
  const named = globSync("{src,web}/**/*.{ts,tsx}", { exclude: ["**/*.test.ts"] }).flatMap(
    (path) => readFileSync(path, "utf8").match(/(?<![\w/])docs\/[a-z/-]+\.md(#[\w-]+)?/g) ?? [],
  );
  expect(named.length).toBeGreaterThan(5);
  expect(named.filter(leadsNowhere)).toEqual([]);
});
