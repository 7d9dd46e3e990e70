import * as fc from "fast-check";
import { expect, test } from "vitest";
import { chooseRelease } from "./choice.ts";

test.each([
  ["1.9.0", "1.10.0", true],
  ["1.0.0-rc.1", "1.0.0", true],
  ["1.0.0", "1.0.0", false],
  ["1.10.0", "1.9.0", false],
  ["1.1.0-rc.1", "1.0.5", false],
  ["1.0.0", "2.0.0-rc.1", false],
  ["1.0.0", "undefined", false],
  ["1.0.0", "v2.0.0", false],
  ["1.0.0", "2.0.0 || file:/tmp/x", false],
])("from %s, %s is taken: %s", (current, version, take) => {
  expect(chooseRelease(current, { version }).take).toBe(take);
});

test("of two versions, only the lower is ever left for the other", async () => {
  const parts = fc.array(fc.nat(12), { minLength: 3, maxLength: 3 });
  const rank = (version) => version.reduce((sum, part) => sum * 100 + part);
  const property = fc.property(parts, parts, (from, to) => {
    expect(chooseRelease(from.join("."), { version: to.join(".") }).take).toBe(rank(to) > rank(from));
  });
  await fc.assert(property, { seed: 11 });
});
