import { Failure, type Problem, usageFailure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { AutomationReport } from "../../workflows/automations/perform.ts";
import type { Report } from "../../workflows/delivery/logbook.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import type { ReviewOutput } from "../../workflows/review-input.ts";
import { printAutomationReport } from "../automations/describe.ts";
import { api, place } from "../client.ts";
import { command, JSON_OPTION, misuse } from "../command.ts";
import { printReport } from "../do/describe-report.ts";
import { EXIT } from "../exit-codes.ts";
import { ago, dimHeading, note, printJson, report, table } from "../output.ts";
import { allOf } from "../pages.ts";
import { activityOf, describeRun, timeTaken } from "../runs/describe.ts";
import { followRun, resultOf } from "../runs/follow.ts";
import { briefSpending } from "../spending.ts";

const USAGE = "runs [show ID | follow ID | answer ID TEXT | cancel ID | retry ID | resume [ID]] [options]";

const HEADING = ["ID", "STATE", "STARTED", "TIME", "COST", "WHAT", "PHASE"];

export default command({
  usage: USAGE,
  operands: [0, Number.POSITIVE_INFINITY],
  options: {
    limit: { value: "N", help: "List the latest N runs, and every unfinished one (default 20)" },
    detach: { short: "d", help: "With retry or resume, do not follow the run" },
    ...JSON_OPTION,
  },
  examples: ["runs", "runs follow 3fa9c1d2e07b", "runs retry 3fa9c1d2e07b"],
  async run({ limit, detach, json }, [typed = "list", id, ...words]) {
    if (typed === "resume" && id === undefined) return resumeAll(json);
    const verb = typed === "resume" ? "retry" : typed;
    if (limit !== undefined && verb !== "list") throw usageFailure("--limit is for the list.", "Leave it out.");
    if (detach && verb !== "retry") throw usageFailure("--detach is for purser runs retry.", "Leave it out.");
    if (verb === "list" && id === undefined) return list(limit, json);
    if (/^[0-9a-f]{12}$/i.test(verb) && id === undefined) return show(verb, json);
    if (!["show", "follow", "answer", "cancel", "retry"].includes(verb) || (words.length > 0 && verb !== "answer"))
      throw misuse(USAGE, verb);
    if (id === undefined) throw usageFailure(`purser runs ${typed} needs the id of a run.`, "purser runs lists them.");

    if (verb === "show") return show(id, json);
    if (verb === "answer")
      return report(json, await api("post /runs/{id}/answer", { id, text: words.join(" ") }), () => [
        `Run ${id} has your answer.`,
      ]);
    if (verb === "cancel")
      return report(json, await api("post /runs/{id}/cancel", { id }), ({ problem }) => [
        `${problem?.message} ${problem?.fix}`,
      ]);
    const { run, events } = await api("get /runs/{id}", { id });
    if (verb === "follow") return follow(run, 0, json);
    const retried = await api("post /runs/{id}/retry", { id, env: place().env });
    if (!detach) return follow(retried, events.length, json);
    return report(json, retried, () => [`Run ${run.id} is going again. purser runs follow ${run.id} follows it.`]);
  },
});

const allIn = (state: "unfinished" | "paused") => allOf((cursor) => api("get /runs", { state, limit: 1000, cursor }));

/** Oldest first, which is the order that they had in their lanes. */
async function resumeAll(json: boolean | undefined): Promise<number> {
  const outcomes: { id: string; title: string; problem: Problem | null }[] = [];
  for (const { id, title } of (await allIn("paused")).reverse()) {
    const problem = await api("post /runs/{id}/retry", { id, env: place().env }).then(
      () => null,
      (error: unknown) => (error instanceof Failure ? error.problem : Promise.reject(error)),
    );
    outcomes.push({ id, title, problem });
  }
  if (!json && outcomes.length === 0) note("None of your runs is paused.");
  report(json, outcomes, (all) =>
    all.map(({ id, title, problem }) =>
      printable(problem ? `Run ${id} stays paused. ${problem.message}` : `Run ${id} is going again: ${title}`),
    ),
  );
  return outcomes.some(({ problem }) => problem) ? EXIT.failed : EXIT.done;
}

async function list(limit: string | undefined, json: boolean | undefined): Promise<undefined> {
  const [latest, ...open] = await Promise.all([
    api("get /runs", { limit: limit ?? 20 }),
    allIn("unfinished"),
    allIn("paused"),
  ]);
  const distinct = new Map([...latest.items, ...open.flat()].map((run) => [run.id, run]));
  const runs = [...distinct.values()].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  if (!json && runs.length === 0) return void note("There are no runs.");
  return report(json, runs, () => table([HEADING, ...runs.map(rowOf)], dimHeading));
}

function rowOf(run: RunView): string[] {
  const { id, state, startedAt, spending, title } = run;
  const phase = run.endedAt === null ? activityOf(run) : state === "done" ? "" : (run.phase ?? "");
  const cost = spending ? briefSpending(spending) : "-";
  return [id, state, ago(startedAt), timeTaken(run), cost, shorten(title, 50), shorten(phase, 50)];
}

async function show(id: string, json: boolean | undefined): Promise<undefined> {
  const { run, events } = await api("get /runs/{id}", { id });
  return report(json, { ...run, events }, () => describeRun(run, events).map(printable));
}

async function follow(started: RunView, after: number, json: boolean | undefined): Promise<number> {
  const run = await followRun(started, after);
  if (run.workflow === "do" && run.result) return printReport(run as RunView<Report>, json);
  if (run.workflow === "automation" && run.state === "done")
    return printAutomationReport(run as RunView<AutomationReport>, json);
  if (run.workflow === "review" && run.state === "done")
    return (await import("../review/run.ts")).printReview(run as RunView<ReviewOutput>, { json });
  if (json) printJson(run);
  else resultOf(run);
  return run.state === "done" ? EXIT.done : EXIT.failed;
}
