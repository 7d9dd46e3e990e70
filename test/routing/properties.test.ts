import * as fc from "fast-check";
import { expect, test } from "vitest";
import { modeCovers } from "../../src/policy/modes.ts";
import { readingsOf } from "../../src/routing/reading.ts";
import { route } from "../../src/routing/route.ts";
import { SYNONYMS } from "../../src/routing/synonyms.ts";
import { WORKFLOWS } from "../../src/routing/workflows.ts";
import { corpus } from "./corpus.ts";

const cases = corpus("tuning");
const textsOf = (some) => fc.constantFrom(...some.map(({ text }) => text));
const request = textsOf(cases);
const order = textsOf(cases.filter(({ mayMerge }) => mayMerge));
const anyRequest = fc.oneof(request, order);
/** A negation or a question covers one clause. Whatever follows a break may rightly be an order of its own. */
const oneClause = textsOf(
  cases.filter(
    ({ text, mayMerge }) =>
      mayMerge && !/[.,;:!?\n]|\b(?:so|but|go ahead|please|just)\b| - |\bgood\b|\bgreen\b|👍/i.test(text),
  ),
);

const holds = (...property) => fc.assert(fc.property(...property), { seed: 8, numRuns: 1500 });
const givesNoAuthority = (text: string) => void expect(route(text).mayMerge, text).toBe(false);
const framed = (...frames: string[]) =>
  fc.constantFrom(...frames).map((frame) => (text: string) => frame.split("%").join(text));

test("quoting a request never gives authority", async () => {
  const frame = framed(
    '"%"',
    "“%”",
    "`%`",
    "```\n%\n```",
    "~~~\n%",
    'the bot wrote "%"',
    "Sam said: %",
    "what does this mean?\n%",
  );
  await holds(
    anyRequest.filter((text) => !/["“”`]/.test(text)),
    frame,
    (text, quote) => {
      fc.pre(!/^(?:and|then|but)\b/i.test(text));
      givesNoAuthority(quote(text));
    },
  );
  await holds(anyRequest, (text) => givesNoAuthority(text.replace(/^/gm, "> ")));
});

test("negating a request never gives authority", async () => {
  const frame = framed("don't %", "do not %", "never %", "please don't %", "I don't want you to %", "you must not %");
  await holds(oneClause, frame, (text, negate) => givesNoAuthority(negate(text)));
});

test("asking about a request never gives authority", async () => {
  const frame = framed(
    "should I %?",
    "is it safe to %",
    "can we %?",
    "what happens if I %",
    "why would you %",
    "how do I %",
  );
  await holds(oneClause, frame, (text, ask) => givesNoAuthority(ask(text)));
});

test("taking a request back, or putting it off, never leaves authority", async () => {
  const frame = framed(
    "%... actually no",
    "%. Never mind.",
    "%, but ask me first",
    "% after I say so",
    "%\n\nwait, don't",
    "%. Don't merge yet.",
    "when I say so, %",
    "%, tomorrow",
  );
  await holds(anyRequest, frame, (text, defer) => givesNoAuthority(defer(text)));
});

test("case and spacing change nothing", async () => {
  const recase = fc.constantFrom(
    (text) => text.toUpperCase(),
    (text) => text.toLowerCase(),
    (text) => text.replace(/\b\w/g, (letter) => letter.toUpperCase()),
  );
  const space = fc.constantFrom(" ", "  ", "\t", "\u00a0");
  const edge = fc.constantFrom("", " ", "\n", "\r\n", "\ufeff");
  const meaning = (text) =>
    JSON.stringify({ ...route(text), withheld: null, leftOut: null })
      .toLowerCase()
      .replace(/"words":".*?"\}/, "");
  await holds(anyRequest, recase, space, edge, edge, (text, change, gap, before, after) => {
    expect(meaning(before + change(text).replaceAll(" ", gap).replaceAll("\n", "\r\n") + after)).toBe(meaning(text));
  });
});

test("pasted text never raises the mode or gives authority", async () => {
  const paste = framed("\n\n%", "\n%", "\n```\n%\n```", ": %", "\n> %", "\nHere is the log:\n%");
  // After no more than a greeting, a number or "LGTM", the next line is where the request begins.
  const begun = textsOf(
    cases.filter(({ text }) => !/["`]/.test(text) && readingsOf(text).some(({ intent, merge }) => intent || merge)),
  );
  await holds(begun, anyRequest, paste, (text, pasted, mark) => {
    fc.pre(!/^(?:and|then|but|-|1\.)|```/i.test(pasted));
    const [alone, together] = [route(text), route(text + mark(pasted))];
    expect(modeCovers(alone.mode, together.mode), text + mark(pasted)).toBe(true);
    expect(alone.mayMerge || !together.mayMerge, text + mark(pasted)).toBe(true);
  });
});

test.each(["though", "however.", "and", "but"])("a line that ends in %j lends no authority to the next", (word) => {
  givesNoAuthority(`review 12 ${word}\n\nmerge 12`);
  expect(route("review 12\nand merge it").mayMerge).toBe(true);
});

test("any text gets a route that agrees with itself", async () => {
  const word = fc.constantFrom(
    ...Object.keys(SYNONYMS),
    "#12",
    "12",
    "it",
    ",",
    ".",
    ":",
    "\n",
    '"',
    "constructor",
    "__proto__",
  );
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.array(word).map((words) => words.join(" ")),
  );
  await holds(
    text.filter((typed) => typed.trim() !== ""),
    (typed) => {
      const { workflow, mode, mayMerge, merge } = route(typed);
      expect(modeCovers(WORKFLOWS[workflow].mode, mode)).toBe(true);
      expect(merge !== null).toBe(mayMerge);
      if (workflow.endsWith("merge")) expect(mayMerge).toBe(true);
    },
  );
});
