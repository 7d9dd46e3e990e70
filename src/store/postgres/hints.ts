import { once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { sql } from "kysely";
import pg from "pg";
import type { Database } from "../schema.ts";
import { CONNECTION_LIMITS } from "./dialect.ts";

const CHANNEL = "purser";
const RECONNECT_MS = 500;

export interface HintListener {
  heard(text: string): void;
  /** Whatever was sent before this may have been missed. */
  connected(): void;
}

/** Short texts for every server on the database. One can be lost, so it may only say that the store has news. */
export class Hints {
  readonly #db: Database;
  readonly #url: string;

  constructor(db: Database, url: string) {
    this.#db = db;
    this.#url = url;
  }

  async send(text: string): Promise<void> {
    await sql`select pg_notify(${CHANNEL}, ${text})`.execute(this.#db);
  }

  /** Keeps a connection of its own open until `signal` aborts. It never rejects. */
  async listen({ heard, connected }: HintListener, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const client = new pg.Client({ connectionString: this.#url, application_name: "purser", ...CONNECTION_LIMITS });
      client.on("error", () => {}).on("notification", ({ payload = "" }) => heard(payload));
      const ended = once(client, "end", { signal }).catch(() => {});
      try {
        await client.connect();
        await client.query(`listen ${CHANNEL}`);
        connected();
        await ended;
      } catch {
        // Whoever needs the database hears that it is away.
      }
      void client.end().catch(() => {});
      await pause(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }
}
