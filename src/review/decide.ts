import { counted, listed } from "../platform/text.ts";
import type { Omission } from "./assignments.ts";
import {
  byRank,
  type Finding,
  type Invariant,
  type ProbeCoverage,
  type Reproduction,
  type ReviewResult,
  type ReviewSubject,
  SEVERITIES,
  type Severity,
} from "./finding.ts";
import type { EarlierReport, ProbeReport } from "./reports.ts";

// Pure: from what the agents reported, and what Purser ran, to a review's result. No model decides the outcome.

/** One finder's work on its part of a change. */
export interface Search {
  assigned: { files: string[]; probes: string[] };
  /** Why it did not get to the end, if it did not. */
  unfinished?: string;
  filesRead: string[];
  probes: ProbeReport[];
  findings: Finding[];
  invariants: Invariant[];
  earlier: EarlierReport[];
}

export interface Conclusion {
  conclusion: "confirmed" | "refuted" | "unsettled";
  reason: string;
  severity?: Severity;
  /** As Purser ran it. */
  reproduction?: Reproduction;
}

export interface Challenged {
  finding: Finding;
  /** All that the challenger said of it, in order. */
  conclusions: Conclusion[];
}

export interface Facts {
  subject: ReviewSubject;
  blockAt: Severity;
  leftOut: Omission[];
  searches: Search[];
  /** Earlier findings that were open, each with its reproduction as it ran on this head. */
  earlier: Finding[];
  /** What `toChallenge` gave. */
  challenged: Challenged[];
  /** Why a challenger did not get to the end, for each that did not. */
  unfinishedChallenges: string[];
}

/** What shells exit with when they cannot run a command at all. */
const NOT_RUN = [126, 127];

export function outcomeOfRun(run: Pick<Reproduction, "exitCode"> | undefined): "fails" | "passes" | "unknown" {
  if (!run || run.exitCode === null || NOT_RUN.includes(run.exitCode)) return "unknown";
  return run.exitCode === 0 ? "passes" : "fails";
}

/** Neither closes a finding alone: a finder can be mistaken, and a change can make a command pass by weakening it. */
function standingOf({ id, reproduction }: Finding, searches: Search[]): "fixed" | "open" | "disputed" {
  const said = searches.flatMap(({ earlier }) => earlier).filter((report) => report.id === id);
  const saysFixed = said.length > 0 && said.every(({ state }) => state === "fixed");
  const passes = outcomeOfRun(reproduction) === "passes";
  if (passes && saysFixed) return "fixed";
  return passes || saysFixed ? "disputed" : "open";
}

/** The new findings, each once, and the earlier ones on which the finder and the evidence do not agree. */
export function toChallenge(searches: Search[], earlier: Finding[]): Finding[] {
  const found = searches.flatMap(({ findings }) => findings);
  const distinct = new Map(found.map((each) => [JSON.stringify([each.path, each.startLine, each.title]), each]));
  return [...distinct.values(), ...earlier.filter((each) => standingOf(each, searches) === "disputed")];
}

/** What has been shown to fail cannot be talked away afterwards. Otherwise the last word stands. */
function finalOf(conclusions: Conclusion[]): Conclusion | undefined {
  const shown = conclusions.findLast(
    ({ conclusion, reproduction }) => conclusion === "confirmed" && outcomeOfRun(reproduction) === "fails",
  );
  const last = conclusions.at(-1);
  if (shown || !last?.reproduction) return shown ?? last;
  return { ...last, reproduction: undefined, conclusion: last.conclusion === "refuted" ? "refuted" : "unsettled" };
}

const atLeast = (severity: Severity, least: Severity) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(least);

function survivor(finding: Finding, final: Conclusion, blockAt: Severity): Finding {
  const { reason, severity = finding.severity, reproduction } = final;
  const conclusion = final.conclusion === "confirmed" ? "confirmed" : "unsettled";
  const blocks =
    finding.kind !== "design" &&
    atLeast(severity, blockAt) &&
    (conclusion === "confirmed" || atLeast(severity, "high"));
  return { ...finding, severity, reproduction, advisory: !blocks, challenge: { conclusion, reason } };
}

function coverageOf(searches: Search[], findings: Finding[]): ProbeCoverage[] {
  const answers = searches.flatMap(({ assigned, probes }) =>
    assigned.probes.map((probe) => ({ probe, report: probes.findLast((each) => each.probe === probe) })),
  );
  return [...Map.groupBy(answers, ({ probe }) => probe)].map(([probe, own]) => {
    const gaps = own.filter(({ report }) => !report || report.result === "unchecked");
    const evidence = (gaps.length > 0 ? gaps : own).flatMap(({ report }) => report?.evidence ?? []).join(" ");
    if (gaps.length > 0) return { probe, result: "missing", evidence };
    if (findings.some((each) => each.probe === probe)) return { probe, result: "findings", evidence };
    // The finder's evidence would repeat what was refuted.
    const dropped = own.some(({ report }) => report?.result === "findings");
    return { probe, result: "clean", evidence: dropped ? "What it raised did not survive the challenge." : evidence };
  });
}

export interface Decision {
  /** Its findings are the new ones. The ledger keeps earlier ones open. */
  result: ReviewResult;
  /** The ids of the earlier findings that are closed. */
  fixed: string[];
}

export function decide(facts: Facts): Decision {
  const { subject, blockAt, searches, earlier, challenged } = facts;
  const finals = challenged.map(({ finding, conclusions }) => ({ finding, final: finalOf(conclusions) }));
  const fresh = finals.filter(({ finding }) => finding.id === undefined);
  const isFixed = (finding: Finding) =>
    standingOf(finding, searches) === "fixed" ||
    finals.some((each) => each.finding.id === finding.id && each.final?.conclusion === "refuted");
  const findings = fresh
    .flatMap(({ finding, final }) =>
      final && final.conclusion !== "refuted" ? [survivor(finding, final, blockAt)] : [],
    )
    .sort(byRank);

  const skipped = searches.flatMap(({ assigned, filesRead }) => {
    const read = new Set(filesRead);
    return assigned.files.filter((path) => !read.has(path));
  });
  const leftOut = [...skipped.map((path) => ({ path, reason: "not read", unread: true })), ...facts.leftOut];
  const unread = leftOut.filter((each) => each.unread).map(({ path }) => path);
  const probes = coverageOf(searches, findings);
  const missing = probes.filter(({ result }) => result === "missing").map(({ probe }) => probe);
  const unchallenged = fresh.filter(({ final }) => !final).map(({ finding }) => `${finding.path}:${finding.startLine}`);

  const reasons = [
    ...searches.flatMap(({ unfinished }) => (unfinished ? [`The finder did not finish: ${unfinished}`] : [])),
    ...facts.unfinishedChallenges.map((why) => `The challenger did not finish: ${why}`),
    unread.length > 0 && `Nobody read ${counted(unread.length, "file")}: ${listed(unread)}.`,
    missing.length > 0 && `There is no evidence for ${counted(missing.length, "probe")}: ${missing.join(", ")}.`,
    unchallenged.length > 0 &&
      `Held back, because nobody challenged them: ${counted(unchallenged.length, "finding")}, at ${listed(unchallenged)}.`,
  ].filter((reason) => reason !== false);
  const blocked = [...findings, ...earlier.filter((each) => !isFixed(each))].some(({ advisory }) => !advisory);
  return {
    fixed: earlier.filter(isFixed).flatMap(({ id }) => id ?? []),
    result: {
      ...{ subject, findings, reasons: [...new Set(reasons)] },
      outcome: reasons.length > 0 ? "incomplete" : blocked ? "findings" : "clean",
      refuted: fresh.filter(({ final }) => final?.conclusion === "refuted").length,
      coverage: {
        probes,
        filesReviewed: searches.reduce((sum, { assigned }) => sum + assigned.files.length, 0) - skipped.length,
        leftOut: leftOut.map(({ path, reason }) => ({ path, reason })),
      },
      invariants: searches.flatMap(({ invariants }) => invariants),
    },
  };
}
