import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { foldersOf } from "../../sessions/folders.ts";
import type { SessionRecord } from "../../store/sessions.ts";

type Origin = Pick<SessionRecord, "source" | "parent">;

/**
 * Where each session on a laptop came from. A record's source names folders to read and a program to sign with, so the
 * laptop keeps its own copy, and never acts on the one that a server hands back.
 */
export class Origins {
  readonly #dataFolder: string;

  constructor(dataFolder: string) {
    this.#dataFolder = dataFolder;
  }

  /** Throws if the id is already another session's. */
  add(id: string, origin: Origin): void {
    const file = this.#file(id);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(origin), { flag: "wx", mode: 0o600, flush: true });
  }

  of(id: string): Origin | undefined {
    const file = this.#file(id);
    return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  }

  /** The record as this machine knows it. No port of a laptop is a server's to open. */
  restored(record: SessionRecord): SessionRecord {
    const origin = this.of(record.id) ?? { source: undefined, parent: null };
    return { ...record, ...origin, grant: { ...record.grant, published: undefined } };
  }

  #file(id: string): string {
    return join(foldersOf(this.#dataFolder, id).root, "origin.json");
  }
}
