import { expect, test } from "vitest";
import { csvLine } from "./csv.ts";

test.each([
  ["=1+1", "'=1+1"],
  [" @a", "' @a"],
  ["a;=1+1;", "a;'=1+1;"],
  ['a;"+1', `a;'""+1`],
  ["a\n-1", "a\n'-1"],
  ["a\t=1", "a\t'=1"],
  ["a;b=1, -2\nc", "a;b=1, -2\nc"],
])("%j runs as no formula, wherever a spreadsheet parts the cells", (text, written) => {
  expect(csvLine(["first", text])).toBe(`"first","${written}"\r\n`);
});
