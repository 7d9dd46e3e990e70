import { usageFailure } from "../../platform/failure.ts";
import { type Answer, routeWith } from "../../routing/clarify.ts";
import type { Route } from "../../routing/route.ts";
import { WORKFLOWS, type Workflow } from "../../routing/workflows.ts";
import type { Plan } from "../../server/delivery/plan.ts";
import { api, place, requireOutsideSession } from "../client.ts";
import { numberIn, type Values } from "../command.ts";
import type { DO_OPTIONS } from "../commands/do.ts";
import { EXIT } from "../exit-codes.ts";
import { note, report } from "../output.ts";
import { askText, canAsk, cancelled, choose, confirm } from "../prompts.ts";
import { followRun } from "../runs/follow.ts";
import { describePlan } from "./describe-plan.ts";
import { printReport } from "./describe-report.ts";
import { describeRoute } from "./describe-route.ts";

export type Flags = Values<typeof DO_OPTIONS>;

/** Settles any doubt, shows the plan, gets a yes, and follows the run to its report. */
export async function carryOut(text: string, first: Route, flags: Flags): Promise<number> {
  requireOutsideSession(
    "purser do acts with the user's own authority, so a session cannot use it.",
    "Use purser gate, purser merge and purser mcp, which keep to this session's grant.",
  );
  const answer = await clarify(first, flags);
  const routed = routeWith(text, answer);
  if (routed.withheld && routed.workflow !== "none") note(`nothing will be merged. ${routed.withheld}`);
  if (routed.workflow === "none") return decline(text, routed, describeRoute(routed), flags);
  if (routed.workflow === "update")
    return (await (await import("../commands/update.ts")).default.run({ json: flags.json } as never, [])) ?? EXIT.done;

  const { profile, agent, model } = flags;
  const budgets = { budget_tokens: numberIn(flags, "budget-tokens"), budget_usd: numberIn(flags, "budget-usd") };
  const request = { text, answer, settings: { profile, agent, model, ...budgets }, ...place() };
  const confirmed =
    routed.mode === "read-only" ? undefined : await agreeTo(await api("post /tasks/plan", request), flags);
  const { run, joined } = await api("post /tasks", { ...request, confirmed });
  if (joined) note("the same request is under way already, so this joins it.");
  if (!flags.detach) return printReport(await followRun(run), flags.json);
  report(flags.json, { run: run.id }, () => [`Run ${run.id} has started. purser runs follow ${run.id} follows it.`]);
  return EXIT.done;
}

function decline(request: string, { workflow, mode }: Route, lines: string[], { json }: Flags): number {
  report(json, { outcome: "blocked", summary: lines.join("\n"), request, workflow, mode }, () => lines);
  return EXIT.failed;
}

/** With nobody to ask, a doubtful request is taken in its read-only reading if it has one, and otherwise refused. */
async function clarify({ question, workflow, mode, alternatives }: Route, flags: Flags): Promise<Answer | undefined> {
  if (!question) return undefined;
  if (!canAsk() || flags.yes || workflow === "supersede") {
    if (mode !== "read-only") throw usageFailure(question, "Say so in the request. Nothing was changed.");
    if (workflow !== "none") note(`${question} If so, ask for that. This only looks.`);
    return undefined;
  }
  if (alternatives.length === 0 || mode !== "read-only") return { target: await askText(question) };
  const options = [workflow, ...alternatives].map((value) => ({ value, label: WORKFLOWS[value].summary }));
  return { workflow: (await choose("What should Purser do?", options)) as Workflow };
}

/** Undefined where nobody can be asked. The daemon then wants an approval. */
async function agreeTo(plan: Plan, { yes }: Flags): Promise<string | undefined> {
  process.stderr.write(`${describePlan(plan).join("\n")}\n\n`);
  if (yes) return plan.digest;
  if (!canAsk()) return undefined;
  if (await confirm("Go ahead?")) return plan.digest;
  throw cancelled();
}
