import * as fc from "fast-check";
import { expect, test } from "vitest";
import { excessIn, MOST_JSON_VALUES } from "./json.ts";

const nested = (levels: number, inner: string) => `${"[".repeat(levels)}${inner}${"]".repeat(levels)}`;
const list = (length: number) => `[${"1,".repeat(length - 1)}1]`;

test("values are counted", () => {
  expect(excessIn(list(MOST_JSON_VALUES))).toBeUndefined();
  expect(excessIn(list(MOST_JSON_VALUES + 1))).toBe("holds more than 1,000,000 values");
});

test("no text adds to the depth, or hides any", async () => {
  const texts = fc.string({ unit: fc.constantFrom(...'[]{}"\\,a') }).map((text) => JSON.stringify(text));
  await fc.assert(
    fc.property(texts, (text) => {
      expect(excessIn(`{${text}:${nested(99, text)},"b":[]}`)).toBeUndefined();
      expect(excessIn(`{${text}:${nested(100, text)}}`)).toBe("is nested more than 100 deep");
    }),
    { seed: 1 },
  );
});
