import { shortId } from "../../git/object-id.ts";
import { printable } from "../../platform/text.ts";
import type { Located, Report } from "../ledger/entries.ts";
import { effortOf, exitOf, gistOf, labelOf, placeOf, verdictOf } from "./words.ts";

const OUTPUT_CHARACTERS = 1200;
const INDENT = "  ";

type Style = "bold" | "dim" | "red" | "green" | "yellow";

export interface Screen {
  /** The CLI's `styled`. */
  paint?(style: Style, text: string): string;
  /** Prose is wrapped to this many columns. Code never is. */
  width?: number;
}

const linesOf = (text: string) =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => printable(line.replaceAll("\t", "    ")));

function wrapped(text: string, width: number, indent = INDENT): string[] {
  const room = Math.max(20, width - indent.length);
  const piece = new RegExp(`.{1,${room}}(?= |$)|\\S+`, "gu");
  return linesOf(text).flatMap(
    (line) => line.match(piece)?.map((part, index) => indent + (index > 0 ? part.trimStart() : part)) ?? [""],
  );
}

/** The whole report, exploit detail included, as lines that hold no control character of a model's or a file's. */
export function terminalLines(report: Report, { paint = (_, text) => text, width = 100 }: Screen = {}): string[] {
  const { subject, coverage, outcome } = report;
  const section = (heading: string, items: string[]) =>
    items.length > 0
      ? [paint("bold", heading), ...items.flatMap((item) => hanging(wrapped(item, width, INDENT.repeat(2)))), ""]
      : [];
  const brief = (finding: Located) => `${finding.id} ${finding.title} (${placeOf(finding)})`;
  const colour = ({ clean: "green", findings: "red", incomplete: "yellow" } as const)[outcome];
  return [
    ...report.findings.flatMap((finding) => [...findingLines(finding, { paint, width }), ""]),
    ...section("Fixed", report.fixed.map(brief)),
    ...section(
      "Dismissed",
      report.dismissed.map((finding) => `${brief(finding)}, by ${finding.dismissedBy}`),
    ),
    ...section(
      "Probes",
      coverage.probes.map(({ probe, result, evidence }) => `${probe}: ${result}. ${evidence}`),
    ),
    ...section(
      "Invariants",
      report.invariants.map(({ statement, proof, evidence }) => `${statement} (${proof}) ${evidence}`),
    ),
    ...section(
      "Left out",
      coverage.leftOut.map(({ path, reason }) => `${path}: ${reason}`),
    ),
    ...section("Why it is incomplete", report.reasons),
    ...section("Notes", report.notes),
    paint("dim", printable(`${shortId(subject.head)} into ${subject.base.branch}. ${effortOf(report)}`)),
    paint(colour, `${verdictOf(report)}.`),
  ];
}

const hanging = ([first = "", ...rest]: string[]) => [first.slice(INDENT.length), ...rest];

function findingLines(finding: Located, { paint, width }: Required<Screen>): string[] {
  const { id, title, explanation, exploit, suggestion, reproduction, challenge, advisory } = finding;
  const part = (heading: string, lines: string[]) => ["", INDENT + paint("bold", heading), ...lines];
  const nested = INDENT.repeat(2);
  const lines = [
    `${paint(advisory ? "yellow" : "red", labelOf(finding))}  ${paint("bold", printable(title))}`,
    `${INDENT}${printable(placeOf(finding))}  ${paint("dim", id)}`,
    ...excerptLines(finding, paint),
    "",
    ...wrapped(explanation, width),
  ];
  if (exploit) lines.push(...part("Exploit (never posted)", wrapped(exploit, width, nested)));
  if (suggestion === "") lines.push(...part("Suggested fix: delete these lines", []));
  if (suggestion)
    lines.push(
      ...part(
        "Suggested fix",
        linesOf(suggestion).map((line) => nested + paint("green", line)),
      ),
    );
  if (reproduction) {
    const output = reproduction.output.trim() ? linesOf(gistOf(reproduction.output, OUTPUT_CHARACTERS)) : [];
    const shown = [...linesOf(`$ ${reproduction.command}`), ...output.map((line) => paint("dim", line))];
    const heading = `Reproduction, which ${exitOf(reproduction)} on ${shortId(reproduction.commit)}`;
    lines.push(
      ...part(
        heading,
        shown.map((line) => nested + line),
      ),
    );
  }
  if (challenge) lines.push(...part(`Challenge: ${challenge.conclusion}`, wrapped(challenge.reason, width, nested)));
  return lines;
}

function excerptLines({ excerpt, startLine, endLine }: Located, paint: Required<Screen>["paint"]): string[] {
  if (!excerpt) return [];
  const digits = String(excerpt.firstLine + excerpt.lines.length - 1).length;
  const numbered = excerpt.lines.map((text, index) => {
    const number = excerpt.firstLine + index;
    const line = `${String(number).padStart(digits)} │ ${linesOf(text).join("")}`.trimEnd();
    return (
      INDENT + (number >= startLine && number <= endLine ? `${paint("red", ">")} ${line}` : `  ${paint("dim", line)}`)
    );
  });
  return ["", ...numbered];
}
