import { excerptOf } from "../../agents/tools/log-excerpt.ts";
import { shortId } from "../../git/object-id.ts";
import { joined } from "../../review/briefs.ts";
import type { Reproduction } from "../../review/finding.ts";
import { codeBlock, codeSpan, oneLine, prose } from "../../review/publish/markdown.ts";
import { exitOf } from "../../review/render/words.ts";
import type { Rejection } from "./rejected-scope.ts";
import type { Bug, Plan, Requirements, Research, Slice, Triage } from "./reports.ts";

// What issue work publishes. Purser gives each text its form, and a model's words in it stay words.

const ROOM_FOR_OUTPUT = 1500;

/** The schemas in reports.ts bound each field. */
const UNCUT = Number.POSITIVE_INFINITY;

export const paragraphs = (text: string) => prose(text, UNCUT);
export const line = (text: string) => oneLine(text, UNCUT);

export const section = (heading: string, text: string | undefined) => text && `## ${heading}\n\n${text}`;
export const bullets = (items: string[]) => items.map((item) => `- ${item}`).join("\n");
const numbered = (items: string[]) => items.map((item, index) => `${index + 1}. ${item}`).join("\n");
const points = (heading: string, items: string[]) => section(heading, bullets(items.map(line)));
const doneWhen = (criteria: string[]) => section("Done when", bullets(criteria.map((each) => `[ ] ${line(each)}`)));
const startAt = (places: string[]) => section("Where to start", bullets(places.map((path) => codeSpan(path))));

/** The default branch, as it stood when the run read it. */
export interface Base {
  branch: string;
  tip: string;
}

const at = ({ branch, tip }: Base) => `${codeSpan(branch)} at ${shortId(tip)}`;

function reproductionText(ran: Reproduction): string {
  return joined([
    ...Object.entries(ran.files ?? {}).flatMap(([path, text]) => [`${codeSpan(path)}:`, codeBlock(text.trimEnd())]),
    `Purser ran this on a fresh copy of ${shortId(ran.commit)}, and it ${exitOf(ran)}:`,
    codeBlock(`$ ${ran.command}\n${excerptOf(ran.output, ROOM_FOR_OUTPUT).trimEnd()}`.trimEnd()),
  ]);
}

export function verdictWords({ kind, verdict }: Research, ran: Reproduction | undefined): string {
  if (verdict === "already-done") return kind === "bug" ? "is already fixed" : "is already done";
  if (verdict === "not-reproduced") return "could not be reproduced";
  if (verdict === "needs-info") return "needs more information before it can be checked";
  if (kind !== "bug") return "is still to be done";
  return ran ? "is reproduced" : "was traced in the code, and not run,";
}

export function researchText(found: Research, ran: Reproduction | undefined, base: Base): string {
  const cited = found.evidence.map(
    ({ path, line: number, shows }) => `${codeSpan(`${path}:${number}`)}: ${line(shows)}`,
  );
  return joined([
    `This ${verdictWords(found, ran)} on ${at(base)}.`,
    paragraphs(found.summary),
    section("Evidence", joined([bullets(cited), ran && reproductionText(ran)])),
    section("Smallest answer", found.approach && paragraphs(found.approach)),
    points("Questions", found.questions),
  ]);
}

export function requirementsText(draft: Requirements): string {
  return joined([
    section("Problem", paragraphs(draft.problem)),
    section("Solution", paragraphs(draft.solution)),
    section("Requirements", numbered(draft.requirements.map(line))),
    points("Decisions", draft.decisions),
    points("Out of scope", draft.outOfScope),
    points("Open questions", draft.questions),
  ]);
}

/** It is approved before any of the issues has a number, so it names the others by their titles. */
export function sliceText(slice: Slice, ordered: Slice[], parent: number | undefined): string {
  const partOf = (title: string) => ordered.findIndex((each) => each.title === title) + 1;
  return joined([
    `Part ${partOf(slice.title)} of ${ordered.length}${parent ? ` of #${parent}` : ""}.`,
    paragraphs(slice.goal),
    doneWhen(slice.criteria),
    startAt(slice.places),
    section("Needs first", bullets(slice.needs.map((title) => `Part ${partOf(title)}: ${line(title)}`))),
  ]);
}

export function planText(plan: Plan): string {
  const steps = plan.steps.map(({ change, check }) => `${line(change)}\n   Check: ${line(check)}`);
  return joined([
    section("Problem", paragraphs(plan.problem)),
    section("Outcome", paragraphs(plan.outcome)),
    section("Steps, a commit each", numbered(steps)),
    points("Out of scope", plan.outOfScope),
  ]);
}

export function bugText(bug: Bug, ran: Reproduction | undefined, base: Base): string {
  const unreproduced = `Not reproduced on ${at(base)}. ${line(bug.notReproduced ?? "")}`;
  return joined([
    section("Steps", numbered(bug.steps.map(line))),
    section("Expected", paragraphs(bug.expected)),
    section("Actual", paragraphs(bug.actual)),
    section("Reproduction", ran ? reproductionText(ran) : unreproduced),
    startAt(bug.places),
  ]);
}

export function triageText({ outcome, comment, brief, questions, duplicateOf }: Triage, scope?: Rejection): string {
  return joined([
    outcome === "duplicate" && `Duplicate of #${duplicateOf}`,
    paragraphs(comment),
    scope &&
      section(`Out of scope: ${line(scope.title)}`, paragraphs(scope.reason) || "The project has decided against it."),
    outcome === "needs-info" && points("Questions", questions),
    ...(outcome === "ready" && brief
      ? [
          section("Now", paragraphs(brief.current)),
          section("Wanted", paragraphs(brief.desired)),
          doneWhen(brief.criteria),
          startAt(brief.places),
        ]
      : []),
  ]);
}
