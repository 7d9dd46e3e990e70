import { type CreateTableBuilder, type Kysely, sql } from "kysely";
import type { Engine } from "./engine.ts";

export async function createTables(db: Kysely<unknown>, engine: Engine): Promise<void> {
  type Table = CreateTableBuilder<string, string>;
  const table = (name: string) => db.schema.createTable(name) as Table;
  const required =
    (type: "text" | "bigint", ...names: string[]) =>
    (builder: Table) =>
      names.reduce((built, name) => built.addColumn(name, type, (column) => column.notNull()), builder);
  const optional =
    (type: "text" | "bigint", ...names: string[]) =>
    (builder: Table) =>
      names.reduce((built, name) => built.addColumn(name, type), builder);
  const counter = (name: string) => (builder: Table) =>
    engine === "sqlite"
      ? builder.addColumn(name, "integer", (column) => column.primaryKey().autoIncrement())
      : builder.addColumn(name, "bigint", (column) => column.primaryKey().generatedByDefaultAsIdentity());
  const refused = sql<boolean>`decision <> 'allow'`;

  const statements = [
    table("connections")
      .$call(required("text", "id", "provider", "base_path"))
      .addPrimaryKeyConstraint("connections_key", ["id"]),
    table("data_key")
      .$call(required("bigint", "only"))
      .$call(required("text", "installation", "generation", "wrapped"))
      .$call(optional("bigint", "restored_at", "restored_from"))
      .addPrimaryKeyConstraint("data_key_key", ["only"]),
    table("credentials")
      .$call(required("text", "owner", "connection", "kind", "ciphertext", "revision"))
      .$call(optional("bigint", "renewing_until"))
      .addPrimaryKeyConstraint("credentials_key", ["owner", "connection", "kind"]),
    table("repositories")
      .$call(required("text", "owner", "connection", "path"))
      .$call(optional("text", "parent"))
      .$call(required("bigint", "checked_at"))
      .addPrimaryKeyConstraint("repositories_key", ["owner", "connection", "path"]),
    table("trusted_files")
      .$call(required("text", "owner", "hash"))
      .$call(required("bigint", "trusted_at"))
      .addPrimaryKeyConstraint("trusted_files_key", ["owner", "hash"]),
    table("sessions")
      .$call(required("text", "id", "owner", "name", "node", "family", "state", "identity"))
      .$call(required("text", "command", "source", "grant"))
      .$call(required("bigint", "depth", "started_at"))
      .$call(optional("text", "parent"))
      .$call(optional("bigint", "ended_at", "exit_code"))
      .addPrimaryKeyConstraint("sessions_key", ["id"])
      .addUniqueConstraint("sessions_name", ["owner", "name"]),
    db.schema.createIndex("sessions_family").on("sessions").columns(["family", "started_at", "id"]),
    db.schema.createIndex("sessions_owner").on("sessions").columns(["owner", "started_at", "id"]),
    db.schema.createIndex("sessions_state").on("sessions").columns(["state", "started_at", "id"]),
    db.schema.createIndex("sessions_started").on("sessions").columns(["started_at", "id"]),
    table("session_titles")
      .$call(required("text", "session", "title"))
      .addPrimaryKeyConstraint("session_titles_key", ["session"]),
    table("model_choices")
      .$call(required("text", "owner", "purpose", "connection", "model"))
      .addPrimaryKeyConstraint("model_choices_key", ["owner", "purpose"]),
    table("model_usage")
      .$call(required("text", "session", "connection", "model", "billing"))
      .$call(required("bigint", "by_children", "calls", "estimated"))
      .$call(required("bigint", "input", "output", "cache_read", "cache_write", "nano_usd"))
      .addPrimaryKeyConstraint("model_usage_key", ["session", "by_children", "connection", "model", "billing"]),
    table("budget_holds")
      .$call(required("text", "session", "month"))
      .$call(required("bigint", "tokens", "nano_usd"))
      .addPrimaryKeyConstraint("budget_holds_key", ["session"]),
    table("daily_usage")
      .$call(required("text", "day", "owner", "repository", "connection", "model", "billing"))
      .$call(required("bigint", "calls", "tokens", "nano_usd"))
      .addPrimaryKeyConstraint("daily_usage_key", ["day", "owner", "repository", "connection", "model", "billing"]),
    table("created_branches")
      .$call(required("text", "family", "connection", "path", "branch"))
      .addPrimaryKeyConstraint("created_branches_key", ["family", "connection", "path", "branch"]),
    table("changes")
      .$call(counter("id"))
      .$call(required("text", "owner", "key", "state", "words", "content"))
      .$call(required("bigint", "active_at", "seen_at"))
      .addUniqueConstraint("changes_key", ["owner", "key"]),
    db.schema.createIndex("changes_active").on("changes").columns(["owner", "active_at", "id"]),
    db.schema.createIndex("changes_state").on("changes").columns(["owner", "state", "active_at", "id"]),
    table("pushes")
      .$call(counter("id"))
      .$call(required("text", "owner", "connection", "path", "branch", "session_id", "session", "family"))
      .$call(required("bigint", "time", "looked_at"))
      .$call(optional("text", "commit", "change")),
    db.schema.createIndex("pushes_change").on("pushes").columns(["owner", "change", "id"]),
    db.schema.createIndex("pushes_branch").on("pushes").columns(["owner", "branch", "change"]),
    db.schema.createIndex("pushes_session").on("pushes").columns(["owner", "session_id", "id"]),
    table("people")
      .$call(required("text", "owner", "authority"))
      .addPrimaryKeyConstraint("people_key", ["owner"]),
    table("members")
      .$call(required("text", "owner", "connection", "account", "login", "role", "state"))
      .$call(optional("text", "organisation"))
      .$call(required("bigint", "checked_at"))
      .addPrimaryKeyConstraint("members_key", ["owner"])
      .addUniqueConstraint("members_account", ["connection", "account"]),
    table("organisations")
      .$call(required("text", "connection", "id", "name"))
      .addPrimaryKeyConstraint("organisations_key", ["connection", "id"]),
    table("member_keys")
      .$call(required("text", "id", "owner", "kind", "name", "hash"))
      .$call(required("bigint", "created_at"))
      .$call(optional("bigint", "expires_at", "used_at"))
      .addPrimaryKeyConstraint("member_keys_key", ["id"])
      .addUniqueConstraint("member_keys_hash", ["hash"]),
    table("member_limits")
      .$call(required("text", "owner", "name", "value"))
      .addPrimaryKeyConstraint("member_limits_key", ["owner", "name"]),
    table("chat_links")
      .$call(required("text", "connection", "chat_user", "name", "owner"))
      .addPrimaryKeyConstraint("chat_links_key", ["connection", "chat_user"]),
    table("tickets")
      .$call(required("text", "kind", "hash", "content"))
      .$call(required("bigint", "expires_at"))
      .addPrimaryKeyConstraint("tickets_key", ["kind", "hash"]),
    table("nodes")
      .$call(required("text", "id", "name", "kind"))
      .$call(required("bigint", "capacity", "drained", "booked", "joined_at"))
      .$call(optional("text", "owner", "hash", "server", "link", "address", "build", "booked_boot"))
      .$call(optional("bigint", "seen_at"))
      .addPrimaryKeyConstraint("nodes_key", ["id"])
      .addUniqueConstraint("nodes_hash", ["hash"]),
    db.schema.createIndex("nodes_name").on("nodes").column("name").unique().where(sql.ref("kind"), "=", "node"),
    table("node_tokens")
      .$call(required("text", "hash"))
      .$call(required("bigint", "uses_left", "expires_at"))
      .addPrimaryKeyConstraint("node_tokens_key", ["hash"]),
    table("passkeys")
      .$call(required("text", "id", "owner", "name", "public_key"))
      .$call(required("bigint", "counter", "created_at"))
      .addPrimaryKeyConstraint("passkeys_key", ["id"]),
    table("approvals")
      .$call(required("text", "id", "owner", "family", "digest", "state", "content"))
      .$call(required("bigint", "created_at", "expires_at"))
      .$call(optional("text", "pending_key", "decided_by"))
      .addPrimaryKeyConstraint("approvals_key", ["id"])
      .addUniqueConstraint("approvals_pending", ["pending_key"]),
    db.schema.createIndex("approvals_current").on("approvals").columns(["owner", "expires_at"]),
    table("approved_effects")
      .$call(required("text", "approval", "hash"))
      .$call(required("bigint", "uses_left"))
      .addPrimaryKeyConstraint("approved_effects_key", ["hash", "approval"]),
    table("intents")
      .$call(required("text", "key", "owner", "node", "action", "payload", "state", "revision"))
      .$call(required("bigint", "busy_until", "updated_at"))
      .$call(optional("text", "receipt"))
      .addPrimaryKeyConstraint("intents_key", ["owner", "key"]),
    table("merges")
      .$call(required("text", "id", "owner", "node", "change", "content", "report"))
      .$call(required("bigint", "created_at"))
      .$call(optional("text", "active_key"))
      .$call(optional("bigint", "called_off_at"))
      .addPrimaryKeyConstraint("merges_key", ["id"])
      .addUniqueConstraint("merges_active", ["active_key"]),
    db.schema.createIndex("merges_change").on("merges").columns(["change", "created_at"]),
    db.schema.createIndex("merges_owner").on("merges").columns(["owner", "created_at"]),
    table("dismissals")
      .$call(required("text", "owner", "key"))
      .$call(required("bigint", "expires_at"))
      .addPrimaryKeyConstraint("dismissals_key", ["owner", "key"]),
    table("review_ledgers")
      .$call(required("text", "owner", "change", "content", "revision", "holder", "node"))
      .$call(required("bigint", "held_until"))
      .addPrimaryKeyConstraint("review_ledgers_key", ["owner", "change"]),
    table("review_objections")
      .$call(required("text", "owner", "subject"))
      .$call(required("bigint", "signed_at"))
      .addPrimaryKeyConstraint("review_objections_key", ["subject", "signed_at"]),
    table("runs")
      .$call(counter("sequence"))
      .$call(required("text", "id", "owner", "workflow", "title", "input", "cwd", "node", "state"))
      .$call(required("bigint", "version", "once", "leg", "retries", "events", "started_at"))
      .$call(optional("text", "origin", "dedupe_key", "held_key", "group_key", "lane", "execution", "inherits"))
      .$call(optional("text", "phase", "waiting_for", "result", "problem", "failed_step"))
      .$call(optional("bigint", "ended_at"))
      .addUniqueConstraint("runs_id", ["id"])
      .addUniqueConstraint("runs_held", ["owner", "held_key"]),
    db.schema.createIndex("runs_owner").on("runs").columns(["owner", "sequence"]),
    db.schema
      .createIndex("runs_unfinished")
      .on("runs")
      .columns(["owner", "sequence"])
      .where(sql.ref("ended_at"), "is", null),
    db.schema.createIndex("runs_group").on("runs").columns(["owner", "group_key", "sequence"]),
    db.schema.createIndex("runs_state").on("runs").columns(["state", "execution"]),
    db.schema.createIndex("runs_lane").on("runs").columns(["lane", "ended_at", "sequence"]),
    table("run_events")
      .$call(required("text", "run", "event"))
      .$call(required("bigint", "sequence", "time"))
      .$call(optional("text", "key"))
      .addPrimaryKeyConstraint("run_events_key", ["run", "sequence"]),
    table("run_sessions")
      .$call(required("text", "session", "run"))
      .$call(optional("text", "held_by", "paid_by", "removed_name"))
      .$call(optional("bigint", "removed_at"))
      .addPrimaryKeyConstraint("run_sessions_key", ["session"]),
    db.schema.createIndex("run_sessions_held").on("run_sessions").column("held_by"),
    db.schema.createIndex("run_sessions_removed").on("run_sessions").column("removed_name"),
    db.schema.createIndex("run_sessions_run").on("run_sessions").column("run"),
    table("automation_versions")
      .$call(required("text", "name", "source", "saved_by"))
      .$call(required("bigint", "version", "saved_at"))
      .addPrimaryKeyConstraint("automation_versions_key", ["name", "version"]),
    table("automation_switches")
      .$call(required("text", "id", "automation", "repository", "channel", "terms", "origin"))
      .$call(required("bigint", "since"))
      .$call(optional("bigint", "due_at"))
      .$call(optional("text", "problem"))
      .addPrimaryKeyConstraint("automation_switches_key", ["id"])
      .addUniqueConstraint("automation_switches_place", ["automation", "repository", "channel"]),
    table("automation_state")
      .$call(required("text", "automation", "scope", "name", "value"))
      .addPrimaryKeyConstraint("automation_state_key", ["automation", "scope", "name"]),
    table("automation_questions")
      .$call(required("text", "id", "run", "content"))
      .$call(optional("text", "answer"))
      .addPrimaryKeyConstraint("automation_questions_key", ["id"]),
    db.schema.createIndex("automation_questions_run").on("automation_questions").column("run"),
    table("lanes")
      .$call(required("text", "lane", "run"))
      .addPrimaryKeyConstraint("lanes_key", ["lane"]),
    table("taken_events")
      .$call(required("text", "taker", "event", "run", "step"))
      .$call(required("bigint", "time"))
      .addPrimaryKeyConstraint("taken_events_key", ["taker", "event"]),
    db.schema.createIndex("taken_events_time").on("taken_events").column("time"),
    table("kept_sessions")
      .$call(required("text", "id", "owner"))
      .$call(required("bigint", "used_at"))
      .addPrimaryKeyConstraint("kept_sessions_key", ["id"]),
    table("chat_turns")
      .$call(counter("sequence"))
      .$call(required("text", "key", "connection", "channel", "thread", "chat_user", "owner", "notes", "shown"))
      .$call(required("bigint", "told"))
      .$call(optional("text", "run", "teller"))
      .$call(optional("bigint", "telling_until"))
      .addUniqueConstraint("chat_turns_key", ["key"]),
    db.schema.createIndex("chat_turns_thread").on("chat_turns").columns(["connection", "channel", "thread"]),
    db.schema.createIndex("chat_turns_run").on("chat_turns").column("run"),
    table("run_notes")
      .$call(counter("sequence"))
      .$call(required("text", "home", "journal", "entry")),
    db.schema.createIndex("run_notes_journal").on("run_notes").columns(["home", "journal"]),
    table("run_files")
      .$call(required("text", "home", "path", "base64"))
      .$call(required("bigint", "part"))
      .addPrimaryKeyConstraint("run_files_key", ["home", "part", "path"]),
    table("agent_events")
      .$call(required("text", "session", "event"))
      .$call(required("bigint", "sequence"))
      .addPrimaryKeyConstraint("agent_events_key", ["session", "sequence"]),
    table("hooks")
      .$call(required("text", "connection", "repository", "owner", "ciphertext"))
      .$call(optional("text", "url", "problem"))
      .$call(optional("bigint", "polled_at", "poll_at"))
      .addPrimaryKeyConstraint("hooks_key", ["connection", "repository"]),
    table("inbox")
      .$call(counter("sequence"))
      .$call(required("text", "id", "connection", "type", "via", "state", "handled"))
      .$call(required("bigint", "failures", "time"))
      .$call(optional("text", "repository", "key", "happening", "reason", "node"))
      .$call(optional("bigint", "due_at"))
      .addUniqueConstraint("inbox_id", ["id", "connection"])
      .addUniqueConstraint("inbox_happening", ["key"]),
    db.schema.createIndex("inbox_due").on("inbox").columns(["state", "due_at"]),
    table("sighted")
      .$call(required("text", "connection", "subject", "value", "via"))
      .$call(required("bigint", "time", "revision", "noted_at"))
      .addPrimaryKeyConstraint("sighted_key", ["connection", "subject"]),
    table("events")
      .$call(counter("sequence"))
      .$call(required("bigint", "time"))
      .$call(required("text", "owner"))
      .$call(optional("text", "session")),
    table("audit")
      .$call(counter("id"))
      .$call(required("bigint", "time"))
      .$call(required("text", "owner", "action", "target", "decision", "reason"))
      .$call(optional("text", "session_id", "session", "actor", "flag")),
    db.schema.createIndex("audit_time").on("audit").columns(["time", "id"]),
    ...["action", "session", "owner"].map((column) =>
      db.schema.createIndex(`audit_${column}`).on("audit").columns([column, "time", "id"]),
    ),
    db.schema.createIndex("audit_refused").on("audit").columns(["time", "id"]).where(refused),
    db.schema.createIndex("audit_owner_refused").on("audit").columns(["owner", "time", "id"]).where(refused),
  ];
  for (const statement of statements) await statement.execute();
}
