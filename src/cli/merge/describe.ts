import type { MergeReport } from "../../broker/merge/report.ts";
import { shortId } from "../../git/object-id.ts";
import { printable, shellQuote } from "../../platform/text.ts";
import { nameOf } from "../../roles/numbering.ts";
import { describeEffect } from "../approvals/describe.ts";
import { EXIT } from "../exit-codes.ts";
import { checklist } from "../gate/checklist.ts";
import { styled } from "../output.ts";

const MARKS = { done: ["green", "✓"], skipped: ["dim", "-"], failed: ["red", "✗"], unknown: ["yellow", "?"] } as const;

export function describeMerge(report: MergeReport): string[] {
  const { outcome, change, head, base, verdict, problem, effect, followUps = [] } = report;
  const name = printable(nameOf(change));
  // A shell would take the !7 of acme/app!7 for the seventh command in its history.
  const again = `purser merge ${shellQuote(name)}`;
  const into = printable(`at ${shortId(head)} into ${base}`);
  const trouble = problem ? [printable(problem.message), printable(problem.fix)] : [];
  switch (outcome) {
    case "planned":
      return [
        ...(verdict ? checklist(verdict) : []),
        "",
        "Nothing was written. Without --dry-run, this is what would be approved:",
        ...(effect ? describeEffect(effect) : []),
      ];
    case "merged": {
      const steps = followUps.map(
        ({ what, outcome: result, detail }) =>
          `  ${styled(MARKS[result][0], MARKS[result][1])} ${printable(what + (detail ? `: ${detail}` : ""))}`,
      );
      const partial = followUps.some((step) => step.outcome === "failed" || step.outcome === "unknown");
      return [
        `${styled("green", "Merged")} ${name} ${into}${report.mergeCommit ? `, as ${shortId(report.mergeCommit)}` : ""}.`,
        ...steps,
        ...(partial ? [`Not all that follows a merge was done. ${again} again does only what is missing.`] : []),
        ...trouble,
      ];
    }
    case "queued":
      return [`${styled("yellow", "Queued")} ${name} ${into}. It is not merged until the forge's queue has passed it.`];
    case "waiting":
    case "merging":
      return [`${name} will be merged ${into} once it is ready. ${again} --cancel calls that off.`];
    default:
      if (verdict && !problem) return checklist(verdict);
      return [
        `${outcome === "unknown" ? styled("yellow", "Unknown:") : styled("red", "Not merged:")} ${name} ${into}.`,
        ...trouble,
      ];
  }
}

export function exitCodeOf({ outcome, problem }: MergeReport): number {
  if (outcome === "unknown") return EXIT.unknown;
  return problem || outcome === "blocked" || outcome === "needs-approval" ? EXIT.failed : EXIT.done;
}
