import { counted } from "../../platform/text.ts";
import type { Evidence } from "../../roles/evidence.ts";
import type { CheckStanding } from "../check-standing.ts";
import { blocks, type Case, type Finding, gapsIn, isWhole, note, unrecognised } from "../findings.ts";
import { othersChecks } from "../own-status.ts";
import type { FailureOrigin, JudgedCheck } from "../verdict.ts";

const TIME_TO_START_MS = 5 * 60_000;

const FIXES: Record<FailureOrigin, string> = {
  "fix-in-change": "It passes on the base, so fix it in this change.",
  "fails-on-base": "It fails on the base too. Fix it there, then update this branch.",
  "origin-unknown": "The base has no result to compare with. Read the log, then fix it or run it again.",
};

function mayStillStart({ capturedAt, openedAt, updatedAt, lastPush }: Evidence): boolean {
  return capturedAt - Math.max(openedAt, lastPush?.at ?? updatedAt) < TIME_TO_START_MS;
}

function judgeCheck(check: JudgedCheck, { policy, unattended }: Case): Finding[] {
  const { name, state, required, url, origin = "origin-unknown" } = check;
  const subject = `${required ? "Required check" : "Check"} "${name}"`;
  const prefix = required ? "required-check" : "check";
  if (state === "passed") return [];
  if (state === "skipped") {
    if (!required) return [];
    const [code, message] = ["required-check-skipped", `${subject} was skipped.`];
    if (!unattended && !policy.block_skipped_checks) return [note(code, message, url)];
    return [blocks("people", { code, message, fix: "Make it run. A job that it depends on may have failed.", url })];
  }
  if (check.ignored)
    return [note("check-ignored", `${subject} has not passed, and gate.ignore_checks exempts it.`, url)];
  if (state === "unrecognised") return [unrecognised(`the result of check "${name}"`, url)];
  if (state === "pending") {
    return [
      blocks("forge", { code: `${prefix}-pending`, message: `${subject} has not finished.`, fix: "Wait for it.", url }),
    ];
  }
  const message = `${subject} failed (${origin}).`;
  if (origin === "fails-on-base" && !required && !unattended) return [note("check-fails-on-base", message, url)];
  return [blocks("new-commits", { code: `${prefix}-failed`, message, fix: FIXES[origin], url })];
}

function judgeAbsent({ absent, checks }: CheckStanding, evidence: Evidence): Finding[] {
  if (!isWhole(evidence.checks) || !isWhole(evidence.mergeChecks)) return [];
  const expected = mayStillStart(evidence) || checks.some(({ state }) => state === "pending");
  const where = othersChecks(evidence.mergeChecks).length > 0 ? "the trial merge" : "this head";
  return absent.map(({ name, impostor }) =>
    blocks(expected ? "forge" : "people", {
      code: "required-check-missing",
      message: `Required check "${name}" has not been reported on ${where}${impostor ? " by the app that the rule names" : ""}.`,
      fix: expected ? "Wait for it to start." : "Start it. A path filter or a renamed job may keep it from running.",
    }),
  );
}

function judgeNoChecks(evidence: Evidence): Finding[] {
  const { base } = evidence.change;
  if (othersChecks(evidence.baseChecks).length === 0) {
    const gaps = gapsIn(evidence.baseChecks, "the base's checks");
    return gaps.length > 0 ? gaps : [note("no-checks", `There are no checks on this change or on ${base.branch}.`)];
  }
  if (!mayStillStart(evidence)) {
    return [note("no-checks", `${base.branch} has checks, but none started on this head within 5 minutes.`)];
  }
  const message = `${base.branch} has checks, and this head has none yet.`;
  return [blocks("forge", { code: "checks-not-started", message, fix: "Wait up to 5 minutes for them to start." })];
}

export function judgeChecks(given: Case, standing: CheckStanding): Finding[] {
  const { evidence, unattended } = given;
  const { checks } = standing;
  const gaps = [...gapsIn(evidence.checks, "the checks"), ...gapsIn(evidence.mergeChecks, "the trial merge's checks")];
  const findings = [
    ...gaps,
    ...checks.flatMap((check) => judgeCheck(check, given)),
    ...judgeAbsent(standing, evidence),
  ];
  if (checks.length === 0 && gaps.length === 0) findings.push(...judgeNoChecks(evidence));

  const passed = checks.filter(({ state }) => state === "passed").length;
  const skipped = checks.filter(({ state }) => state === "skipped").length;
  if (passed > 0) findings.push({ satisfied: `${counted(passed, "check")} passed` });
  if (skipped > 0) findings.push(note("checks-skipped", `${counted(skipped, "check")} did not run (skipped).`));
  if (unattended && gaps.length === 0 && !checks.some(({ state, ignored }) => state === "passed" && !ignored)) {
    const expected = mayStillStart(evidence) || checks.some(({ state }) => state === "pending");
    findings.push(
      blocks(expected ? "forge" : "people", {
        code: "no-passing-check",
        message: "No check has passed on this head, and a merge that no person approves needs one.",
        fix: "Have a person approve the merge, or add CI.",
      }),
    );
  }
  return findings;
}
