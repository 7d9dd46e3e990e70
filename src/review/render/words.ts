import { excerptOf } from "../../agents/tools/log-excerpt.ts";
import { shortId } from "../../git/object-id.ts";
import { counted } from "../../platform/text.ts";
import type { DiffPosition } from "../../roles/forge.ts";
import type { Finding } from "../finding.ts";
import type { Report } from "../ledger/entries.ts";

// Phrases that the terminal and the forge share.

export function placeOf({ path, side, startLine, endLine }: DiffPosition): string {
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ""}${side === "old" ? " (removed)" : ""}`;
}

export function labelOf({ severity, kind, advisory }: Finding): string {
  return `${advisory ? "advisory" : severity} ${kind}`;
}

export function verdictOf({ outcome, approves, findings }: Report): string {
  const advisory = findings.filter((finding) => finding.advisory).length;
  const blocking = findings.length - advisory;
  const counts = [blocking > 0 && `${counted(blocking, "finding")} to fix`, advisory > 0 && `${advisory} advisory`];
  const clean = approves ? "Approved" : "No objection";
  const verdict = { clean, findings: "Not approved", incomplete: "Incomplete, so not approved" }[outcome];
  const found = counts.filter(Boolean).join(", ") || (outcome === "clean" && "no findings");
  return found ? `${verdict}: ${found}` : verdict;
}

export function effortOf({ coverage, refuted, subject }: Report): string {
  const since = subject.since ? ` changed since ${shortId(subject.since)}` : "";
  const dropped = refuted > 0 ? ` ${counted(refuted, "finding")} did not survive the challenge.` : "";
  return `Reviewed ${counted(coverage.filesReviewed, "file")}${since}.${dropped}`;
}

/** A long output's end seldom says what failed, so the lines that do are kept as well. */
export const gistOf = (output: string, room: number) =>
  output.length <= room ? output.trimEnd() : excerptOf(output, room);

export const exitOf = ({ exitCode }: { exitCode: number | null }) =>
  exitCode === null ? "did not finish" : `exited with ${exitCode}`;
