import { Failure } from "../../platform/failure.ts";
import { type Authority, allowedBeforehand } from "../../policy/authority.ts";
import { decideReach } from "../../policy/decide.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Actor } from "../actor.ts";
import type { Approval, Approvals } from "../approvals.ts";
import type { Intents } from "../intents.ts";
import { changeKey, type MergeDriver } from "../merge/driver.ts";
import { effectOf, type Order } from "../merge/order.ts";
import { diffFor } from "../merge/question.ts";
import { actionOn, ensureRetargeted } from "../own-writes.ts";
import type { JudgedStack } from "./judge.ts";
import { batchQuestion, type MergePlan } from "./plan.ts";
import type { Stack } from "./survey.ts";

export interface StackParts {
  approvals: Approvals;
  intents: Intents;
  driver: MergeDriver;
  authority(owner: string): Promise<Authority>;
}

/** The approval that the plan still needs, if any. It gives no authority itself: the driver spends it, a layer at a time. */
export async function askForBatch(
  { approvals, driver, authority }: StackParts,
  actor: Actor,
  stack: JudgedStack,
  plan: MergePlan,
  mayGoUnattended = actor.session !== undefined,
): Promise<Approval | undefined> {
  const { connection, grant, owner } = actor;
  for (const { change } of plan.orders) {
    const reach = decideReach(grant, connection, actionOn("merge", change));
    if (reach.outcome !== "refuse") continue;
    await actor.audit(actionOn("merge", change), "refuse", reach.refusal.message);
    throw new Failure(reach.refusal);
  }
  if (mayGoUnattended && allowedBeforehand("merge", { authority: await authority(owner), grant, leased: false }))
    return;

  const underWay = (await driver.underWay(owner)).map(({ key }) => key);
  const open: Order[] = [];
  for (const order of plan.orders) {
    if (underWay.includes(changeKey(connection, order.change))) continue;
    if (!(await approvals.covers(actor, effectOf(connection, order)))) open.push(order);
  }
  if (open.length === 0) return;

  const question = batchQuestion(connection, stack, plan, open);
  const diffs = open.map(async (order) => {
    const base = stack.layers.find(({ number }) => number === order.change.number)?.base.branch ?? order.base;
    return `${refOf(order.change)}:\n${await diffFor(actor.forge, { ...order, base }, open.length)}`;
  });
  const detail = [question.detail, ...(await Promise.all(diffs))].filter(Boolean).join("\n\n");
  const approval = await approvals.ask(actor, { ...question, detail });
  for (const { change, head } of open)
    await actor.audit(actionOn("merge", change), "ask", `approval ${approval.id} is needed for ${head}`);
  return approval;
}

/** Moves a bottom layer off the branch of a parent that has been merged. */
export async function rescueStranded({ intents, authority }: StackParts, actor: Actor, stack: Stack): Promise<void> {
  const [bottom] = stack.layers;
  if (!bottom || stack.stranded === undefined) return;
  const hindrance = bottom.pendingMerge
    ? `it ${bottom.pendingMerge === "unknown" ? "may be" : "is"} set to merge by itself`
    : actor.session && (await authority(actor.owner)) === "all" && "every write from a session needs an approval";
  if (hindrance) {
    throw new Failure({
      code: "stranded",
      message: `${refOf(bottom)} is still based on the branch of ${refOf(bottom, stack.stranded)}, which is merged. It was left there, since ${hindrance}.`,
      fix: `Retarget it to ${stack.trunk.branch}, then repeat this command.`,
    });
  }
  const key = `${changeKey(actor.connection, bottom)}@${bottom.head.commit} off #${stack.stranded}`;
  const occasion = {
    intents,
    actor,
    key,
    again: !actor.session,
    reason: `its parent ${refOf(bottom, stack.stranded)} is merged`,
  };
  const moved = await ensureRetargeted(occasion, bottom, stack.trunk.branch);
  if (moved.outcome !== "done") throw new Failure(moved.problem);
}
