import { randomUUID } from "node:crypto";
import type { Database, Tables } from "../schema.ts";
import { interruptSessions, pauseRuns, stopMerges, voidApprovals } from "./after-restore.ts";

/** The periods of `[retention]` in config.toml. */
export type Period = "audit" | "runs" | "sessions";

type Column<Name extends keyof Tables> = keyof Tables[Name] & string;

interface Care<Name extends keyof Tables> {
  /**
   * A backup is from the past, so what it holds may since have been used, answered or taken back. This is what a
   * restore does about that. Without it, the rows come back as they were.
   */
  restore?: "empty" | ((db: Database, restoring: Restoring) => Promise<unknown>);
  /** What keeps the table from growing for ever. */
  bound:
    | "settings" // It grows with people, repositories and their choices, and not with use.
    | "itself" // Its own code removes what is old.
    | "small" // A few rows for each change, issue or day, which stay of use.
    | "retention" // A rule in retention.ts.
    | "session" // `SessionStore.remove` takes it along.
    | { run: Column<Name> } // It goes with the run that this column names,
    | { period: Period; time: Column<Name> }; // or once this time is that long past.
}

export interface Restoring {
  now: number;
  madeAt: number;
  /** This machine's node, which tidies up after its own sessions when it starts. */
  node: string | undefined;
}

/**
 * Every table of the store, so that adding one means deciding both of these. Backups and rotation need no entry: they
 * take whatever the database has.
 */
export const TABLES: { [Name in keyof Tables]: Care<Name> } = {
  agent_events: { bound: "session" }, // Or its run does, if it worked for one.
  approvals: { bound: "itself", restore: voidApprovals },
  approved_effects: { bound: "itself", restore: "empty" },
  audit: { bound: "retention" },
  automation_questions: { bound: { run: "run" } },
  automation_state: { bound: "small" },
  automation_switches: { bound: "settings" },
  automation_versions: { bound: "settings" },
  budget_holds: { bound: "session", restore: "empty" },
  changes: { bound: { period: "runs", time: "active_at" } },
  chat_links: { bound: "settings" },
  chat_turns: { bound: { run: "run" } },
  connections: { bound: "settings" },
  created_branches: { bound: "itself" },
  credentials: {
    bound: "settings",
    restore: (db) => db.updateTable("credentials").set({ renewing_until: null }).execute(),
  },
  daily_usage: { bound: "small" },
  data_key: {
    bound: "settings",
    restore: (db, { now, madeAt }) =>
      db.updateTable("data_key").set({ generation: randomUUID(), restored_at: now, restored_from: madeAt }).execute(),
  },
  dismissals: { bound: "itself" },
  events: { bound: "itself" },
  hooks: {
    bound: "settings",
    // The next poll then only takes stock. What has happened since the backup may have had its runs.
    restore: (db) => db.updateTable("hooks").set({ polled_at: null }).execute(),
  },
  inbox: {
    bound: "itself",
    restore: (db) =>
      db
        .updateTable("inbox")
        .set({
          state: "set-aside",
          due_at: null,
          reason: "It was pending in a backup, and may have been handled since.",
        })
        .where("state", "=", "pending")
        .execute(),
  },
  intents: {
    bound: "retention",
    restore: (db) => db.updateTable("intents").set({ busy_until: 0 }).where("busy_until", ">", 0).execute(),
  },
  kept_sessions: { bound: "itself" },
  lanes: { bound: { run: "run" } },
  member_keys: {
    bound: "itself",
    restore: (db) => db.deleteFrom("member_keys").where("kind", "=", "browser").execute(),
  },
  member_limits: { bound: "settings" },
  members: { bound: "settings", restore: (db) => db.updateTable("members").set({ checked_at: 0 }).execute() },
  merges: { bound: "retention", restore: stopMerges },
  model_choices: { bound: "settings" },
  model_usage: { bound: "retention" },
  node_tokens: { bound: "itself", restore: "empty" },
  nodes: { bound: "settings", restore: (db) => db.updateTable("nodes").set({ server: null, link: null }).execute() },
  organisations: { bound: "settings" },
  passkeys: { bound: "settings" },
  people: { bound: "settings" },
  pushes: { bound: { period: "runs", time: "time" } },
  repositories: { bound: "settings" },
  review_ledgers: {
    bound: "small",
    restore: (db) => db.updateTable("review_ledgers").set({ held_until: 0 }).execute(),
  },
  review_objections: { bound: "small" },
  run_events: { bound: { run: "run" } },
  run_files: { bound: "itself" },
  run_notes: { bound: "itself" },
  run_sessions: { bound: { run: "run" } },
  runs: { bound: "retention", restore: pauseRuns },
  session_titles: { bound: "session" },
  sessions: { bound: "retention", restore: interruptSessions },
  sighted: { bound: "small" },
  taken_events: { bound: "itself" },
  tickets: { bound: "itself", restore: "empty" },
  trusted_files: { bound: "settings" },
};

export const TABLE_NAMES = Object.keys(TABLES) as (keyof Tables)[];
