import { setTimeout as pause } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { canBecomeReady, onlyConflicts } from "../../gate/prospects.ts";
import type { Verdict } from "../../gate/verdict.ts";
import { Failure } from "../../platform/failure.ts";
import type { Authority } from "../../policy/authority.ts";
import { decideReach } from "../../policy/decide.ts";
import type { Evidence } from "../../roles/evidence.ts";
import { identityOf } from "../../roles/numbering.ts";
import type { Actor } from "../actor.ts";
import { type Approval, type Approvals, familyOf } from "../approvals.ts";
import { hashEffect } from "../effects.ts";
import { actionOn } from "../own-writes.ts";
import { mayGoUnattended, verdictOn } from "./clearance.ts";
import { changeKey, type MergeDriver, mergeUnderWay, type StoredMerge } from "./driver.ts";
import { effectOf, fulfils, type MergeAsk, namesHead, type Order, orderFor } from "./order.ts";
import { diffFor, lastsFor, mergeQuestion } from "./question.ts";
import { type MergeReport, reportOn, stoppedBy } from "./report.ts";

const SECOND_LOOK_MS = 3000;

export interface RequestParts {
  driver: MergeDriver;
  approvals: Approvals;
  authority(owner: string): Promise<Authority>;
  settleMs(): number;
}

export interface Asking {
  dryRun?: boolean;
  /** The person has confirmed the command in their terminal: whatever it comes to, or only the effects with these hashes. */
  confirmed?: boolean | string[];
  /** The run that is asking, for its owner. */
  run?: string;
}

/** Where every route to a merge leads: policy, the gate, then authority. The driver takes it from there. */
export class MergeRequests {
  readonly #parts: RequestParts;
  /** What was judged when each approval was asked for, so that the second snapshot is compared with that. */
  readonly #shown = new LRUCache<string, Evidence>({ max: 100, ttl: 24 * 60 * 60_000 });

  constructor(parts: RequestParts) {
    this.#parts = parts;
  }

  /** Judges, and starts the merge if there is authority for it. The driver's `follow` then tells how it goes. */
  async request(actor: Actor, ask: MergeAsk, { dryRun, confirmed, run }: Asking = {}): Promise<MergeReport> {
    const { driver } = this.#parts;
    await requireReach(actor, ask);
    if (dryRun) return plan(actor, ask, await snapshotFor(actor, ask));

    const last = await driver.latest(actor, ask.change);
    if (last?.active) return join(actor, ask, last);
    const evidence = (await this.#approvedSnapshot(actor, ask)) ?? (await snapshotFor(actor, ask));
    // The same command, run twice at once, may have got ahead while the forge was being read.
    const newest = await driver.latest(actor, ask.change);
    if (newest && newest.job.id !== last?.job.id && (newest.active || newest.report.outcome === "merged"))
      return join(actor, ask, newest);
    const completed =
      newest && namesHead(ask, newest.job.order.head) && (await driver.finishAgain(actor, newest, evidence.change));
    if (completed) return completed;

    const verdict = verdictOn(evidence, true);
    if (!mayStart(ask, verdict)) return refuse(actor, evidence, verdict);
    const order = orderFor({ ...ask, settleMs: ask.settleMs ?? this.#parts.settleMs() }, evidence);

    const isConfirmed = Array.isArray(confirmed)
      ? confirmed.includes(hashEffect(effectOf(actor.connection, order)))
      : confirmed === true;
    const approval = await this.#takeApproval(actor, order, isConfirmed);
    if (approval) {
      this.#shown.delete(shownKey(actor, ask));
      const mandate = { order, approval: approval.id, deadline: approval.expiresAt, run };
      return join(actor, ask, await driver.start(actor, mandate, evidence));
    }
    // Only a person may have a write sent again when nobody knows what became of it.
    const inDoubt = newest?.report.outcome === "unknown" && newest.report.problem !== undefined;
    const isAllowed = !inDoubt && mayGoUnattended(order, await this.#parts.authority(actor.owner), actor.grant);
    const unattended = { order, deadline: Date.now() + lastsFor(order), run };
    // A run has waited for the checks already, and has a person to ask if the stricter gate does not pass.
    if (isAllowed && run && verdictOn(evidence, false).verdict === "ready")
      return join(actor, ask, await driver.start(actor, unattended, evidence));
    if (isAllowed && actor.session) {
      const stricter = verdictOn(evidence, false);
      // Where a person could merge it now, saying so helps more than waiting does.
      const proceeds = verdict.verdict === "ready" ? stricter.verdict === "ready" : mayStart(ask, stricter);
      if (!proceeds) return refuse(actor, evidence, stricter);
      return join(actor, ask, await driver.start(actor, unattended, evidence));
    }
    return this.#askPerson(actor, order, evidence, verdict);
  }

  async #approvedSnapshot(actor: Actor, ask: MergeAsk): Promise<Evidence | undefined> {
    const shown = this.#shown.get(shownKey(actor, ask));
    if (!shown || !namesHead(ask, shown.change.head.commit)) return undefined;
    if (ask.method && !shown.merging.methods.includes(ask.method) && shown.merging.route !== "queue") return undefined;
    const effect = effectOf(actor.connection, orderFor(ask, shown));
    return (await this.#parts.approvals.covers(actor, effect)) ? shown : undefined;
  }

  /** One that was given before, or else the person's confirmation of this command, where that counts as one. */
  async #takeApproval(actor: Actor, order: Order, confirmed: boolean): Promise<Approval | undefined> {
    const { approvals } = this.#parts;
    for (;;) {
      const given = await approvals.spend(actor, effectOf(actor.connection, order));
      if (given || !confirmed || actor.session || (await approvals.needsPasskey(actor.owner))) return given;
      const { id } = await approvals.ask(actor, mergeQuestion(actor.connection, order));
      await approvals.approve(actor.owner, id, "terminal").catch((error: unknown) => {
        // Another process confirmed the same question first.
        if (!(error instanceof Failure && error.problem.code === "approval-closed")) throw error;
      });
    }
  }

  async #askPerson(actor: Actor, order: Order, evidence: Evidence, verdict: Verdict): Promise<MergeReport> {
    const question = mergeQuestion(actor.connection, order, await diffFor(actor.forge, order));
    const approval = await this.#parts.approvals.ask(actor, question);
    this.#shown.set(shownKey(actor, order), evidence);
    await actor.audit(actionOn("merge", order.change), "ask", `approval ${approval.id} is needed for ${order.head}`);
    return reportOn(order, { outcome: "needs-approval", verdict, effect: question.effects[0], approval });
  }
}

const shownKey = (actor: Actor, { change }: MergeAsk) =>
  `${actor.owner} ${familyOf(actor)} ${changeKey(actor.connection, change)}`;

const mayStart = ({ whenReady }: MergeAsk, verdict: Verdict) =>
  verdict.verdict === "ready" || (whenReady === true && canBecomeReady(verdict));

async function requireReach(actor: Actor, { change }: MergeAsk): Promise<void> {
  const action = actionOn("merge", { ...change, sign: actor.forge.capabilities.changeSign });
  const reach = decideReach(actor.grant, actor.connection, action);
  if (reach.outcome !== "refuse") return;
  await actor.audit(action, "refuse", reach.refusal.message);
  throw new Failure(reach.refusal);
}

async function snapshotFor({ forge }: Actor, { change, whenReady }: MergeAsk): Promise<Evidence> {
  const first = await forge.evidence(change);
  if (!whenReady || !onlyConflicts(verdictOn(first, true))) return first;
  await pause(SECOND_LOOK_MS);
  return forge.evidence(change);
}

function plan({ connection }: Actor, ask: MergeAsk, evidence: Evidence): MergeReport {
  const verdict = verdictOn(evidence, true);
  if (!mayStart(ask, verdict)) return notReady(evidence, verdict);
  const order = orderFor(ask, evidence);
  return reportOn(order, { outcome: "planned", verdict, effect: effectOf(connection, order) });
}

/** A merge that has been started answers a request only if it is the asker's own, and is what they asked for. */
function join(actor: Actor, ask: MergeAsk, { job, report }: StoredMerge): MergeReport {
  if (job.family !== familyOf(actor))
    throw mergeUnderWay(job.order.change, actor.session ? "someone else" : "a session");
  if (!fulfils(job.order, ask))
    throw mergeUnderWay(job.order.change, "an earlier command, with another head or options");
  return report;
}

function notReady(evidence: Evidence, verdict: Verdict): MergeReport {
  const { url, title, head, base } = evidence.change;
  const change = { ...identityOf(evidence.change), url, title };
  return { outcome: stoppedBy(verdict), change, head: head.commit, base: base.branch, verdict };
}

async function refuse(actor: Actor, evidence: Evidence, verdict: Verdict): Promise<MergeReport> {
  const reasons = verdict.reasons.map(({ message }) => message).join(" ");
  await actor.audit(actionOn("merge", evidence.change), "refuse", reasons);
  return notReady(evidence, verdict);
}
