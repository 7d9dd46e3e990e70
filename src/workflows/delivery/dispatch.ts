import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import { identityOf } from "../../roles/numbering.ts";
import { isStep, type Workflow } from "../../routing/workflows.ts";
import { validateAndMerge } from "../changes/validated-merge.ts";
import { withResultSoFar } from "../engine/failures.ts";
import { defineWorkflow, type RunContext } from "../engine/workflow.ts";
import { gate } from "../steps/gate.ts";
import { mergeChange } from "../steps/merge.ts";
import { Logbook, type Report } from "./logbook.ts";
import { TABLE } from "./table.ts";
import { type Delivery, type DeliveryTools, done, type Ending, type Task } from "./task.ts";

/** `purser do`: the work that was asked for, any merge, then a fresh gate. */
export const delivery = defineWorkflow({
  name: "do",
  version: 1,
  input: z.custom<Task>(),
  async run(context: RunContext<DeliveryTools>, task): Promise<Report> {
    const { request, workflow, mode, target } = task;
    const log = new Logbook();
    const run = { ...context, task, log };
    if (target?.kind === "change") log.change = identityOf(target);
    for (const order of task.leftOut) log.notDone(`"${order}": ${workflow} does not do this.`);

    const reportOf = (ending: Pick<Report, "outcome" | "summary">, verdict: Report["verdict"]): Report => ({
      ...{ ...ending, request, workflow, mode, target: target ?? null },
      ...{ ...log.entries, verdict, merge: log.merge ?? null },
    });
    const ending = await carryOut(run).catch((error: unknown) => {
      throw withResultSoFar(
        error,
        reportOf({ outcome: "failed", summary: "The run failed before it had finished." }, null),
      );
    });
    return reportOf(ending, await finalVerdict(run));
  },
});

/** These open or finish a change, and take such steps as a matter of course. Any others follow them. */
export const INCLUDED: Partial<Record<Workflow, Task["steps"]>> = {
  implement: ["fix", "review", "security-review"],
  overtake: ["fix", "conflicts"],
};

/** The workflows that a task runs, in order. `merge` and `prepare-and-merge` have no work of their own. */
export function partsOf({ workflow, steps }: Pick<Task, "workflow" | "steps">): Workflow[] {
  if (workflow === "merge" || workflow === "prepare-and-merge") return steps;
  const included = INCLUDED[workflow];
  if (included) return [workflow, ...steps.filter((step) => !included.includes(step))];
  return isStep(workflow) && steps.includes(workflow) ? steps : [workflow];
}

async function carryOut(run: Delivery): Promise<Ending> {
  const { task, log } = run;
  const parts = partsOf(task);
  let ending = done("There was nothing to do.");
  for (const [index, part] of parts.entries()) {
    const row = TABLE[part];
    if (!row) throw new Error(`there is no ${part} workflow`);
    if (isStep(part) && !log.change) {
      log.notDone(`${part}: no change was opened.`);
      continue;
    }
    ending = await row.work(run);
    if (row.merges) return ending;
    const rest = parts.slice(index + 1);
    // What a review finds is the very thing that a fix after it is for.
    const isForTheFix = ending.outcome === "blocked" && row.profile === "review" && rest.includes("fix");
    if (ending.outcome !== "done" && !isForTheFix) {
      for (const skipped of [...rest, ...(task.merge ? ["merge"] : [])])
        log.notDone(`${skipped}: ${part} stopped short.`);
      return ending;
    }
    if (rest.length > 0 || (task.merge && log.change)) log.found(ending.summary);
  }
  if (task.merge && log.change)
    return (task.merge.validate ? validateAndMerge : mergeChange)(run, task.merge, log.change);
  if (task.merge) log.notDone("merge: there is no change to merge.");
  return ending;
}

/** A gate that cannot be read does not undo the work before it. */
async function finalVerdict(run: Delivery): Promise<Report["verdict"]> {
  const { log } = run;
  if (log.verdict && partsOf(run.task).length === 1 && !run.task.merge) return log.verdict;
  if (!log.change) return null;
  return gate(run, log.change).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    log.notDone(`the final gate: ${error.message}`);
    return null;
  });
}
