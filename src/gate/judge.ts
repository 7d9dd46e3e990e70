import { messageOf } from "../platform/failure.ts";
import type { GatePolicy } from "../policy/settings.ts";
import type { Evidence } from "../roles/evidence.ts";
import { identityOf } from "../roles/numbering.ts";
import { standingOfChecks } from "./check-standing.ts";
import { evidenceSchema } from "./evidence-schema.ts";
import { type Case, doubts, type Finding, unreadable } from "./findings.ts";
import { ownKeysIn } from "./own-words.ts";
import { parseGatePolicy } from "./policy.ts";
import { judgeApprovals } from "./rules/approvals.ts";
import { judgeBase, judgeForgeBlock } from "./rules/base.ts";
import { judgeChecks } from "./rules/checks.ts";
import { judgeComments, judgePurserReview, judgeThreads } from "./rules/feedback.ts";
import { judgeNotOpen, judgeState } from "./rules/state.ts";
import type { Verdict } from "./verdict.ts";

export type { Verdict } from "./verdict.ts";

export interface Circumstances {
  /** No person approves this head, so more is demanded of it. */
  unattended: boolean;
}

const RULES = [judgeState, judgeBase, judgeApprovals, judgeThreads, judgeComments, judgePurserReview];

/** Any blocker gives `blocked`; otherwise any doubt gives `unknown`. Takes anything as evidence, and never throws. */
export function judge(unchecked: unknown, { unattended }: Circumstances): Verdict {
  const parsed = evidenceSchema.safeParse(unchecked);
  if (!parsed.success) {
    const message = `The evidence is damaged or incomplete, at ${parsed.error.issues[0]?.path.join(".") || "its top"}.`;
    const finding = doubts("people", { code: "evidence-corrupt", message, fix: "Capture it again with purser gate." });
    return { ...conclude([finding]), head: "", checks: [] };
  }

  const evidence = parsed.data;
  const { policy, problems } = policyOf(evidence);
  const given: Case = { evidence, policy, unattended, reviewKeys: reviewKeysOf(evidence, { policy, problems }) };
  const { url, title, state, base, head } = evidence.change;
  const about = { head: head.commit, change: { ...identityOf(evidence.change), url, title, state, base: base.branch } };
  if (state !== "open") return { ...conclude(judgeNotOpen(given)), ...about, checks: [] };

  const standing = standingOfChecks(given);
  const findings = [...problems, ...judgeChecks(given, standing), ...RULES.flatMap((rule) => rule(given))];
  const checks = inOrder(standing.checks);
  return { ...conclude([...findings, ...judgeForgeBlock(given, findings)]), ...about, checks };
}

export const reviewKeysOf = (evidence: Evidence, { policy } = policyOf(evidence)) => [
  ...ownKeysIn(evidence),
  ...policy.review_keys,
];

function policyOf({ policyFile, change }: Evidence): { policy: GatePolicy; problems: Finding[] } {
  const fallBack = (problem: Finding) => ({ policy: parseGatePolicy(null), problems: [problem] });
  if ("unreadable" in policyFile) return fallBack(unreadable("the base's purser.toml", policyFile.unreadable));
  try {
    return { policy: parseGatePolicy(policyFile.value), problems: [] };
  } catch (error) {
    const message = `The gate's policy on ${change.base.branch} is invalid: ${messageOf(error)}`;
    const fix = `Correct it on ${change.base.branch}. A change cannot set its own policy, so merge that one on the forge.`;
    return fallBack(doubts("people", { code: "policy-invalid", message, fix }));
  }
}

function conclude(findings: Finding[]): Pick<Verdict, "verdict" | "reasons" | "notes" | "satisfied"> {
  const reasons = distinct(findings.flatMap((finding) => ("reason" in finding ? [finding.reason] : [])));
  const blockers = reasons.filter(({ effect }) => effect === "blocks");
  const otherwise = reasons.length > 0 ? "unknown" : "ready";
  return {
    verdict: blockers.length > 0 ? "blocked" : otherwise,
    reasons: [...blockers, ...reasons.filter(({ effect }) => effect === "doubts")],
    notes: distinct(findings.flatMap((finding) => ("note" in finding ? [finding.note] : []))),
    satisfied: findings.flatMap((finding) => ("satisfied" in finding ? [finding.satisfied] : [])),
  };
}

/** A verdict reads the same whatever order the forge listed things in. */
function inOrder<T>(items: T[]): T[] {
  const keyed = items.map((item) => ({ item, key: JSON.stringify(item) }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}

function distinct<T>(items: T[]): T[] {
  return inOrder([...new Map(items.map((item) => [JSON.stringify(item), item])).values()]);
}
