import type { Note, Reason, Verdict } from "../../gate/verdict.ts";
import { shortId } from "../../git/object-id.ts";
import { printable, shorten } from "../../platform/text.ts";
import { nameOf } from "../../roles/numbering.ts";
import { styled } from "../output.ts";

/** Of one kind of line. Failing checks are never left out. */
const MOST_ALIKE = 5;

const HEADINGS = { ready: ["green", "Ready"], blocked: ["red", "Blocked"], unknown: ["yellow", "Unknown"] } as const;

const plain = (text: string) => printable(shorten(text, 300));
const detail = (text: string) => `    ${styled("dim", text)}`;

function markOf({ effect, waitsFor }: Reason): string {
  if (effect === "doubts") return styled("yellow", "?");
  return waitsFor === "forge" ? styled("yellow", "…") : styled("red", "✗");
}

function groupLines(alike: Note[], mark: string): string[] {
  const shown = /fail/.test(alike[0]?.code ?? "") ? alike : alike.slice(0, MOST_ALIKE);
  const lines = shown.flatMap(({ message, url }) => [
    `  ${mark} ${plain(message)}`,
    ...(url ? [`    ${styled("cyan", printable(url))}`] : []),
  ]);
  const rest = alike.length - shown.length;
  return rest > 0 ? [...lines, `  ${mark} ${rest} more like these; --json lists them.`] : lines;
}

/** Reasons with the same fix share it. What needs someone to act comes first, then what only needs time. */
function reasonLines(reasons: Reason[]): string[] {
  const urgency = ({ effect, waitsFor }: Reason) => (effect === "doubts" ? 2 : Number(waitsFor === "forge"));
  const ordered = reasons.toSorted((a, b) => urgency(a) - urgency(b));
  return [...Map.groupBy(ordered, ({ code, fix }) => `${code} ${fix}`).values()].flatMap((alike) =>
    alike.slice(0, 1).flatMap((first) => [...groupLines(alike, markOf(first)), detail(plain(first.fix))]),
  );
}

/** The verdict for a terminal or a pipe, a line at a time. */
export function checklist({ verdict, head, change, reasons, notes, satisfied }: Verdict): string[] {
  const [colour, word] = HEADINGS[verdict];
  const heading = styled([colour, "bold"], word);
  return [
    change ? `${heading}  ${plain(nameOf(change))}  ${printable(shorten(change.title, 80))}` : heading,
    ...(change ? [styled("dim", printable(`${shortId(head)} into ${change.base}  ${change.url}`))] : []),
    "",
    ...reasonLines(reasons),
    ...satisfied.map((phrase) => `  ${styled("green", "✓")} ${plain(phrase)}`),
    ...[...Map.groupBy(notes, ({ code }) => code).values()].flatMap((alike) => groupLines(alike, styled("dim", "·"))),
  ];
}
