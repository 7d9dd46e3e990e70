import { placesFor } from "../../agents/hooks/places.ts";
import { usageFailure } from "../../platform/failure.ts";
import { isWithin } from "../../platform/paths.ts";
import { printable } from "../../platform/text.ts";
import { requireOutsideSession } from "../client.ts";
import { command, JSON_OPTION } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { complain, report, table } from "../output.ts";
import { canAsk, cancelled, confirm } from "../prompts.ts";
import { Ledger } from "../setup/ledger.ts";
import { bringUpToDate, setUp, takeDown } from "../setup/plan.ts";
import { TITLES, targetNamed } from "../setup/selection.ts";
import { CODEX_TRUST, ONLY_A_SESSION } from "../setup/standing.ts";
import { type Action, type Bench, changes, type Step } from "../setup/steps.ts";

const WORDS: Record<Action, [planned: string, done: string]> = {
  add: ["add", "added"],
  update: ["update", "updated"],
  remove: ["remove", "removed"],
  none: ["in place", "in place"],
  keep: ["yours, kept", "yours, kept"],
  skip: ["left alone", "left alone"],
};

export default command({
  usage: "setup [claude | codex | cursor | shared]... [options]",
  operands: [0, Infinity],
  options: {
    plan: { help: "Show what would change, and change nothing" },
    refresh: { help: "Bring what is set up already up to date, and add nothing" },
    remove: { help: "Take out what setup added" },
    yes: { help: "Go ahead without being asked", short: "y" },
    ...JSON_OPTION,
  },
  examples: ["setup", "setup claude --yes", "setup --remove"],
  async run({ plan, remove = false, refresh, yes, json }, names) {
    requireOutsideSession("A session needs no setup, and cannot reach your own agent's settings.");
    if (refresh && (remove || names.length > 0))
      throw usageFailure("--refresh is for all that is set up already.", "Use it alone, or with --plan or --yes.");
    const named = names.map(targetNamed);
    const places = placesFor(process.env);
    const bench = { places, ledger: new Ledger(places) };
    const work = (write: boolean) =>
      refresh ? bringUpToDate(bench, write) : (remove ? takeDown : setUp)(named, bench, write);

    const planned = work(false);
    const applied = !plan && planned.some(changes);
    const asks = applied && !yes;
    if (asks) await ask(planned, bench, remove);
    const steps = applied ? work(true) : planned;
    report(json, { applied, steps }, () => [
      ...(asks && steps.every(({ problem }) => !problem) ? [] : listOf(steps, bench, applied)),
      ...closingWords(steps, bench, { applied, remove, refresh }),
    ]);
    for (const { problem } of steps) if (problem) complain(problem);
    return steps.some(({ problem }) => problem) ? EXIT.failed : EXIT.done;
  },
});

async function ask(planned: Step[], bench: Bench, remove: boolean): Promise<void> {
  const what = remove
    ? []
    : ["The hooks watch for loops, send merges to Purser, and keep the agent from approving for you."];
  process.stderr.write(
    `${[...listOf(planned, bench, false), "", ...what, "Each file is backed up first."].join("\n")}\n`,
  );
  for (const { problem } of planned) if (problem) complain(problem);
  if (!canAsk()) throw usageFailure("There is no terminal on which to ask.", "To go ahead, add --yes.");
  if (!(await confirm("Go ahead?"))) throw cancelled();
}

const short = (path: string, { places: { home } }: Bench) =>
  isWithin(home, path) ? `~${path.slice(home.length)}` : path;

function listOf(steps: Step[], bench: Bench, done: boolean): string[] {
  return table(
    steps.map(({ owner, part, action, path }) => [
      TITLES[owner],
      TITLES[part],
      WORDS[action][done ? 1 : 0],
      short(path, bench),
    ]),
  );
}

function closingWords(
  steps: Step[],
  bench: Bench,
  { applied, remove, refresh }: { applied: boolean; remove: boolean; refresh?: boolean },
): string[] {
  if (steps.length === 0 && !remove && !refresh)
    return ["Found no Claude Code, Codex, Cursor or ~/.agents. To set one up anyway, name it: purser setup claude"];
  if (!applied) return [steps.some(changes) ? "Nothing was changed." : `Nothing to ${remove ? "remove" : "change"}.`];
  const needsTrust = steps.some((step) => step.owner === "codex" && step.part === "hooks" && changes(step));
  const backedUp = remove || steps.some(({ backup }) => backup);
  return [
    "",
    `${remove ? "Removed" : "Set up"}. Restart any agent that is running.`,
    ...(backedUp ? [printable(`Backups are in ${short(bench.ledger.backups, bench)}.`)] : []),
    ...(remove
      ? []
      : [...(needsTrust ? [CODEX_TRUST] : []), "purser doctor shows what has been seen working.", ONLY_A_SESSION]),
  ];
}
