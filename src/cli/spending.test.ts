import { expect, test } from "vitest";
import { describeBudget } from "./spending.ts";

test.each([
  [0.000012, "$0.000012"],
  [0.1, "$0.10"],
  [0.1234, "$0.1234"],
  [0.7 + 0.2 + 0.1, "$1.00"],
  [1234.567, "$1234.57"],
])("%d dollars are shown as %s", (usd, shown) => {
  expect(describeBudget({ usd })).toEqual([shown]);
});
