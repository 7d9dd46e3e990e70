import type { Approvals, Question } from "../../broker/approvals.ts";
import { hanging, hashEffect } from "../../broker/effects.ts";
import { Failure } from "../../platform/failure.ts";
import { refOf } from "../../roles/numbering.ts";
import { nameOf, type Task } from "../../workflows/delivery/task.ts";
import type { Plan } from "./plan.ts";

/**
 * When the user said yes to a plan: just now, if `confirmed` is its digest. A caller with no terminal, such as the
 * user's own agent, gets an approval that the user can give elsewhere.
 */
export async function whenConfirmed(
  approvals: Approvals,
  owner: string,
  plan: Plan,
  confirmed: string | undefined,
): Promise<number> {
  if (confirmed === plan.digest) return Date.now();
  if (confirmed !== undefined) {
    throw new Failure({
      code: "plan-changed",
      message: "The plan's target or your settings have changed since it was shown, so nothing was started.",
      fix: "Repeat the command to see it as it is now.",
    });
  }
  const given = await approvals.require(owner, questionOf(plan)).catch((error: unknown) => {
    const id = error instanceof Failure && error.problem.approval;
    if (!id) throw error;
    throw new Failure({
      code: "needs-approval",
      message: `This may write to the forge, and there is no terminal to ask on. Approval ${id} is pending.`,
      fix: `Add --yes to confirm the plan. Or the user can give it with purser approve ${id}; then repeat this command.`,
      approval: id,
    });
  });
  return given.expiresAt - given.lastsMs;
}

/** The task of a plan that is being confirmed, bound to the merges that it showed. */
export function withMergesShown({ task, merges }: Plan): Task {
  return { ...task, merge: task.merge && { ...task.merge, shown: merges.map(hashEffect) } };
}

export function questionOf({ task, merges, byPasskey, digest }: Plan): Question {
  const { request, workflow, mode, steps, repository, target, replacement, staffing, permitted } = task;
  const approved = byPasskey ? [] : merges;
  const lines = [
    `Request: ${request}`,
    `Workflow: ${workflow}, in ${mode} mode`,
    steps.length > 0 && `Steps: ${steps.join(", then ")}`,
    replacement && `Closes it in favour of ${nameOf(replacement)}`,
    staffing.agent && `Agent: ${[staffing.agent, staffing.model].filter(Boolean).join(", ")}`,
    permitted.length > 0 && `Without asking: ${permitted.join(", ")}`,
    task.restack && "Rebases its layers, and force-pushes them",
    ...approved.map(({ target, text }) => `Approves the merge of ${target} at this head\n${text}`),
  ];
  const effect = {
    ...approved[0],
    ...(approved.length > 0 && { heads: approved.flatMap(({ heads }) => heads ?? []) }),
    action: approved.length > 0 ? "start-run+merge" : "start-run",
    repository: `${repository.connection}/${repository.path}`,
    target: target ? refOf(target) : "",
    text: lines.flatMap((line) => (line ? hanging(line) : [])).join("\n"),
    request: digest,
  };
  return { summary: `run ${workflow} on ${target ? nameOf(target) : repository.path}`, effects: [effect] };
}
