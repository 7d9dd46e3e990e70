import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { refusalEntry } from "../broker/audit-entries.ts";
import { Failure, sentenceOf } from "../platform/failure.ts";
import { Turns } from "../platform/turns.ts";
import { endStrandedSandboxes } from "../sandbox/stranded.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { WorkSummary } from "../workspace/changes.ts";
import { removeWorkspace } from "../workspace/create.ts";
import { layoutOf } from "../workspace/layout.ts";
import { isRealFolder } from "../workspace/no-follow.ts";
import { SessionConsole } from "./console.ts";
import type { Opened } from "./control.ts";
import { commandToResume, conversationIn } from "./conversation.ts";
import { EditorViews } from "./editor-views.ts";
import { foldersOf, hasWorkspace, sourceOf, surveyWork, wasDriven } from "./folders.ts";
import { clearInspections } from "./inspection/cache.ts";
import { watchLimits } from "./limit-watch.ts";
import { type Ending, type LiveSession, terminate } from "./live-session.ts";
import { Standings } from "./standings.ts";
import { type Caller, type NodeParts, type Started, type StartRequest, startSession } from "./starter.ts";

const SYNC_EVERY_MS = 3000;

/** A jump of the clock ends a lease that nothing is wrong with, so its renewal gets this long to save open requests. */
const GRACE_MS = 1000;

/** A lease is renewed once this share of its life has passed. */
const RENEW_AT_AGE = 1 / 3;

export type ResumeRequest = Pick<
  StartRequest,
  "env" | "command" | "settings" | "terminal" | "separateErrors" | "detach" | "steering"
>;

/** The node half: the sessions that run on this machine, from start to end. */
export class SessionRunner {
  readonly views = new EditorViews(
    (id) => this.folders(id),
    (id) => void this.standings.forget(id),
  );
  readonly standings: Standings = new Standings({
    folders: (id) => this.folders(id),
    survey: async (record) =>
      this.#live.has(record.id) || this.#turns.has(record.id)
        ? undefined
        : surveyWork(this.folders(record.id), sourceOf(record)),
  });
  readonly #parts: NodeParts;
  readonly #turns = new Turns();
  readonly #live = new Map<string, LiveSession>();
  readonly #timer = setInterval(() => void this.#tick(), SYNC_EVERY_MS).unref();
  /** Sessions that are ending because they were told to. */
  readonly #stopped = new WeakSet<LiveSession>();
  #starting = 0;
  #lastEvent = 0;

  constructor(parts: NodeParts) {
    this.#parts = parts;
  }

  /** Sessions that are running or on their way. */
  get busy(): number {
    return this.#live.size + this.#starting;
  }

  live(id: string): LiveSession | undefined {
    return this.#live.get(id);
  }

  folders(id: string) {
    return foldersOf(this.#parts.paths.data, id);
  }

  async start(caller: Omit<Caller, "parent">, request: StartRequest): Promise<Opened> {
    const parent = caller.principal.kind === "session" ? this.#live.get(caller.principal.session) : undefined;
    if (caller.principal.kind === "session" && (!parent || parent.access.keeper.ended)) {
      throw new Failure({ code: "session-ended", message: "This session has ended.", fix: "Start a new one." });
    }
    return this.#launch({ ...caller, parent }, request);
  }

  /** Call it in the session's turn. Without a command, it runs the one that it was started with. */
  async resume(
    { principal, network }: Omit<Caller, "parent">,
    record: SessionRecord,
    request: ResumeRequest,
  ): Promise<Opened> {
    const { root, subfolder } = sourceOf(record);
    const { home, workspace } = this.folders(record.id);
    const command = request.command.length > 0 ? request.command : commandToResume(home, record.command);
    await this.views.refresh(record);
    await this.standings.forget(record.id);
    // The session may have removed the folder that it started in.
    const cwd = isRealFolder(layoutOf(workspace).tree, subfolder) ? join(root, subfolder) : root;
    const parent = record.parent === null ? undefined : this.#live.get(record.parent);
    return this.#launch({ principal, network, parent }, { ...request, command, cwd, accept: false, resumes: record });
  }

  /** What resumes, removes or copies to a session takes turns, and waits for one that is ending to have ended. */
  inTurn<T>(id: string, task: () => Promise<T>): Promise<T> {
    return this.#turns.take(id, async () => {
      const live = this.#live.get(id);
      if (live?.access.keeper.ended) await live.ended;
      return task();
    });
  }

  /** A fresh look at all that an ended session holds. */
  async survey(record: SessionRecord): Promise<WorkSummary> {
    await this.views.refresh(record);
    return surveyWork(this.folders(record.id), sourceOf(record));
  }

  async #launch(caller: Caller, request: StartRequest): Promise<Opened> {
    this.#starting++;
    try {
      const started = await startSession(this.#parts, caller, request, (id) => void this.stop(id));
      const live = this.#adopt(started, request);
      // A sign-out or the parent's end may have come while the workspace was being copied.
      live.access.keeper.renew().catch(() => {});
      return started.opened;
    } finally {
      this.#starting--;
    }
  }

  /** Access ends at once. The command gets a few seconds to tidy up. */
  async stop(id: string): Promise<Ending | undefined> {
    const live = this.#live.get(id);
    if (!live) return undefined;
    this.#stopped.add(live);
    this.#endAccess(id);
    return terminate(live);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([...this.#live.keys()].map((id) => this.stop(id)));
    await Promise.all([this.#parts.audit.flush(), this.#parts.backend.close(), this.views.closeAll()]);
  }

  /** Brings every session that a stored event concerns up to date. */
  async sync(): Promise<void> {
    const events = await this.#parts.control.eventsAfter(this.#lastEvent);
    const concerned = [...this.#live.values()].filter(({ record }) =>
      events.some(({ owner, session }) => owner === record.owner && (session ?? record.id) === record.id),
    );
    await Promise.all(concerned.map(({ access }) => access.keeper.renew()));
    this.#lastEvent = Math.max(this.#lastEvent, events.at(-1)?.sequence ?? 0);
  }

  /** For a new link. The store may have been restored meanwhile, and then numbers its events from further back. */
  syncAfresh(): Promise<void> {
    this.#lastEvent = 0;
    return this.sync();
  }

  /** Sandboxes die with the daemon, so whatever the store has as running on this node was interrupted. */
  async recover(): Promise<() => Promise<void>> {
    await clearInspections(this.#parts.paths.data);
    const interrupted = await this.#parts.control.running(this.#parts.node);
    if (interrupted.length > 0) endStrandedSandboxes();
    for (const { id } of interrupted) await this.#parts.control.end(id, "interrupted", null);
    return async () => {
      for (const record of interrupted) {
        const { id } = record;
        await this.inTurn(id, async () => this.#live.has(id) || this.#settle(record, existsSync(this.folders(id).log)));
      }
    };
  }

  async remove(id: string): Promise<void> {
    await this.#abandonFiles(id);
    await removeWorkspace(this.folders(id).root);
    await this.#parts.control.forget(id);
  }

  /** Comes before any removal, so that a crash part-way leaves a session with nothing in it and not a damaged one. */
  async #abandonFiles(id: string): Promise<void> {
    rmSync(this.folders(id).launched, { force: true });
    await Promise.all([this.views.close(id), this.standings.forget(id)]);
  }

  #adopt({ opened: { record }, release, writesTo, ...started }: Started, request: StartRequest): LiveSession {
    const { access, process, limits } = started;
    const console = new SessionConsole(process, {
      logFile: this.folders(record.id).log,
      terminal: request.terminal,
      awaitsClient: !request.detach,
      abandoned: () => void this.stop(record.id),
    });
    const watching = watchLimits({
      ...{ limits, gauge: process.gauge, exited: process.exited, folders: writesTo },
      stop: process.kill,
      tell: (problem) => {
        console.say(sentenceOf(problem));
        access.refusals.add(problem);
        this.#parts.audit.add(refusalEntry(record, "limit", problem.code, problem));
      },
    });
    const finish = async (): Promise<Ending> => {
      const exitCode = await process.exited;
      this.#endAccess(record.id);
      await Promise.all([console.drained, watching]);
      release();
      const failedUnseen = exitCode !== 0 && !console.watched && !this.#stopped.has(live);
      const logWanted = (console.unseen || request.detach) && existsSync(this.folders(record.id).log);
      const spending = await this.#parts.models.close(record.id);
      const work = await this.#record(record, exitCode, failedUnseen || logWanted);
      const conversation = conversationIn(this.folders(record.id).home, record.command);
      const driven = wasDriven(this.folders(record.id));
      const ending = {
        name: record.name,
        exitCode,
        work,
        refusals: access.refusals.list(),
        spending,
        conversation,
        driven,
      };
      this.#live.delete(record.id);
      console.finish(JSON.stringify({ ...ending, warnings: console.warnings }));
      return ending;
    };
    const live: LiveSession = { ...started, record, console, shells: new Map(), ended: finish() };
    this.#live.set(record.id, live);
    return live;
  }

  #endAccess(id: string): void {
    this.#live.get(id)?.access.close();
    this.#live.get(id)?.ports.close();
    for (const { record, access } of this.#live.values())
      if (record.parent === id && !access.keeper.ended) void this.stop(record.id);
  }

  async #record(record: SessionRecord, exitCode: number, keepRecord: boolean): Promise<WorkSummary> {
    try {
      await Promise.all([this.#parts.audit.flush(), this.#parts.control.end(record.id, "ended", exitCode)]);
      await Promise.all(
        [...this.#live.values()].flatMap((child) => (child.record.parent === record.id ? [child.ended] : [])),
      );
      return await this.#settle(record, keepRecord);
    } catch (err) {
      this.#parts.log.error({ err, session: record.name }, "a session's end was not recorded");
      return {
        changed: true,
        unsaved: true,
        lines: [`its files are kept, but its end is not recorded yet: ${(err as Error).message}`],
      };
    }
  }

  /** A session that changed nothing leaves nothing, except an agent's conversation, or a log or failure that nobody has seen. */
  async #settle(record: SessionRecord, keepRecord: boolean): Promise<WorkSummary> {
    const folders = this.folders(record.id);
    const work = await this.survey(record);
    if (work.changed || (hasWorkspace(folders) && (wasDriven(folders) || conversationIn(folders.home))))
      await this.standings.ended(record.id, work);
    else if (keepRecord) {
      await this.#abandonFiles(record.id);
      await Promise.all([folders.workspace, folders.home, folders.tmp, folders.run].map(removeWorkspace));
    } else await this.remove(record.id);
    return work;
  }

  async #tick(): Promise<void> {
    if (this.#live.size === 0) return;
    // A node that is cut off has said so once, and need not again for each session.
    const isCutOff = (err: unknown) => err instanceof Failure && err.problem.code === "node-cut-off";
    const complain = (err: unknown) => isCutOff(err) || this.#parts.log.error({ err }, "a lease was not renewed");
    for (const { access } of this.#live.values()) {
      const { age } = access.keeper;
      if (age >= 1) setTimeout(() => access.keeper.valid || access.suspend(), GRACE_MS).unref();
      if (age >= RENEW_AT_AGE && !access.keeper.ended) access.keeper.renew().catch(complain);
    }
    await this.sync().catch(complain);
  }
}
