import type { Effect } from "../broker/effects.ts";
import { changedSinceApproval } from "../broker/merge/clearance.ts";
import type { MergeReport } from "../broker/merge/report.ts";
import type { JudgedStack } from "../broker/stack/judge.ts";
import { type MergeOutline, type StackAsk, wantedIn } from "../broker/stack/plan.ts";
import type { Layer } from "../broker/stack/survey.ts";
import type { Verdict } from "../gate/verdict.ts";
import { shortId } from "../git/object-id.ts";
import { Failure, type Problem } from "../platform/failure.ts";
import { refOf, refsOf } from "../roles/numbering.ts";
import { openClone } from "./clone.ts";
import type { Hands, Reach } from "./hands.ts";
import { regate } from "./regate.ts";
import { locate, type Move, planRestack, pushable, type RestackPlan, remoteOf } from "./restack.ts";
import { pushRestack, type RestackReport, reportOf } from "./restack-whole.ts";

export interface StackMergeReport extends Pick<JudgedStack, "sign"> {
  /** `merged` only when the named layer and all below it are. */
  outcome: "planned" | "merged" | "stopped" | "unknown";
  /** Bottom first. */
  merged: MergeReport[];
  /** Of the layers that were asked for. */
  unmerged: number[];
  /** The latest move of each layer that was restacked on the way. */
  restacked: Move[];
  /** Why it went no further: a layer's verdict, the driver's report, or something else. */
  stop?: { verdict?: Verdict; merge?: MergeReport; problem?: Problem };
  /** For a dry run. */
  plan?: { restack?: RestackReport; run: number[]; effects: Effect[] };
  /** The layers that are still open. */
  survivors?: JudgedStack;
}

type Stop = NonNullable<StackMergeReport["stop"]>;

/** Merges a stack up to the layer that was named. It keeps no state, so running it again goes on from what has landed. */
export async function mergeStack(
  hands: Hands,
  ask: StackAsk,
  dryRun: boolean | undefined,
  vet?: (layers: Layer[], moves: Move[]) => void,
): Promise<StackMergeReport> {
  const planFor = (dry: boolean) => hands.step("plan the merges", (reach) => reach.planMerge(ask, dry));
  const outline = await planFor(true);
  const restack = await catchUp(hands, outline.stack, dryRun);
  const restacked = restack?.moves ?? [];
  if (dryRun) {
    const report = {
      sign: outline.stack.sign,
      merged: [],
      unmerged: numbersWanted(outline),
      restacked: [],
      survivors: outline.stack,
    };
    if (restack) return { ...report, outcome: "planned", plan: { restack, run: [], effects: [] } };
    const stop = held(outline);
    return {
      ...report,
      outcome: stop ? outcomeOf(stop) : "planned",
      stop,
      plan: { run: outline.run, effects: outline.effects },
    };
  }
  if (outline.rewrites && outline.run.length > 1) await hands.step("see that it can be restacked", requireRestackable);
  const [bottom] = outline.stack.layers;
  if (restack && bottom) await awaitChecks(hands, bottom, restacked);

  const plan = await planFor(false);
  vet?.(wantedIn(plan.stack), restacked);
  if (plan.approval) await hands.obtainApproval(plan.approval.id);
  return new Climb(hands, plan, ask, restacked).run();
}

const numbersWanted = ({ stack }: MergeOutline) => wantedIn(stack).map(({ number }) => number);

function held({ stack, heldBy, wholeOrNothing }: MergeOutline): Stop | undefined {
  const index = stack.layers.findIndex(({ number }) => number === heldBy);
  const [layer, below] = [stack.layers[index], stack.layers[index - 1]];
  if (!layer) return undefined;
  const reasons = layer.verdict.reasons.filter(({ code }) => !below || code !== "open-parent");
  const verdict = { ...layer.verdict, verdict: layer.inTurn, reasons };
  if (!wholeOrNothing || !below) return { verdict };
  const message = `With a merge queue or a native stack, nothing is merged unless every layer up to ${refOf(layer, stack.named)} is ready.`;
  const fix = `purser stack merge ${below.number} merges those below ${refOf(layer)}.`;
  return { verdict, problem: { code: "run-not-ready", message, fix } };
}

/** A daemon that is lost may have been in the middle of a merge. */
const outcomeOf = ({ verdict, merge, problem }: Stop) =>
  verdict?.verdict === "unknown" || merge?.outcome === "unknown" || problem?.code === "daemon-lost"
    ? "unknown"
    : "stopped";

/** An earlier run, or a merge on the forge, can leave the bottom layer on its merged parent's branch or commits. */
async function catchUp(hands: Hands, stack: JudgedStack, dryRun: boolean | undefined) {
  const [bottom] = stack.layers;
  if (bottom?.needsRestack === false || bottom?.pendingMerge) return undefined;
  const plan = await hands.step("look for commits that have landed", async (reach) => {
    try {
      const clone = await openClone(reach.place);
      return await planRestack(reach, clone, await locate(reach, clone, undefined), { dryRun, onlyForLanded: true });
    } catch (error) {
      // Being behind is no fault in itself, so a merge does not need a clone just to look.
      if (stack.stranded || !(error instanceof Failure) || error.problem.code !== "cannot-restack-here") throw error;
      return undefined;
    }
  });
  const planned = plan && reportOf(plan);
  if (!plan || planned?.outcome !== "planned") return undefined;
  if (dryRun) return planned;
  await hands.confirmRestack(planned);
  const moves = await pushRestack(hands, plan);
  hands.caughtUp?.({ ...planned, outcome: "restacked", moves });
  await hands.step("judge the new heads", (reach) => regate(reach, undefined, moves));
  return { ...planned, moves };
}

/** Finds out before the first merge what would otherwise stop the second. */
async function requireRestackable(reach: Reach): Promise<void> {
  const clone = await openClone(reach.place);
  const located = await locate(reach, clone, undefined);
  for (const layer of pushable(located.stack).slice(1)) remoteOf(clone, located, layer);
}

/** The verdict, once the checks that a new head or base set off have ended. */
export function awaitChecks(hands: Hands, layer: Layer, moves: Move[]): Promise<Verdict> {
  return hands.awaitChecks(layer, moves.findLast(({ number }) => number === layer.number)?.from);
}

/** Takes an approved plan up the stack, one layer at a time. */
class Climb {
  readonly #hands: Hands;
  readonly #plan: MergeOutline;
  readonly #ask: StackAsk;
  readonly #moves: Move[];
  readonly #merged: MergeReport[] = [];
  /** The head that each layer must have: the one in the plan, or the one that this command gave it. */
  readonly #heads: Map<number, string>;

  constructor(hands: Hands, plan: MergeOutline, ask: StackAsk, moves: Move[]) {
    this.#hands = hands;
    this.#plan = plan;
    this.#ask = ask;
    this.#moves = [...moves];
    this.#heads = new Map(plan.stack.layers.map(({ number, head }) => [number, head.commit]));
  }

  async run(): Promise<StackMergeReport> {
    const stop = await this.#climb().catch((error: unknown): Stop => {
      if (error instanceof Failure && this.#merged.length > 0) return { problem: error.problem };
      throw error;
    });
    const merged = this.#merged;
    const unmerged = numbersWanted(this.#plan).slice(merged.length);
    const restacked = [...new Map(this.#moves.map((move) => [move.number, move])).values()];
    const outcome = unmerged.length === 0 ? "merged" : outcomeOf(stop ?? {});
    return {
      outcome,
      sign: this.#plan.stack.sign,
      merged,
      unmerged,
      restacked,
      stop,
      survivors: await this.#survivors(),
    };
  }

  #next = () => this.#plan.stack.layers[this.#merged.length];

  async #survivors(): Promise<JudgedStack | undefined> {
    if (this.#merged.length === 0) return this.#plan.stack;
    const next = this.#next();
    const judge = (reach: Reach) => regate(reach, next, this.#moves).catch(() => undefined);
    return next && this.#hands.step("judge what is left", judge);
  }

  async #climb(): Promise<Stop | undefined> {
    for (const layer of this.#plan.stack.layers.slice(0, this.#plan.run.length)) {
      const stop = this.#merged.length > 0 ? await this.#regate(layer) : undefined;
      if (stop) return stop;
      const problem = await this.#hands.objection?.(layer, this.#heads.get(layer.number) ?? layer.head.commit);
      if (problem) return { problem };
      const merge = await this.#merge(layer);
      if (merge.outcome !== "merged") return { merge };
      this.#merged.push(merge);
      await this.#hands.note(`merged ${refOf(layer)}.`);
      if (merge.problem) return { problem: merge.problem };
      await this.#restackSurvivors(merge);
    }
    return held(this.#plan);
  }

  async #regate(layer: Layer): Promise<Stop | undefined> {
    const verdict = await awaitChecks(this.#hands, layer, this.#moves);
    this.#requireAsPlanned(layer, verdict.head, verdict.change?.base);
    return verdict.verdict === "ready" ? undefined : { verdict };
  }

  #requireAsPlanned(layer: Layer, head: string, base?: string): void {
    const { number } = layer;
    const { branch } = this.#plan.stack.trunk;
    // The driver asks about a head that the forge has rebased, but --yes must not answer for one that nobody has seen.
    if (this.#plan.native && !this.#hands.approvesUnseen) this.#heads.set(number, head);
    if (head !== this.#heads.get(number))
      throw new Failure(changedSinceApproval(layer, `its head moved to ${shortId(head)}`));
    if (base !== undefined && base !== branch)
      throw new Failure(changedSinceApproval(layer, `it is based on ${base}, not ${branch}`));
  }

  /** The driver spends the batch's approval if that names exactly this merge, and otherwise asks for another. */
  async #merge(layer: Layer): Promise<MergeReport> {
    const ask = { ...this.#ask, head: this.#heads.get(layer.number), method: this.#plan.method };
    const request = () => this.#hands.step("merge", (reach) => reach.requestMerge(layer, ask));
    let report = await request();
    if (report.approval) {
      this.#requireAsPlanned(layer, report.head, report.base);
      await this.#hands.obtainApproval(report.approval.id);
      report = await request();
    }
    return this.#hands.followMerge(report);
  }

  async #restackSurvivors({ head }: MergeReport): Promise<void> {
    const next = this.#next();
    const { rewrites, wholeOrNothing, run } = this.#plan;
    // A queue merges by its own method, whichever was asked for.
    if (!next || !(rewrites || wholeOrNothing)) return;
    const plan = await this.#hands.step("work out the new heads", (reach) => this.#planAbove(reach, next, head));
    if (!plan) return;
    for (const layer of plan.stack.layers)
      if (run.includes(layer.number)) this.#requireAsPlanned(layer, layer.head.commit);
    const moves = await pushRestack(this.#hands, plan, next);
    for (const { number, to } of moves) this.#heads.set(number, to);
    this.#moves.push(...moves);
    if (moves.length > 0) await this.#hands.note(`restacked ${refsOf(moves)}.`);
  }

  /** Undefined where there is no clone, and none is needed. */
  async #planAbove(reach: Reach, next: Layer, landed: string): Promise<RestackPlan | undefined> {
    const { rewrites, run } = this.#plan;
    const clone = await openClone(reach.place).catch((error: unknown) => {
      if (rewrites && run.includes(next.number)) throw error;
    });
    if (!clone) return undefined;
    return planRestack(reach, clone, await locate(reach, clone, next), { landed: [landed], onlyForLanded: !rewrites });
  }
}
