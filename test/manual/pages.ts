import { globSync, readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";

const markdown = new MarkdownIt();

/** A heading's anchor, as GitHub makes it. */
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

export function readPage(path: string, text = readFileSync(path, "utf8")) {
  const blocks = markdown.parse(text, {});
  const inline = blocks.flatMap(({ children }) => children ?? []);
  return {
    path,
    anchors: blocks.flatMap(({ type }, at) => (type === "heading_open" ? [anchorOf(blocks[at + 1].content)] : [])),
    links: inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
    spans: inline.filter(({ type }) => type === "code_inline").map(({ content }) => content),
    fences: blocks.filter(({ type }) => type === "fence").map(({ info, content }) => ({ language: info, content })),
  };
}

export const readManual = () => globSync(["*.md", "docs/**/*.md"]).map((path) => readPage(path));
