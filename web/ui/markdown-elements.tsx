import MarkdownIt from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { reveal } from "../../src/platform/reveal.ts";
import { CodeBlock } from "./code.tsx";
import { ExternalLink } from "./link.tsx";

// Tokens become elements, and no HTML is ever parsed. The only attribute that a text can set is a link's address.

const parser = new MarkdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

type Token = ReturnType<typeof parser.parse>[number];

const DEEPEST = 20;

const KEPT_TAGS = new Set("p blockquote ul li strong em s table thead tbody tr th td".split(" "));

const attribute = (token: Token, name: string) => String(token.attrGet(name) ?? "");

function container(token: Token, children: ReactNode[]): ReactNode {
  const { tag, hidden } = token;
  const content = createElement(Fragment, null, ...children);
  if (tag === "a")
    return (
      <ExternalLink href={attribute(token, "href")} plain>
        {content}
      </ExternalLink>
    );
  if (tag === "ol") return <ol start={Number(attribute(token, "start") || 1)}>{content}</ol>;
  // Somebody else's headings are no part of the page's outline.
  if (/^h\d$/.test(tag)) return <p className={`heading ${tag}`}>{content}</p>;
  return KEPT_TAGS.has(tag) && !hidden ? createElement(tag, null, content) : content;
}

function leaf(token: Token): ReactNode {
  switch (token.type) {
    case "inline":
      return elementsOf(token.children ?? []);
    case "code_inline":
      return <code>{reveal(token.content)}</code>;
    case "fence":
    case "code_block":
      return <CodeBlock>{token.content}</CodeBlock>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    // Loading it would tell its host who is reading, and whatever a model put in its address.
    case "image":
      return <ExternalLink href={attribute(token, "src")}>{token.content || "image"}</ExternalLink>;
    default:
      return token.content;
  }
}

function elementsOf(tokens: Token[]): ReactNode {
  const top: ReactNode[] = [];
  const open: { token: Token; children: ReactNode[] }[] = [];
  for (const token of tokens) {
    // Emphasis can nest as deep as a text is long, and React would follow it until the stack ran out.
    if (token.level >= DEEPEST && token.nesting !== 0) continue;
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    (open.at(-1)?.children ?? top).push(closed ? container(closed.token, closed.children) : leaf(token));
  }
  return createElement(Fragment, null, ...top);
}

export default memo(({ text }: { text: string }) => elementsOf(parser.parse(text, {})));
