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
