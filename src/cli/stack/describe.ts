import type { JudgedStack } from "../../broker/stack/judge.ts";
import { shortId } from "../../git/object-id.ts";
import { printable, shorten } from "../../platform/text.ts";
import { refOf, refsOf } from "../../roles/numbering.ts";
import type { StackMergeReport } from "../../stacks/merge.ts";
import type { Move } from "../../stacks/restack.ts";
import type { RestackReport } from "../../stacks/restack-whole.ts";
import { adviceOn, notesOn, remarksOn, remarksOnMove, standingOf } from "../../stacks/wording.ts";
import { describeEffect } from "../approvals/describe.ts";
import { checklist } from "../gate/checklist.ts";
import { describeMerge } from "../merge/describe.ts";
import { styled, table } from "../output.ts";

const COLOURS = { ready: "green", blocked: "red", unknown: "yellow" } as const;

const aside = (text: string) => `      ${styled("dim", printable(text))}`;
const listed = (numbers: number[], sign: Move["sign"]) => refsOf(numbers.map((number) => ({ number, sign })));

export function describeStack(stack: JudgedStack): string[] {
  const { path, trunk, layers, named } = stack;
  const rows = table(
    layers.map((layer) => [
      `${layer.number === named ? "›" : " "} ${refOf(layer)}`,
      standingOf(layer),
      layer.head.path === path ? layer.head.branch : `${layer.head.path ?? "a deleted fork"}:${layer.head.branch}`,
      shortId(layer.head.commit),
      shorten(layer.title, 60),
    ]),
    (cell, row, column) =>
      column === 1
        ? styled(COLOURS[layers[row]?.inTurn ?? "unknown"], cell)
        : column === 3
          ? styled("dim", cell)
          : cell,
  );
  const notes = notesOn(stack);
  return [
    `${styled("bold", printable(path))} into ${printable(trunk.branch)}, bottom first`,
    ...layers.flatMap((layer, index) => [rows[index] ?? "", ...remarksOn(layer, index === 0).map(aside)]),
    ...(notes.length > 0 ? ["", ...notes] : []),
  ];
}

function moveLines(move: Move): string[] {
  const { branch, from, to, onto } = move;
  return [
    printable(`  ${refOf(move)}  ${branch}  ${shortId(from)} → ${shortId(to)}  onto ${onto}`),
    ...remarksOnMove(move).map(aside),
    ...adviceOn(move).map((advice) => `      ${printable(advice)}`),
  ];
}

export function describeMoves({ moves, retarget, elsewhere, sign }: RestackReport): string[] {
  return [
    ...(retarget ? [printable(`  ${refOf({ ...retarget, sign })}  retarget to ${retarget.base}`)] : []),
    ...moves.flatMap(moveLines),
    ...elsewhere.map(
      (number) => `  ${refOf({ number, sign })}  left as it is, since its branch is in another repository`,
    ),
  ];
}

export function describeRestack(report: RestackReport): string[] {
  const heading = {
    "up-to-date": "There is nothing to restack.",
    planned: "Nothing was pushed. Without --dry-run, this would be done:",
    restacked: styled("green", "Restacked:"),
  }[report.outcome];
  return [heading, ...describeMoves(report), ...(report.stack ? ["", ...describeStack(report.stack)] : [])];
}

function planLines({ restack, run, effects }: NonNullable<StackMergeReport["plan"]>, sign: Move["sign"]): string[] {
  if (restack) return ["Nothing was written. Before any merge, it would restack:", ...describeMoves(restack)];
  const later = run.slice(effects.length);
  return [
    run.length > 0
      ? "Nothing was written. Without --dry-run, this is what would be approved:"
      : "Nothing would be merged.",
    ...effects.flatMap((effect) => ["", ...describeEffect(effect)]),
    ...(later.length > 0
      ? ["", `${listed(later, sign)} would follow, each restacked and asked about at its new head.`]
      : []),
  ];
}

function conclusionOf({ merged, unmerged, stop, survivors, sign }: StackMergeReport): string[] {
  if (!stop) return [];
  const landed = merged.length > 0 ? `${refsOf(merged.map(({ change }) => change))} landed` : "Nothing landed";
  if (unmerged.length === 0) {
    const next = survivors?.layers[0];
    return next ? [`${landed}. For the layers above, go on with purser stack restack ${next.number}.`] : [];
  }
  const inDoubt = stop.problem?.code === "daemon-lost" || (stop.merge?.outcome === "unknown" && !stop.merge.verdict);
  const rest = inDoubt
    ? `it is not known whether ${listed(unmerged.slice(0, 1), sign)} did`
    : `${listed(unmerged, sign)} did not`;
  const standing = merged.length > 0 || inDoubt ? `${landed}, and ${rest}` : landed;
  return [`${styled("red", "Stopped:")} ${standing}. purser stack merge ${unmerged.at(-1)} goes on from there.`];
}

export function describeStackMerge(report: StackMergeReport): string[] {
  const { merged, restacked, stop, plan, survivors } = report;
  const sections = [
    plan ? planLines(plan, report.sign) : [],
    merged.flatMap(describeMerge),
    restacked.length > 0 ? ["Restacked:", ...restacked.flatMap(moveLines)] : [],
    stop?.verdict ? checklist(stop.verdict) : stop?.merge ? describeMerge(stop.merge) : [],
    stop?.problem ? `${stop.problem.message}\n${stop.problem.fix}`.split("\n").map(printable) : [],
    survivors && merged.length > 0 ? describeStack(survivors) : [],
    plan ? [] : conclusionOf(report),
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}
