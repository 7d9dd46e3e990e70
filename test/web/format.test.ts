import { expect, test } from "vitest";
import { duration, money, relativeTime } from "../../web/ui/format.ts";

test.each([
  [0, "0ms"],
  [59_999, "59s"],
  [200_000, "3m 20s"],
  [3_600_000, "1h"],
  [90_000_000, "1d 1h"],
])("%d ms is %s", (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test("a time is told from now, and a clock that is a little ahead does not show", () => {
  const now = Date.UTC(2027, 0, 31);
  const told = [-5000, 5000, -200_000, 7_200_000].map((offset) => relativeTime(now + offset, now));
  expect(told).toEqual(["just now", "just now", "3m ago", "in 2h"]);
});

test("what cost something never shows as nothing", () => {
  expect([0, 0.001, 1234.5].map(money)).toEqual(["$0.00", "<$0.01", "$1,234.50"]);
});
