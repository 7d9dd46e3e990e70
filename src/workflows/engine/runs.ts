import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { Failure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import { type Page, withItems } from "../../store/paging.ts";
import { isUnfinished, type RunEvent, type RunQuery, type RunRow } from "../../store/runs.ts";
import { Executor, type ExecutorParts } from "./executor.ts";
import { Origins } from "./origins.ts";
import { alreadyEnded, cancelled, noSuchRun, nothingToRetry, superseded, versionMissing } from "./problems.ts";
import { type RunView, viewOf } from "./view.ts";
import type { Origin, StartOptions, Workflow } from "./workflow.ts";

/** Cost changes with no event, and so does a run on another server. */
const LOOK_AGAIN_MS = 1000;

const ANY_RUN = Symbol("any run");

const LONGEST_TITLE = 200;

export interface RunsParts extends ExecutorParts {
  /** The data key. */
  key: Buffer;
}

/** Durable runs, as the API and other parts of the daemon use them. Nobody is shown a run that is not their own. */
export class Runs {
  readonly #parts: RunsParts;
  readonly #origins: Origins;
  readonly #executor: Executor;
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(parts: RunsParts) {
    this.#parts = parts;
    this.#origins = new Origins(parts.key);
    this.#executor = new Executor(parts, this.#origins, (id) => {
      this.#changes.emit(id);
      this.#changes.emit(ANY_RUN, id);
    });
  }

  /** The runs with a step under way in this process. */
  get busy(): number {
    return this.#executor.busy;
  }

  /** Calls `listener` whenever this process has stored news of a run, whoever owns it. */
  onChange(listener: (id: string) => void): void {
    this.#changes.on(ANY_RUN, listener);
  }

  /** Whether any run is unfinished, if only waiting. */
  pending(): Promise<boolean> {
    return this.#parts.store.runs.anyUnfinished();
  }

  /** Takes up what the last daemon left. Call it only while holding the daemon's lock. */
  resume(): Promise<void> {
    return this.#executor.sweep();
  }

  /** Another server has stored news of this run. */
  heardOf(id: string): Promise<void> {
    this.#changes.emit(id);
    return this.#executor.giveWay(id);
  }

  /** For a server that is cut off, before its leases end. */
  letGo(): Promise<void> {
    return this.#executor.letGo();
  }

  close(): Promise<void> {
    return this.#executor.close();
  }

  /** Resolves once the run is stored. From then on it will be done, whatever becomes of this process. */
  async start<Input, Result>(
    workflow: Workflow<Input, Result, never>,
    input: Input,
    { owner, origin, title, key, once = false, group, lane }: StartOptions,
  ): Promise<{ run: RunView<Result>; joined: boolean }> {
    const { name, version } = workflow;
    if (!this.#executor.provided({ workflow: name, version })) throw new Error(`The ${name} workflow is not provided.`);
    const id = randomBytes(6).toString("hex");
    const stored = {
      ...{ id, owner, version, workflow: name, node: this.#parts.node, cwd: origin.cwd },
      title: printable(shorten(title, LONGEST_TITLE).toWellFormed()),
      input: JSON.stringify({ value: workflow.input.parse(input) }),
      dedupe_key: key === undefined ? null : JSON.stringify([name, key]),
      once: Number(once),
      group_key: group === undefined ? null : JSON.stringify(group),
      lane: lane ?? null,
      origin: this.#origins.keep(id, origin),
    };
    const run = await this.#parts.store.runs.add(stored);
    const joined = run.id !== id;
    if (joined) this.#origins.forget(id);
    else await this.#launch(run);
    return { run: (await this.#view(await this.#owned(owner, run.id))) as RunView<Result>, joined };
  }

  /** Removes the engine's record of the steps of runs that ended long ago. */
  forget(runs: Pick<RunRow, "id" | "leg">[]): Promise<void> {
    return this.#executor.forget(runs);
  }

  /** Makes every wait on `topic` look again. Store the fact first. */
  wake(topic: string): Promise<void> {
    return this.#executor.wake(topic);
  }

  /** Wakes the `turnTopic` of the first runs in a lane, other than the one that asks. */
  wakeLane(lane: string, asker: string): Promise<void> {
    return this.#executor.wakeLane(lane, asker);
  }

  async page(query: RunQuery): Promise<Page<RunView>> {
    const { runs, usage } = this.#parts.store;
    const page = await runs.page(query);
    const spending = await usage.ofRuns(page.items.map(({ id }) => id));
    return withItems(
      page,
      page.items.map((run) => viewOf(run, spending.get(run.id))),
    );
  }

  /** The events are those after `after`. A run that has ended is never shown without its last one. */
  async read(owner: string, id: string, after = 0): Promise<{ run: RunView; events: RunEvent[] }> {
    const run = await this.#owned(owner, id);
    const events = run.events > after ? await this.#parts.store.runs.eventsAfter(run.id, after) : [];
    return { run: await this.#view(run), events: events.filter(({ sequence }) => sequence <= run.events) };
  }

  /** As `read`, but when there is no news it first waits a moment for some. */
  async follow(owner: string, id: string, after: number): Promise<{ run: RunView; events: RunEvent[] }> {
    const changed = once(this.#changes, id, { signal: AbortSignal.timeout(LOOK_AGAIN_MS) }).catch(() => {});
    const run = await this.#owned(owner, id);
    if (isUnfinished(run) && run.events <= after) await changed;
    return this.read(owner, id, after);
  }

  async cancel(owner: string, id: string): Promise<RunView> {
    await this.#owned(owner, id);
    await this.#executor.end({ id }, { state: "cancelled", problem: cancelled(id) });
    const run = await this.#owned(owner, id);
    if (run.state !== "cancelled") throw alreadyEnded(run);
    return this.#view(run);
  }

  /** Carries on from the step that failed, in the folder that the run began in and the environment of whoever asks now. */
  async retry(owner: string, id: string, from: Omit<Origin, "cwd">): Promise<RunView> {
    const { store, node } = this.#parts;
    const run = await this.#owned(owner, id);
    if (!["failed", "cancelled", "paused"].includes(run.state)) throw nothingToRetry(run);
    if (!this.#executor.provided(run)) throw new Failure(versionMissing(run));
    const successor = await this.#successorOf(run);
    if (successor) throw new Failure(superseded(id, successor.id));
    const reopened = await store.runs.reopen(run, { node, origin: this.#origins.keep(id, { ...from, cwd: run.cwd }) });
    if (reopened) await this.#launch(reopened);
    return this.#view(await this.#owned(owner, id));
  }

  /** A stored run will be done even if this fails, so its caller must not be told that it will not. */
  async #launch(run: RunRow): Promise<void> {
    await this.#executor.launch(run).catch(this.#parts.complain);
  }

  /** A newer run in its group, or one that has its key now. */
  async #successorOf({ id, owner, group_key, dedupe_key }: RunRow): Promise<RunRow | undefined> {
    const { runs } = this.#parts.store;
    const rivals = [
      ...(group_key === null ? [] : await runs.newest({ owner, group_key }, 1)),
      ...(dedupe_key === null ? [] : await runs.newest({ owner, held_key: dedupe_key }, 1)),
    ];
    return rivals.find((rival) => rival.id !== id);
  }

  async #owned(owner: string, id: string): Promise<RunRow> {
    const run = /^[0-9a-f]+$/.test(id) ? await this.#parts.store.runs.find(id) : undefined;
    if (run?.owner !== owner) throw noSuchRun(id);
    return run;
  }

  async #view(run: RunRow): Promise<RunView> {
    return viewOf(run, (await this.#parts.store.usage.ofRuns([run.id])).get(run.id));
  }
}
