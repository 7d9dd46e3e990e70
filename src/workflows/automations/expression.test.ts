import { expect, test } from "vitest";
import { Expression } from "./expression.ts";

const valueFor = (expression: string, text: string) =>
  new Expression(expression).valueIn({ values: { event: { text } } });

// JavaScript's engine would never finish the first three.
test.each([
  ['event.text.matches("^(a+)+$")', false],
  ['[event.text].exists(each, each.matches("^(a|a)*$"))', false],
  ['{"key": event.text.matches("^(a+)" + "+$")}.key', false],
  ['event.text.matches("(?i)A!")', true],
])("%s takes time in step with its text", (expression, value) => {
  expect(valueFor(expression, `${"a".repeat(5000)}!`)).toBe(value);
});

test("a pattern that RE2 lacks is refused when the file is read", () => {
  expect(() => new Expression('event.text.matches("a(?=b)")')).toThrow("(?=");
});

const doubled = (start: string, twice: string) => `[${start}]${`.map(a, ${twice})`.repeat(40)}[0].size()`;

test.each([
  ["a sum that doubles", doubled("event.text", "a + a"), "more than 10,000,000 characters and items"],
  ["an encoding that doubles", doubled("event.text", "bytes(a).hex()"), "more than 10,000,000 characters and items"],
  ["loops inside loops", `cel.bind(l, event.text.split(""), ${"l.all(a, ".repeat(4)}true)))))`, "more than 1 s"],
])("%s is stopped, and the limit named", (_what, expression, limit) => {
  const problem = { message: expect.stringContaining(limit), fix: expect.stringContaining("less to go through") };
  expect(() => valueFor(expression, "a".repeat(5000))).toThrow(
    expect.objectContaining({ problem: expect.objectContaining(problem) }),
  );
  expect(valueFor('(event.text + "," + string(1 + 2)).split(",").join("-")', "a")).toBe("a-3");
});
