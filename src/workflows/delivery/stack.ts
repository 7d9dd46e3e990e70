import type { JudgedStack } from "../../broker/stack/judge.ts";
import { wantedIn } from "../../broker/stack/plan.ts";
import { shortId } from "../../git/object-id.ts";
import { Failure, type Problem } from "../../platform/failure.ts";
import { counted, shorten } from "../../platform/text.ts";
import type { Numbered } from "../../roles/forge.ts";
import { identityOf, refOf, refsOf } from "../../roles/numbering.ts";
import type { Hands } from "../../stacks/hands.ts";
import { awaitChecks, mergeStack, type StackMergeReport } from "../../stacks/merge.ts";
import { requireHeads } from "../../stacks/pins.ts";
import type { Move } from "../../stacks/restack.ts";
import { type RestackReport, restack } from "../../stacks/restack-whole.ts";
import { adviceOn, notesOn, remarksOn, remarksOnMove, standingOf } from "../../stacks/wording.ts";
import { validatedHead } from "../changes/validated-merge.ts";
import { logMerge, stackAskFor } from "../steps/merge.ts";
import { NOT_APPROVED, stackHands } from "../steps/stack-hands.ts";
import { blocked, type Delivery, done, type Ending, type OrderedMerge, type Work } from "./task.ts";

/** Shows a stack, restacks it, merges it, or does the last two in turn. */
export const stack: Work = (run) =>
  workOn(run, stackHands(run)).catch((error: unknown) => {
    if (error instanceof Failure && error.problem.code === NOT_APPROVED) return blocked(error.message);
    throw error;
  });

async function workOn(run: Delivery, hands: Hands): Promise<Ending> {
  const { restack: restacks, merge, mode } = run.task;
  if (restacks) await run.phase("Restacking");
  const restacked = restacks ? await restack(hands, mode !== "maintainer") : undefined;
  const ending = restacked && logRestack(run, restacked);
  if (merge) return mergeLayers(run, hands, merge, restacked?.moves ?? []);

  const judged = restacked?.stack ?? (await judge(hands));
  logLayers(run, judged);
  return (
    ending ?? done(`The stack has ${counted(judged.layers.length, "layer")}, and goes into ${judged.trunk.branch}.`)
  );
}

const judge = (hands: Hands) => hands.step("judge the stack", (reach) => reach.judge(undefined));

async function mergeLayers(run: Delivery, hands: Hands, terms: OrderedMerge, moves: Move[]): Promise<Ending> {
  if (terms.when === "green" || moves.length > 0) {
    await run.phase("Waiting for the stack's checks");
    for (const layer of wantedIn(await judge(hands))) await awaitChecks(hands, layer, moves);
  }
  await run.phase("Merging the stack");
  const { branch } = (await judge(hands)).trunk;
  if (terms.into && terms.into !== branch) return blocked(`The stack goes into ${branch}, not ${terms.into}.`);
  let logged: Move[] = [];
  function caughtUp(restacked: RestackReport): void {
    logRestack(run, restacked);
    logged = restacked.moves;
  }
  async function failedValidation(layer: Numbered, head: string): Promise<Problem | undefined> {
    const passed = await validatedHead(run, identityOf(layer), head);
    if (typeof passed === "string") return undefined;
    return { code: "not-validated", message: passed.summary, fix: "Put that right, and ask again." };
  }
  const report = await mergeStack(
    { ...hands, caughtUp, objection: terms.validate ? failedValidation : undefined },
    stackAskFor(terms),
    false,
    (layers, later) => terms.heads && requireHeads(terms.heads, layers, [...moves, ...later]),
  );
  const restacked = report.restacked.filter((move) => !logged.includes(move));
  return logClimb(run, { ...report, restacked }, branch);
}

function logLayers({ log }: Delivery, judged: JudgedStack): void {
  for (const [index, layer] of judged.layers.entries()) {
    const heading = `${refOf(layer)} ${shorten(layer.title, 60)}: ${standingOf(layer)}`;
    log.found([heading, ...remarksOn(layer, index === 0)].join("\n"), layer.url);
  }
  for (const note of notesOn(judged)) log.found(note);
}

function describeMove(move: Move): string {
  const heads = `${shortId(move.from)} to ${shortId(move.to)}`;
  return [`restack ${refOf(move)} onto ${move.onto}, from ${heads}`, ...remarksOnMove(move)].join("\n");
}

function logMoves({ log }: Delivery, moves: Move[]): void {
  for (const move of moves) log.changed(describeMove(move));
  for (const advice of moves.flatMap(adviceOn)) log.notDone(advice);
}

function logRestack(run: Delivery, { outcome, moves, retarget, elsewhere, sign }: RestackReport): Ending {
  const { log } = run;
  for (const number of elsewhere)
    log.notDone(`restack ${refOf({ number, sign })}: its branch is in another repository.`);
  if (outcome === "up-to-date") return done("There was nothing to restack.");
  const retargets = retarget ? [`retarget ${refOf({ ...retarget, sign })} to ${retarget.base}`] : [];
  if (outcome === "planned") {
    for (const text of [...retargets, ...moves.map(describeMove)]) log.notDone(text);
    return done("Nothing was pushed, as you asked.");
  }
  for (const text of retargets) log.changed(text);
  logMoves(run, moves);
  return done(moves.length > 0 ? `Restacked ${refsOf(moves)}.` : "The stack needed only a new base.");
}

function logClimb(run: Delivery, report: StackMergeReport, trunk: string): Ending {
  const { outcome, merged, unmerged, restacked, stop, survivors, sign } = report;
  for (const merge of [...merged, ...(stop?.merge ? [stop.merge] : [])]) logMerge(run, merge);
  logMoves(run, restacked);
  if (survivors) logLayers(run, survivors);
  if (stop?.problem) run.log.notDone(`${stop.problem.message} ${stop.problem.fix}`);

  const landed =
    merged.length > 0 ? `Merged ${refsOf(merged.map(({ change }) => change))} into ${trunk}` : "Nothing was merged";
  if (outcome === "merged") return (stop?.problem ? blocked : done)(`${landed}.`);
  const rest = unmerged.map((number) => ({ number, sign }));
  const reasons = (stop?.verdict ?? stop?.merge?.verdict)?.reasons.map(({ message }) => message) ?? [];
  run.log.notDone([`merge ${refsOf(rest)}: the same request goes on from there.`, ...reasons].join("\n"));
  const first = refsOf(rest.slice(0, 1));
  if (outcome === "unknown") return { outcome, summary: `${landed}. Purser cannot tell where ${first} stands.` };
  return blocked(`${landed}. It stopped at ${first}.`);
}
