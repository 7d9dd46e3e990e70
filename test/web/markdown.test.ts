import * as fc from "fast-check";
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import Markdown from "../../web/ui/markdown-elements.tsx";

const render = (text: string) => renderToStaticMarkup(createElement(Markdown, { text }));

const link = (href: string, text: string) => `<a href="${href}" target="_blank" rel="noopener noreferrer">${text}</a>`;

test.each([
  ["emphasis and code", "**a** _b_ `<c>`", "<p><strong>a</strong> <em>b</em> <code>&lt;c&gt;</code></p>"],
  ["a list from its own number", "3. a\n4. b", '<ol start="3"><li>a</li><li>b</li></ol>'],
  ["a heading, outside the page's outline", "# a", '<p class="heading h1">a</p>'],
  ["a web link", "[a](https://example.com/x)", `<p>${link("https://example.com/x", "a")}</p>`],
  ["a file's name as no link", "see setup.py", "<p>see setup.py</p>"],
  ["a link into the dashboard as text", "[a](/sign-out)", "<p><span>a</span></p>"],
  ["a link to a program as text", "[a](vscode://file/x)", "<p><span>a</span></p>"],
  ["HTML as text", "<b onclick=x>a</b>", "<p>&lt;b onclick=x&gt;a&lt;/b&gt;</p>"],
  ["what would hide in code, spelled out", "```\na\u202eb\n```", '<pre class="code-block">a⟨U+202E⟩b</pre>'],
  ["what would hide in a line of code, spelled out", "`a\u202eb`", "<p><code>a⟨U+202E⟩b</code></p>"],
])("shows %s", (_what, text, html) => {
  expect(render(text)).toBe(html);
});

test("no text loads anything, runs anything, or leads anywhere but the web", async () => {
  const pieces = [
    ...["![i](", "[l](", "[r]: ", "[r]", ")", "<", ">", '"', " ", "\n", "\n\n", "`", "```", "|a|\n|:-|\n", "> ", "- "],
    ...["javascript:x", "JaVa&#83;cript:x", "data:text/html,x", "//e.test", "https://e.test/p", "img src=x", "script"],
  ];
  const inert =
    /^<\/?(p|span|em|strong|s|code|pre|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|br|hr|svg|path)\b|^<\/a>/;
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: "max" }).map((some) => some.join(""));
  await fc.assert(
    fc.property(texts, (text) => {
      const active = (render(text).match(/<[^>]*>/g) ?? []).filter(
        (tag) => !inert.test(tag) || / on\w+=|style=/.test(tag),
      );
      expect(
        active.filter((tag) => !/^<a href="https:\/\/[^"]*" target="_blank" rel="noopener noreferrer">$/.test(tag)),
      ).toEqual([]);
    }),
    { seed: 11, numRuns: 1000, examples: [["![i](https://e.test/p)"], ["[l](javascript:x)"]] },
  );
});

test("text that nests without end is still shown", () => {
  expect(render(`${"> ".repeat(5000)}a`)).toContain("<blockquote>");
  expect(render(`${"*".repeat(20_000)}a${"*".repeat(20_000)}`)).toMatch(/>a</);
});
