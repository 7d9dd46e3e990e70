import type { Verdict } from "../../gate/verdict.ts";
import { counted } from "../../platform/text.ts";
import type { Numbered } from "../../roles/forge.ts";
import { gate } from "../steps/gate.ts";
import { blocked, done, type Ending, nameOf, targetOf, type Work } from "./task.ts";

export const status: Work = async (run) => {
  const target = targetOf(run);
  if (target.kind === "change") {
    run.log.verdict = await gate(run, target);
    return standingOf(target, run.log.verdict);
  }
  const issue = await run.step("read the issue", async () => (await run.tools.actor()).forge.topic(target));
  if (!issue) return blocked(`${nameOf(target)} is gone.`);
  if (issue.labels.length > 0) run.log.found(`Labels: ${issue.labels.join(", ")}`);
  if (issue.assignees.length > 0) run.log.found(`Assigned to ${issue.assignees.join(", ")}`);
  return done(`${nameOf(target)} is an issue, and is ${issue.state}.`);
};

export function standingOf(target: Numbered, { verdict, reasons, change }: Verdict): Ending {
  const name = nameOf(target);
  if (change?.state === "merged") return done(`${name} is merged.`);
  if (change?.state === "closed") return blocked(`${name} is closed.`);
  if (verdict === "ready") return done(`${name} is ready to merge.`);
  if (verdict === "blocked") return blocked(`${name} is not ready, for ${counted(reasons.length, "reason")}.`);
  return { outcome: "unknown", summary: `Purser cannot tell whether ${name} is ready.` };
}
