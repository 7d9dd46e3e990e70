import { shortId } from "../../git/object-id.ts";
import type { Problem } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import { gistOf } from "../../review/render/words.ts";
import type { Entry, Report } from "../../workflows/delivery/logbook.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import { EXIT } from "../exit-codes.ts";
import { checklist } from "../gate/checklist.ts";
import { complain, report, styled } from "../output.ts";
import { fixFor } from "../runs/describe.ts";
import { resultOf } from "../runs/follow.ts";
import { describeSpending } from "../spending.ts";

const OUTCOMES = {
  done: { colour: "green", code: EXIT.done },
  blocked: { colour: "red", code: EXIT.failed },
  failed: { colour: "red", code: EXIT.failed },
  unknown: { colour: "yellow", code: EXIT.unknown },
} as const;

const ROOM_FOR_OUTPUT = 700;

/** Prints the report of a run that has ended, and gives the exit code. */
export function printReport(run: RunView<Report>, json: boolean | undefined): number {
  if (run.problem && run.result) return printUnfinished(run, run.result, run.problem, json);
  const whole = { ...resultOf(run), run: run.id, spending: run.spending };
  report(json, whole, describeReport);
  return OUTCOMES[whole.outcome].code;
}

function printUnfinished(run: RunView, soFar: Report, problem: Problem, json: boolean | undefined): number {
  const error = { ...problem, fix: fixFor(run) };
  report(json, { ...soFar, run: run.id, spending: run.spending, error }, describeReport);
  complain(error);
  return EXIT.failed;
}

/** Later lines are others' text, so a bar keeps them from passing for Purser's own. */
export function linesOf({ text, url }: Entry): string[] {
  const [first = "", ...rest] = text.replaceAll("\t", "  ").split(/\r?\n/).map(printable);
  return [
    first,
    ...(url ? [`  ${styled("cyan", printable(url))}`] : []),
    ...rest.map((line) => `  ${styled("dim", "│")} ${line}`),
  ];
}

function commandLines(
  { command, commit, exitCode, output }: Report["ran"][number],
  at: number,
  all: Report["ran"],
): string[] {
  // A setup that fails does so before each command.
  const isRepeat = all[at - 1]?.output === output;
  const ending = exitCode === null ? "did not finish" : `exit ${exitCode}`;
  const gist = output.trim() && !isRepeat ? [gistOf(output, ROOM_FOR_OUTPUT)] : [];
  return linesOf({ text: [`${printable(command)}: ${ending} at ${shortId(commit)}`, ...gist].join("\n") });
}

type Section = [name: string, lines: string[]];

export function entrySections({
  found,
  changed,
  ran,
  notDone,
}: Pick<Report, "found" | "changed" | "ran" | "notDone">): Section[] {
  return [
    ["Found", found.flatMap(linesOf)],
    ["Changed", changed.length > 0 ? changed.flatMap(linesOf) : ["nothing"]],
    ["Ran", ran.length > 0 ? ran.flatMap(commandLines) : ["no commands"]],
    ["Not done", notDone.flatMap(linesOf)],
  ];
}

export function inSections(sections: Section[]): string[] {
  return sections.flatMap(([name, lines]) =>
    lines.map((line, index) => `${styled("dim", (index === 0 ? name : "").padEnd(9))} ${line}`),
  );
}

export function describeReport(whole: Report & Pick<RunView, "spending">): string[] {
  const { outcome, summary, request, verdict, spending } = whole;
  const sections: Section[] = [
    ["Asked", [printable(shorten(request.replace(/\s+/g, " ").trim(), 200))]],
    ...entrySections(whole),
    ["Gate", verdict?.change?.state === "merged" ? ["merged"] : verdict ? checklist(verdict).filter(Boolean) : []],
    ["Cost", [spending ? describeSpending(spending) : "no model was used"]],
  ];
  return [styled([OUTCOMES[outcome].colour, "bold"], printable(summary)), "", ...inSections(sections)];
}
