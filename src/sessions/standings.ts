import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { printable } from "../platform/text.ts";
import { offlineJail } from "../sandbox/offline-jail.ts";
import type { SessionRecord } from "../store/sessions.ts";
import { summariseWork, type WorkSummary } from "../workspace/changes.ts";
import { diskUse } from "../workspace/disk-use.ts";
import { mapFew } from "../workspace/files.ts";
import { layoutOf } from "../workspace/layout.ts";
import { readStart } from "../workspace/no-follow.ts";
import { conversationIn } from "./conversation.ts";
import { hasWorkspace, NO_WORK, type SessionFolders, sourceOf } from "./folders.ts";

/** A list waits this long for its figures. The rest are still worked out, for the next one. */
const LIST_WITHIN_MS = 1500;
const MEASURE_WITHIN_MS = 60_000;

interface Figures {
  work: WorkSummary | null;
  diskBytes: number | null;
}

export interface Standing extends Figures {
  branch: string | null;
  conversation: boolean;
}

interface Parts {
  folders(id: string): SessionFolders;
  /** Looks through all that an ended session holds. Undefined while something else is at work on it. */
  survey(record: SessionRecord): Promise<WorkSummary | undefined>;
}

/** Each session's work and size, for lists. An ended session's are measured once. Nothing is removed on their word. */
export class Standings {
  readonly #parts: Parts;
  /** The latest figures of sessions that are running, and so never have final ones. */
  readonly #latest = new Map<string, Figures>();
  readonly #measuring = new Map<string, { done: Promise<unknown>; stop: AbortController }>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async of(records: SessionRecord[]): Promise<Standing[]> {
    const wanted = records.filter(
      (record) => record.state === "running" || Object.values(this.#kept(record.id)).includes(null),
    );
    const answered = new AbortController();
    await Promise.race([
      mapFew(wanted, (record) => this.#measure(record)),
      setTimeout(LIST_WITHIN_MS, undefined, { signal: answered.signal }).catch(() => {}),
    ]);
    answered.abort();
    return records.map(({ id, state }) => {
      const { workspace, home } = this.#parts.folders(id);
      const head = readStart(layoutOf(workspace).tree, [".git", "HEAD"], 512) ?? "";
      // A repository that keeps its refs in a reftable has only a placeholder there.
      const branch = /^ref: refs\/heads\/(?!\.invalid)(.+)/.exec(head)?.[1];
      return {
        ...((state === "running" && this.#latest.get(id)) || this.#kept(id)),
        branch: branch ? printable(branch) : null,
        conversation: conversationIn(home) !== undefined,
      };
    });
  }

  /** Keeps what the end of a session found, so that only its size is left to measure. */
  async ended(id: string, work: WorkSummary): Promise<void> {
    await this.forget(id);
    this.#keep(id, { work, diskBytes: null });
  }

  /** For a session whose files or state have changed. Resolves once nothing here is reading them. */
  async forget(id: string): Promise<void> {
    const measuring = this.#measuring.get(id);
    measuring?.stop.abort();
    this.#latest.delete(id);
    rmSync(this.#parts.folders(id).standing, { force: true });
    await measuring?.done;
  }

  #measure(record: SessionRecord): Promise<unknown> {
    const { id } = record;
    const under = this.#measuring.get(id);
    if (under) return under.done;
    const stop = new AbortController();
    const done = this.#figures(record, AbortSignal.any([stop.signal, AbortSignal.timeout(MEASURE_WITHIN_MS)]))
      .then((figures) => {
        if (stop.signal.aborted) return;
        if (record.state === "running") this.#latest.set(id, figures);
        else this.#keep(id, figures);
      })
      .catch(() => {})
      .finally(() => this.#measuring.delete(id));
    this.#measuring.set(id, { done, stop });
    return done;
  }

  async #figures(record: SessionRecord, signal: AbortSignal): Promise<Figures> {
    const folders = this.#parts.folders(record.id);
    const work = !hasWorkspace(folders)
      ? NO_WORK
      : record.state === "running"
        ? await summariseWork(folders.workspace, sourceOf(record), offlineJail, signal)
        : (this.#kept(record.id).work ?? (await this.#parts.survey(record)) ?? null);
    return { work, diskBytes: existsSync(folders.root) ? await diskUse(folders.root, { signal }) : 0 };
  }

  #kept(id: string): Figures {
    try {
      return JSON.parse(readFileSync(this.#parts.folders(id).standing, "utf8"));
    } catch {
      return { work: null, diskBytes: null };
    }
  }

  #keep(id: string, figures: Figures): void {
    try {
      writeFileSync(this.#parts.folders(id).standing, JSON.stringify(figures));
    } catch {
      // On a full disk they are measured again.
    }
  }
}
