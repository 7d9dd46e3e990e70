import { shortId } from "../../git/object-id.ts";
import { counted } from "../../platform/text.ts";
import type { CommentStyle, InlineComment } from "../../roles/forge.ts";
import type { Batch, Book, Entry } from "../ledger/entries.ts";
import { inState, reportOf } from "../ledger/passes.ts";
import { effortOf, exitOf, gistOf, labelOf, placeOf, verdictOf } from "../render/words.ts";
import { codeBlock, codeSpan, exactBlock, fitting, oneLine, prose } from "./markdown.ts";

const MOST_INLINE = 10;
const LONGEST = { title: 200, explanation: 3000, suggestion: 4000, command: 1000, output: 1000, sentence: 300 };

/** For headings and the signature. */
const SPARE = 5000;

/** Markers count only as the first line, which no model's text ever is. */
export const STATUS_MARKER = "<!-- purser-status -->";
export const batchMarker = (batch: string) => `<!-- purser-findings ${batch} -->`;
export const findingMarker = (batch: string, id: string) => `<!-- purser-finding ${batch} ${id} -->`;

const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n\n");

const titleOf = ({ title }: Entry) => oneLine(title, LONGEST.title);

function proofOf({ reproduction, confidential, challenge }: Entry): string | undefined {
  if (!reproduction)
    return challenge?.conclusion === "unsettled" ? "A second look could neither confirm nor refute this." : undefined;
  const ran = `Purser ran a reproduction on ${shortId(reproduction.commit)}`;
  if (confidential) return `${ran}. Its details were shown only to the person who asked for the review.`;
  const { command, output, files = {} } = reproduction;
  const needs =
    Object.keys(files).length > 0 ? ` It uses ${counted(Object.keys(files).length, "file")} written for it.` : "";
  return paragraphs(
    `<details><summary>${ran}, which ${exitOf(reproduction)}.${needs}</summary>`,
    codeBlock(`$ ${command.slice(0, LONGEST.command)}\n${gistOf(output, LONGEST.output)}`.trimEnd()),
    "</details>",
  );
}

/** A forge's suggestion replaces the lines commented on, so it is offered only when those are the finding's own. */
function suggestionOf(entry: Entry, style: CommentStyle | undefined): string | undefined {
  const { suggestion, position, startLine, endLine } = entry;
  if (suggestion === undefined || suggestion.length > LONGEST.suggestion) return undefined;
  const exact = position?.side === "new" && position.startLine === startLine && position.endLine === endLine;
  const info = exact ? style?.suggestionInfo?.(position, suggestion) : undefined;
  const offered = info && exactBlock(suggestion, info);
  if (offered) return offered;
  const place = codeSpan(placeOf(entry));
  return suggestion === ""
    ? `Suggested fix: delete ${place}.`
    : paragraphs(`Suggested in place of ${place}:`, codeBlock(suggestion.trimEnd()));
}

function findingText(entry: Entry, inline: CommentStyle | undefined): string {
  const dismissal = inline ? 'reply "dismiss" or resolve this thread' : `comment \`purser dismiss ${entry.id}\``;
  return paragraphs(
    `**${titleOf(entry)}** (${labelOf(entry)})${inline ? "" : ` at ${codeSpan(placeOf(entry))}`}`,
    prose(entry.explanation, LONGEST.explanation),
    suggestionOf(entry, inline),
    proofOf(entry),
    `<sub>Finding ${entry.id}. If it is wrong, a maintainer can ${dismissal}.</sub>`,
  );
}

/** The review that carries `entries`, which are ranked. Its text is still to be signed. */
export function batchFor(id: string, head: string, entries: Entry[], style: CommentStyle, anchored: boolean): Batch {
  const inline = new Map<Entry, InlineComment>();
  const lines = new Set<string>();
  for (const entry of anchored ? entries : []) {
    if (!entry.position || inline.size === MOST_INLINE) continue;
    // Some forges make one thread of the comments on a line, and resolving it would then dismiss them all.
    const line = `${entry.position.side} ${entry.position.endLine} ${entry.path}`;
    const text = `${findingMarker(id, entry.id)}\n\n${findingText(entry, style)}`;
    if (lines.has(line) || text.length > style.longestText - SPARE) continue;
    lines.add(line);
    inline.set(entry, { ...entry.position, text });
  }
  const rest = entries.filter((entry) => !inline.has(entry)).map((entry) => findingText(entry, undefined));
  const where =
    inline.size === 0 ? "" : rest.length === 0 ? ", inline" : `: ${inline.size} inline, and ${rest.length} below`;
  return {
    ...{ id, head, inline: [...inline.values()] },
    findings: entries.map((entry) => entry.id),
    text: paragraphs(
      batchMarker(id),
      `Purser's review of ${shortId(head)} has ${counted(entries.length, "new finding")}${where}.`,
      fitting(rest, style.longestText - SPARE, "\n\n---\n\n"),
    ),
  };
}

/** A reviewer's evidence can hold exploit detail, so only each probe's result is posted. */
export function statusText(book: Book, style: CommentStyle): string {
  const report = reportOf(book);
  const { subject, reasons, coverage, invariants } = report;
  const sentence = (text: string) => oneLine(text, LONGEST.sentence);
  const item = (entry: Entry) => {
    const id = entry.posted ? `[${entry.id}](<${entry.posted.url}>)` : entry.id;
    return `${id}: ${titleOf(entry)} (${labelOf(entry)}) at ${codeSpan(placeOf(entry))}`;
  };
  const room = style.longestText - SPARE;
  const list = (heading: string, items: string[], share = 0.08) =>
    items.length > 0 &&
    paragraphs(
      `**${heading}**`,
      fitting(
        items.map((each) => `- ${each}`),
        room * share,
        "\n",
      ),
    );
  const posted = (state: Entry["state"]) => inState(book, state).filter((entry) => entry.posted);
  const details = paragraphs(
    list(
      "Probes",
      coverage.probes.map(({ probe, result }) => `${codeSpan(probe)}: ${result}`),
    ),
    list(
      "Left out",
      coverage.leftOut.map(({ path, reason }) => `${codeSpan(path)}: ${sentence(reason)}`),
    ),
    report.approves &&
      list(
        "The verdict rests on",
        invariants.map(({ statement, proof }) => `${sentence(statement)} (${proof})`),
      ),
  );
  return paragraphs(
    STATUS_MARKER,
    "### Purser review",
    `**${verdictOf(report)}.** This is about ${shortId(subject.head)} into ${codeSpan(subject.base.branch)}, and no later push.`,
    list("Why it is incomplete", reasons.map(sentence)),
    list("Open", inState(book, "open").map(item), 0.5),
    list(
      "Fixed",
      posted("fixed").map((entry) => `${item(entry)}, in ${shortId(entry.fixedIn ?? "")}`),
    ),
    list(
      "Dismissed",
      posted("dismissed").map((entry) => `${item(entry)}, by ${sentence(entry.dismissedBy ?? "")}`),
    ),
    details ? paragraphs(`<details><summary>${effortOf(report)}</summary>`, details, "</details>") : effortOf(report),
  );
}

export function closingText(entry: Entry): string {
  const how =
    entry.state === "fixed"
      ? `Fixed in ${shortId(entry.fixedIn ?? "")}`
      : `Dismissed by ${oneLine(entry.dismissedBy ?? "", 100)}`;
  return paragraphs(
    findingMarker(entry.posted?.batch ?? "", entry.id),
    `**${how}.** Purser's gate counts this thread as resolved, until someone replies.`,
    `<details><summary>Finding ${entry.id}</summary>`,
    `**${titleOf(entry)}** (${labelOf(entry)})`,
    prose(entry.explanation, LONGEST.explanation),
    "</details>",
  );
}
