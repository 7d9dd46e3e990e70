import { expect, test } from "vitest";
import { createConnector } from "./index.ts";
import { BEARER, operation } from "./operation.ts";

function allows(pattern: string, path: string): boolean {
  const operations = [operation("read", "GET", pattern)];
  const connector = createConnector({ id: "tracker" }, { hosts: ["tracker.test"], header: BEARER, operations });
  const segments = path.split("/").filter(Boolean).map(decodeURIComponent);
  const { actions } = connector.classify({ method: "GET", path, segments, query: new URLSearchParams() });
  return actions[0].name === "call";
}

test.each([
  ["/items/*", "/items/7", true],
  ["/items/*", "/items", false],
  ["/items/*", "/items/7/keys", false],
  ["/items/*", "/items/7%2Fkeys", false],
  ["/items/**", "/items", true],
  ["/items/**", "/items/7/keys", true],
  ["/items/*/**", "/items/7", false],
  ["/items/*/**", "/items/7/keys", true],
  ["/**/keys", "/keys", false],
  ["/**/keys", "/items/7/keys", true],
  ["/*", "/", false],
  ["/**", "/", true],
  ["/{v1,v2}/{*,*/*}:run", "/v2/a/b:run", true],
  ["/items[1](a|b)", "/items[1](a|b)", true],
  ["/items[1]", "/items1", false],
])("the operation %s covers %s: %s", (pattern, path, covered) => {
  expect(allows(pattern, path)).toBe(covered);
});

test("a path that nearly matches many stars is refused at once", () => {
  expect(allows(`/${"*a".repeat(20)}*b`, `/${"a".repeat(2000)}`)).toBe(false);
});
