import { LRUCache } from "lru-cache";
import { Failure } from "../../platform/failure.ts";
import type { Store, StoreLocation } from "../../store/open.ts";
import { isUnfinished, type RunEnding, type RunHappening, type RunRow } from "../../store/runs.ts";
import { contextFor } from "./context.ts";
import type { Claim, Engine, Leg } from "./engine.ts";
import { HandedOver, Interrupted, PassedOn, problemOf, resultSoFar, StepFailure } from "./failures.ts";
import { LiveSessions } from "./live-sessions.ts";
import type { Origins } from "./origins.ts";
import { Pass, type PassEnd } from "./pass.ts";
import { historyLost, superseded, versionMissing } from "./problems.ts";
import { asStored, type StepHost, Steps } from "./steps.ts";
import { endedTopic, type Provided, turnTopic } from "./workflow.ts";

/** Finds what no timer or call announces: another server's doing, or work left by a database's failure. */
const SWEEP_MS = { shared: 5000, alone: 60_000 };

/** Longer than servers take to be replaced one by one. After it, no server is taken to have a run's workflow. */
const UPGRADE_MS = 30 * 60_000;

/** The servers that share this one's store. */
export interface OtherServers {
  alive(): Promise<string[]>;
  /** Whether the run has the files and the environment of the machine that it was asked for on. */
  staysWhereAsked(run: RunRow): boolean;
  /** Tells them, or the one that is named, that a run will be free in `PASS_MS`. */
  offer(server?: string): void;
}

export interface ExecutorParts {
  store: Store;
  /** Where the engine keeps its own tables. */
  location: StoreLocation;
  node: string;
  others?: OtherServers;
  workflows(): Provided[];
  /** Ends a session and keeps its work. It does nothing to one that has ended. */
  stopSession(id: string): Promise<unknown>;
  /** Clears away what a run has made, once its sessions have stopped. Returns what its user should be told. */
  tidy?(run: RunRow, mayRetry: boolean): Promise<string[]>;
  complain(error: unknown): void;
}

interface Working {
  run: RunRow;
  pass: Pass;
  over: Promise<unknown>;
}

/** Brings the engine, and the steps under way in this process, into line with what the store says of each run. */
export class Executor {
  readonly #parts: ExecutorParts;
  readonly #origins: Origins;
  readonly #changed: (id: string) => void;
  readonly #sessions: LiveSessions;
  readonly #working = new Set<Working>();
  /** Since when this server has passed on each run whose workflow it lacks. */
  readonly #lackedSince = new LRUCache<string, number>({ max: 10_000, ttl: UPGRADE_MS, updateAgeOnGet: true });
  #engine: Promise<Engine> | undefined;
  #sweeper: NodeJS.Timeout | undefined;
  #sweeping: Promise<void> | undefined;
  #recovered = false;
  #closed = false;

  constructor(parts: ExecutorParts, origins: Origins, changed: (id: string) => void) {
    this.#parts = parts;
    this.#origins = origins;
    this.#changed = changed;
    this.#sessions = new LiveSessions(parts.store.runs, parts.stopSession);
  }

  get busy(): number {
    return this.#working.size;
  }

  provided({ workflow: name, version }: Pick<RunRow, "workflow" | "version">): Provided | undefined {
    return this.#parts.workflows().find(({ workflow }) => workflow.name === name && workflow.version === version);
  }

  /** Hands a stored run to the engine. Safe to repeat, and the sweep does so if this is cut short. */
  async launch(run: RunRow): Promise<void> {
    this.#sweepLater();
    if (await this.#supersede(run)) return;
    const engine = await this.#loadedFor(run);
    if (engine) await this.#parts.store.runs.bind(run, await engine.begin(run, run.inherits));
  }

  /** Its step is aborted and its sessions are stopped before this resolves. A run that has ended is left as it is. */
  async end(which: { id: string; leg?: number }, ending: RunEnding): Promise<void> {
    const run = await this.#record(which, ending);
    if (!run) return;
    await this.#halt(({ id, leg }) => id === run.id && leg <= run.leg, new Interrupted(`The run is ${run.state}.`));
    await this.#sessions.stopAll(run.id);
    if (run.execution) await (await this.#loadedFor(run))?.cancel(run.execution);
    await this.#parts.tidy?.(run, run.state !== "superseded").catch(this.#parts.complain);
    await this.#wakeAfter(run);
  }

  async forget(last: Leg[]): Promise<void> {
    await (await this.#loaded()).forget(last);
  }

  async wake(topic: string): Promise<void> {
    if (await this.#parts.store.runs.anyUnfinished()) await (await this.#loaded()).wake(topic);
  }

  async wakeLane(lane: string, asker: string): Promise<void> {
    for (const id of await this.#parts.store.runs.firstIn(lane)) if (id !== asker) await this.wake(turnTopic(id));
  }

  /** Whatever waits for this also looks now and then, which makes up for a wake that fails. */
  async #wakeAfter({ id, lane }: RunRow): Promise<void> {
    if (this.#closed) return;
    await Promise.all([this.wake(endedTopic(id)), lane !== null && this.wakeLane(lane, id)]).catch(() => {});
  }

  /** Never rejects: what fails now is left for the next sweep. */
  sweep(): Promise<void> {
    this.#sweeping ??= this.#sweep()
      .catch((error: unknown) => {
        this.#sweepLater();
        this.#parts.complain(error);
      })
      .finally(() => {
        this.#sweeping = undefined;
      });
    return this.#sweeping;
  }

  /** Steps under way are aborted, and done again by the next daemon. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#sweeper);
    await Promise.all([this.letGo(), this.#sweeping]);
    await (await this.#engine?.catch(() => undefined))?.close();
  }

  /** Aborts the steps under way here, and leaves their runs to whichever server claims them next. */
  letGo(): Promise<void> {
    return this.#halt(() => true, new HandedOver("This server has let go of the run."));
  }

  /** Aborts the steps under way here whose run another server has ended or taken over. With `only`, looks at that one. */
  async giveWay(only?: string): Promise<void> {
    const { store, node } = this.#parts;
    for (const { run: held } of [...this.#working].filter(({ run }) => (only ?? run.id) === run.id)) {
      const run = await store.runs.find(held.id);
      const isHeld = (each: RunRow) => each === held;
      if (!run || !isUnfinished(run)) await this.#halt(isHeld, new Interrupted("Another server has ended the run."));
      else if (run.leg !== held.leg || run.node !== node)
        await this.#halt(isHeld, new HandedOver("Another server has taken the run over."));
    }
  }

  /** The engine costs a thread and a database, so a daemon with no run never loads it. */
  async #loaded(): Promise<Engine> {
    if (this.#closed && !this.#engine) throw new Interrupted("The daemon is stopping.");
    const { location, complain } = this.#parts;
    this.#engine ??= import("./engine.ts")
      .then(({ Engine }) => Engine.open(location, (claim) => this.#execute(claim), complain))
      .catch((error: unknown) => {
        this.#engine = undefined;
        throw error;
      });
    return this.#engine;
  }

  /** A database server that is away comes back. A file that cannot be opened stays so, and its run is told why. */
  async #loadedFor(run: RunRow): Promise<Engine | undefined> {
    return this.#loaded().catch(async (error: unknown) => {
      if (this.#closed || "url" in this.#parts.location) throw error;
      return void (await this.#record(run, { state: "failed", problem: problemOf(error) }));
    });
  }

  #sweepLater(): void {
    if (this.#closed) return;
    const delay = "url" in this.#parts.location ? SWEEP_MS.shared : SWEEP_MS.alone;
    this.#sweeper ??= setTimeout(() => {
      this.#sweeper = undefined;
      void this.sweep();
    }, delay).unref();
  }

  async #sweep(): Promise<void> {
    const { store, node, location } = this.#parts;
    await this.giveWay();
    if (!this.#recovered) for (const run of await store.runs.unfinished({ node })) await this.#takeOver(run);
    this.#recovered = true;
    const pending = await store.runs.anyUnfinished();
    if (pending || "url" in location) this.#sweepLater();
    if (!pending) return;
    for (const run of await store.runs.unfinished({ execution: null })) await this.launch(run);
    (await this.#loaded()).claim();
  }

  /** Only one daemon at a time has this node's lock, so whatever this node held before, nobody is working on. */
  async #takeOver(run: RunRow): Promise<void> {
    if (!this.provided(run) && !(await this.#awaitsUpgrade(run)))
      return this.end(run, { state: "failed", problem: versionMissing(run) });
    if (!run.execution) return;
    const found = await (await this.#loadedFor(run))?.takeOver(run.execution);
    if (found === "lost") await this.end(run, { state: "failed", problem: historyLost(run.id) });
    if (found === "interrupted") await this.#tell(run.id, { type: "resumed" });
  }

  /** Leaves only the newest of the run's group going. True when that is another. */
  async #supersede({ id, owner, group_key }: RunRow): Promise<boolean> {
    if (group_key === null) return false;
    const { runs } = this.#parts.store;
    const unfinished = await runs.unfinished({ owner, group_key });
    const [newest] = await runs.newest({ owner, group_key }, 1);
    if (!newest) return false;
    const older = unfinished.filter((run) => run.id !== newest.id);
    await Promise.all(
      older.map((run) => this.end({ id: run.id }, { state: "superseded", problem: superseded(run.id, newest.id) })),
    );
    return newest.id !== id;
  }

  /** The engine gives a run to whichever server asks first. */
  async #requireOwn(claim: Claim): Promise<void> {
    const { store, node, others } = this.#parts;
    const run = others && (await store.runs.find(claim.id));
    if (!run || !isUnfinished(run) || run.leg !== claim.leg) return;
    const home = run.node !== node && others.staysWhereAsked(run) ? run.node : undefined;
    if (!home && (this.provided(run) || !(await this.#awaitsUpgrade(run)))) return;
    if (!home) await store.runs.wait(run, `a server that has version ${run.version} of ${run.workflow}`);
    else if (!(await others.alive()).includes(home)) await store.runs.wait(run, "the server that it was started on");
    others.offer(home);
    throw new PassedOn("The run is for another server.");
  }

  async #awaitsUpgrade(run: RunRow): Promise<boolean> {
    const { others } = this.#parts;
    if (!others || others.staysWhereAsked(run) || (await others.alive()).length === 0) return false;
    const since = this.#lackedSince.get(run.id) ?? performance.now();
    this.#lackedSince.set(run.id, since);
    return performance.now() - since < UPGRADE_MS;
  }

  async #execute(claim: Claim): Promise<void> {
    const { store, node } = this.#parts;
    await this.#requireOwn(claim);
    const run = await store.runs.bind(claim, claim.execution, { node, state: "running", waiting_for: null });
    if (!run) return;
    if (this.#closed) throw new Interrupted("The daemon is stopping.");
    const pass = new Pass(claim);
    const over = Promise.withResolvers<void>();
    // Neither an earlier leg nor a superseded run may still be winding down when this one begins.
    const isRival = ({ id, owner, group_key, sequence }: RunRow) =>
      id === run.id ||
      (group_key !== null && group_key === run.group_key && owner === run.owner && sequence < run.sequence);
    const rivalsGone = this.#halt(isRival, new Interrupted("The run has been taken over."));
    const working = { run, pass, over: over.promise };
    this.#working.add(working);
    try {
      await rivalsGone;
      const told = await store.runs.toldKeys(run.id);
      // It may have been ended after it was read, and before there was a pass to interrupt.
      if (!(await store.runs.bind(claim, claim.execution))) return;
      await this.#conclude(run, await pass.run(() => this.#callWorkflow(run, pass, told)));
    } finally {
      this.#working.delete(working);
      over.resolve();
    }
  }

  async #callWorkflow(run: RunRow, pass: Pass, told: Set<string | null>): Promise<unknown> {
    const { store, complain } = this.#parts;
    const { workflow, toolsFor } = this.provided(run) ?? {};
    if (!workflow || !toolsFor) throw new Failure(versionMissing(run));
    const identity = { id: run.id, owner: run.owner, origin: this.#origins.of(run) };
    const host: StepHost = {
      complain,
      stopSession: (session) => this.#unlessTaken(run, () => this.#sessions.stop(run.id, session)),
      tell: (happening, key) => this.#tell(run.id, happening, key),
      adopt: (session) => store.runs.adopt(run.id, session),
      wake: (topic) => this.wake(topic),
    };
    const steps = new Steps(pass, run, host);
    const input: unknown = JSON.parse(run.input).value;
    const context = contextFor({ identity, tools: await toolsFor(identity, input), pass, steps, host, told });
    return asStored(await workflow.run(context, input));
  }

  async #conclude(run: RunRow, end: PassEnd): Promise<void> {
    const { store, complain } = this.#parts;
    if (end.kind === "broken") {
      if (!(end.error instanceof Interrupted)) complain(end.error);
      if (!(end.error instanceof HandedOver))
        await this.#unlessTaken(run, () => this.#sessions.stopAll(run.id)).catch(complain);
      throw end.error;
    }
    if (end.kind === "parked") {
      await store.runs.wait(run, end.waitingFor);
      this.#changed(run.id);
      throw end.signal;
    }
    if (end.kind === "full") {
      const next = await store.runs.nextLeg(run);
      return next && this.launch(next);
    }
    await this.#sessions.stopAll(run.id);
    for (const text of (await this.#parts.tidy?.(run, end.kind !== "returned").catch(complain)) ?? [])
      await this.#tell(run.id, { type: "note", text });
    if (end.kind === "returned") await this.#record(run, { state: "done", result: end.result });
    else {
      if (!(end.error instanceof Failure)) complain(end.error);
      const step = end.error instanceof StepFailure ? end.error.step : undefined;
      await this.#record(run, { state: "failed", problem: problemOf(end.error), step, result: resultSoFar(end.error) });
    }
    await this.#wakeAfter(run);
  }

  /** A server that was suspended fails in its step before it hears that the run, with its sessions, is another's now. */
  async #unlessTaken({ id }: RunRow, stop: () => Promise<void>): Promise<void> {
    const { store, node } = this.#parts;
    if (((await store.runs.find(id))?.node ?? node) === node) await stop();
  }

  async #record(which: { id: string; leg?: number }, ending: RunEnding): Promise<RunRow | undefined> {
    const run = await this.#parts.store.runs.end(which, ending);
    if (!run) return undefined;
    this.#origins.forget(run.id);
    this.#changed(run.id);
    return run;
  }

  async #halt(applies: (run: RunRow) => boolean, why: Interrupted): Promise<void> {
    const halted = [...this.#working].filter(({ run }) => applies(run));
    const cut = halted.filter(({ pass }) => !pass.signal.aborted);
    for (const { pass } of cut) pass.interrupt(why);
    // A step is often waiting for a session to end.
    if (!(why instanceof HandedOver))
      await Promise.all(cut.map(({ run }) => this.#sessions.stopAll(run.id).catch(this.#parts.complain)));
    await Promise.all(halted.map(({ over }) => over));
  }

  async #tell(id: string, happening: RunHappening, key?: string): Promise<void> {
    await this.#parts.store.runs.tell(id, happening, key);
    this.#changed(id);
  }
}
