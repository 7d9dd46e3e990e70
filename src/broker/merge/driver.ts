import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../platform/failure.ts";
import type { Authority } from "../../policy/authority.ts";
import type { Evidence } from "../../roles/evidence.ts";
import { type Change, isPassingTrouble, type Numbered } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import { isStoreFailure } from "../../store/failures.ts";
import type { MergeRow, MergeStore } from "../../store/merges.ts";
import type { Actor } from "../actor.ts";
import { type Approvals, familyOf } from "../approvals.ts";
import type { Intents } from "../intents.ts";
import { actionOn } from "../own-writes.ts";
import { verdictOn } from "./clearance.ts";
import { backingOff, type Job, type Mandate } from "./job.ts";
import { finish, receiptIn, runJob, wasSent } from "./landing.ts";
import { isUnderWay, type MergeReport, reportOn } from "./report.ts";

/** Another server may be driving a merge, and only the store would know. */
const RECHECK_MS = 2000;

const ANY_MERGE = Symbol("any merge");

const CALLED_OFF = { code: "cancelled", message: "The merge was called off.", fix: "Nothing was written." };

export interface DriverParts {
  node: string;
  merges: MergeStore;
  intents: Intents;
  approvals: Approvals;
  authority(owner: string): Promise<Authority>;
  /** An actor as text that can be stored, and the reverse. */
  park(actor: Actor): string;
  revive(parked: string): Promise<Actor>;
  bug(error: unknown): void;
  /** The servers that are alive, where there can be others. */
  servers?(): Promise<string[]>;
  /** Tells them that the store has news of a merge. */
  tellOthers?(id: string): void;
}

export interface StoredMerge {
  job: Job & { parked: string };
  report: MergeReport;
  active: boolean;
}

/** A person sees and steers all their merges, and a session only its family's. */
export interface Watcher {
  owner: string;
  session?: { family: string };
}

interface Driving {
  calledOff: AbortController;
  /** Another server has taken it over, or it had ended already. */
  lost: AbortController;
}

type ActorOf = (signal: AbortSignal) => Promise<Actor>;

export const changeKey = (connection: string, { path, number }: Numbered) => `${connection}/${path}#${number}`;

export function mergeUnderWay(change: Numbered, whose: string): Failure {
  return new Failure({
    code: "merge-under-way",
    message: `${refOf(change)} is already being merged for ${whose}.`,
    fix: `Wait for that to end. Whoever started it can call it off, outside a session, with purser merge ${change.path}#${change.number} --cancel.`,
  });
}

/** Keeps the merges that have their authority, and runs each to its end, across restarts and from one server to another. */
export class MergeDriver {
  readonly #parts: DriverParts;
  readonly #running = new Map<string, Driving & { ended: Promise<void> }>();
  readonly #reported = new EventEmitter().setMaxListeners(0);
  readonly #stopping = new AbortController();

  constructor(parts: DriverParts) {
    this.#parts = parts;
  }

  get busy(): number {
    return this.#running.size;
  }

  /** The owner's newest merge of a change, whichever family it was for. */
  async latest({ owner, connection }: Actor, change: Numbered): Promise<StoredMerge | undefined> {
    const row = await this.#parts.merges.latest({ owner, change: changeKey(connection, change) });
    return row && storedIn(row);
  }

  async underWay(owner: string): Promise<(MergeReport & { key: string })[]> {
    return (await this.#parts.merges.active({ owner })).map((row) => ({ ...storedIn(row).report, key: row.change }));
  }

  /** Resolves to the new merge, or to one that took the change first. `seen` is what the mandate was given on. */
  async start(actor: Actor, mandate: Mandate, seen: Evidence): Promise<StoredMerge> {
    const { merges, node, park } = this.#parts;
    const { owner, connection } = actor;
    const { order } = mandate;
    const job = { ...mandate, id: randomUUID(), owner, family: familyOf(actor), parked: park(actor) };
    const ready = verdictOn(seen, job.approval !== undefined).verdict === "ready";
    const report = reportOn(order, { id: job.id, outcome: ready ? "merging" : "waiting" });
    const change = changeKey(connection, order.change);
    const texts = { content: JSON.stringify(job), report: JSON.stringify(report) };
    if (await merges.add({ id: job.id, owner, node, change, ...texts, created_at: Date.now() })) {
      this.#run(job, async () => actor, seen);
      return { job, report, active: true };
    }
    const other = await this.latest(actor, order.change);
    if (other?.active || other?.report.outcome === "merged") return other;
    throw mergeUnderWay(order.change, "someone else");
  }

  /** A repeated command completes an earlier merge that did land. It does what was approved then, and no more. */
  async finishAgain(actor: Actor, { job, report }: StoredMerge, change: Change): Promise<MergeReport | undefined> {
    const receipt = receiptIn(job.order, change);
    if (receipt?.state !== "merged" || !isVisible(job, actor)) return undefined;
    if (report.outcome === "failed" || !(await wasSent(this.#parts.intents, job))) return undefined;
    // A write whose outcome is unknown waits for a person, and a session is not one.
    const finished = await finish(job, { ...this.#parts, actor }, receipt, !actor.session);
    await this.#tell({ id: job.id }, finished, true);
    return { ...finished, id: job.id };
  }

  /** Resolves with the report once it is no longer `known`, or has stopped changing, or `signal` aborts. */
  async follow(
    watcher: Watcher,
    id: string,
    known: (report: MergeReport) => boolean,
    signal?: AbortSignal,
  ): Promise<MergeReport> {
    for (;;) {
      const patience = AbortSignal.any([AbortSignal.timeout(RECHECK_MS), ...(signal ? [signal] : [])]);
      const woken = once(this.#reported, id, { signal: patience }).catch(() => {});
      const report = await this.#find(watcher, id);
      if (!isUnderWay(report) || !known(report) || signal?.aborted) return report;
      await woken;
    }
  }

  /** Resolves to how it ended, which is a merge, or a place in the queue, if the write had already been sent. */
  async cancel(watcher: Watcher, id: string): Promise<MergeReport> {
    await this.#find(watcher, id);
    this.#running.get(id)?.calledOff.abort();
    await this.#parts.merges.callOff(id);
    this.#parts.tellOthers?.(id);
    return this.follow(watcher, id, () => true, AbortSignal.timeout(60_000));
  }

  async cancelForRun(owner: string, run: string): Promise<void> {
    for (const { job, report } of (await this.#parts.merges.active({ owner })).map(storedIn))
      if (job.run === run && isUnderWay(report)) await this.cancel({ owner }, job.id);
  }

  /** Called with a merge's id whenever a new report of it has been stored. */
  onReport(listener: (id: string) => void): void {
    this.#reported.on(ANY_MERGE, listener);
  }

  /** Another server has stored news of this merge. */
  async heardOf(id: string): Promise<void> {
    this.#reported.emit(id);
    if (this.#running.has(id)) await this.resume();
  }

  /** Brings what is driven here into line with the store, and takes up what no live server drives. Safe to repeat. */
  async resume(): Promise<void> {
    const { merges, node, servers } = this.#parts;
    const rows = await merges.active({});
    // Read second, so that it holds every server that could have started one of those.
    const alive = rows.some((row) => row.node !== node) ? ((await servers?.()) ?? []) : [];
    for (const row of rows) {
      if (this.#stopping.signal.aborted) return;
      const isOurs = row.node === node || (!alive.includes(row.node) && (await merges.takeOver(row, node)));
      const { job } = storedIn(row);
      if (isOurs) this.#run(job, (signal) => this.#revive(job, signal));
      else this.#running.get(row.id)?.lost.abort();
      if (row.called_off_at !== null) this.#running.get(row.id)?.calledOff.abort();
    }
  }

  /** A machine that has just started may have no network yet, and a token may need renewing. */
  async #revive({ id, parked, deadline }: StoredMerge["job"], signal: AbortSignal): Promise<Actor> {
    // It may have ended here since it was read.
    if (!(await this.#parts.merges.latest({ id }))?.active_key) this.#running.get(id)?.lost.abort();
    this.#running.get(id)?.lost.signal.throwIfAborted();
    for (const delay of backingOff(500, deadline - Date.now())) {
      try {
        return await this.#parts.revive(parked);
      } catch (error) {
        if (!isPassingTrouble(error)) throw error;
        await pause(delay, undefined, { signal });
      }
    }
    return this.#parts.revive(parked);
  }

  /** A write that has been sent is seen through. Anything that is only waiting is left for `resume`. */
  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  async #find(watcher: Watcher, id: string): Promise<MergeReport> {
    const row = await this.#parts.merges.latest({ owner: watcher.owner, id });
    const found = row && storedIn(row);
    if (found && isVisible(found.job, watcher)) return found.report;
    throw new Failure({ code: "no-such-merge", message: "There is no such merge.", fix: "Repeat purser merge." });
  }

  #run(job: Job, actorOf: ActorOf, seen?: Evidence): void {
    if (this.#running.has(job.id)) return;
    const driving = { calledOff: new AbortController(), lost: new AbortController() };
    const ended = this.#drive(job, actorOf, seen, driving)
      .catch(this.#parts.bug)
      .finally(() => this.#running.delete(job.id));
    this.#running.set(job.id, { ...driving, ended });
  }

  async #drive(job: Job, actorOf: ActorOf, seen: Evidence | undefined, { calledOff, lost }: Driving) {
    const { node, servers } = this.#parts;
    const stopping = AbortSignal.any([this.#stopping.signal, lost.signal]);
    const signal = AbortSignal.any([stopping, calledOff.signal]);
    // A report comes just before the write, so no write follows a change that only the store knows of.
    const tell = async (report: MergeReport) => {
      const row = await this.#tell({ id: job.id, node }, report, false);
      if (!row) lost.abort();
      else if (row.called_off_at !== null) calledOff.abort();
    };
    let actor: Actor | undefined;
    let report: MergeReport;
    try {
      actor = await actorOf(signal);
      report = await runJob(job, { ...this.#parts, actor, tell, signal, stopping }, seen);
    } catch (error) {
      // A shared database comes back, and the merge is then resumed.
      if (lost.signal.aborted || (servers && isStoreFailure(error))) return;
      // Only if it is sure that nothing was sent may the report say that nothing happened.
      const sent = await wasSent(this.#parts.intents, job).catch(() => true);
      if (calledOff.signal.aborted && !sent) report = reportOn(job.order, { outcome: "blocked", problem: CALLED_OFF });
      else if (stopping.aborted) return;
      else report = reportOn(job.order, { outcome: sent ? "unknown" : "failed", problem: this.#problemIn(error) });
    }
    if (report.outcome === "blocked") {
      const why = report.problem ? [report.problem] : (report.verdict?.reasons ?? []);
      const reason = why.map(({ message }) => message).join(" ");
      await actor?.audit(actionOn("merge", job.order.change), "refuse", reason).catch(this.#parts.bug);
    }
    await this.#tell({ id: job.id, node }, report, true);
  }

  #problemIn(error: unknown) {
    if (error instanceof Failure) return error.problem;
    this.#parts.bug(error);
    return { code: "internal", message: "Purser failed.", fix: "Its log says why. Repeat the command." };
  }

  async #tell(which: { id: string; node?: string }, report: MergeReport, finished: boolean) {
    const { id } = which;
    const row = await this.#parts.merges.report(which, JSON.stringify({ ...report, id }), finished);
    this.#reported.emit(id);
    this.#reported.emit(ANY_MERGE, id);
    this.#parts.tellOthers?.(id);
    return row;
  }
}

function storedIn({ content, report, active_key }: MergeRow): StoredMerge {
  return { job: JSON.parse(content), report: JSON.parse(report), active: active_key !== null };
}

function isVisible({ family }: Job, { session }: Watcher): boolean {
  return session === undefined || session.family === family;
}
