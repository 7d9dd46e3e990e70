import { join } from "node:path";
import { Kysely } from "kysely";
import type { Environment } from "../platform/paths.ts";
import { ApprovalStore } from "./approvals.ts";
import { AuditLog } from "./audit.ts";
import { AutomationStore } from "./automations.ts";
import { BranchStore } from "./branches.ts";
import { BudgetHoldStore } from "./budget-holds.ts";
import { takeCensus } from "./census.ts";
import { ChangeStore } from "./changes.ts";
import { ChatTurnStore } from "./chat-turns.ts";
import { CredentialStore } from "./credentials.ts";
import { DailyUsageStore } from "./daily-usage.ts";
import { DataKeyStore } from "./data-key.ts";
import { DismissalStore } from "./dismissals.ts";
import { EventStore } from "./events.ts";
import { HookStore } from "./hooks.ts";
import { InboxStore } from "./inbox.ts";
import { IntentStore } from "./intents.ts";
import { RetentionStore } from "./keeping/retention.ts";
import { MemberKeyStore } from "./member-keys.ts";
import { MemberStore } from "./members.ts";
import { MergeStore } from "./merges.ts";
import type { Engine } from "./migrations/engine.ts";
import { migrate } from "./migrations/index.ts";
import { ModelStore } from "./models.ts";
import { NodeStore } from "./nodes.ts";
import { PeopleStore } from "./people.ts";
import { RepositoryStore } from "./repositories.ts";
import { ReviewStore } from "./reviews.ts";
import { RunFileStore } from "./run-files.ts";
import { RunStore } from "./runs.ts";
import type { Database, Tables } from "./schema.ts";
import { SessionStore } from "./sessions.ts";
import { sqliteDialect } from "./sqlite-dialect.ts";
import { TicketStore } from "./tickets.ts";
import { TranscriptStore } from "./transcripts.ts";
import { TrustStore } from "./trust.ts";
import { UsageStore } from "./usage.ts";
import { WorkstreamStore } from "./workstreams.ts";

export type StoreLocation = { file: string } | { url: string };

export type Store = Awaited<ReturnType<typeof openStore>>;

/** Writes that would count twice if they were made twice. */
export type Addition = (tables: {
  audit: AuditLog;
  dailyUsage: DailyUsageStore;
  nodes: NodeStore;
  usage: UsageStore;
}) => Promise<void>;

/** The workflow engine keeps tables of its own: in a second file, or in the same database. */
export function locationsOf(env: Environment, dataFolder: string): { store: StoreLocation; runs: StoreLocation } {
  const url = env.PURSER_DATABASE_URL;
  if (url) return { store: { url }, runs: { url } };
  return { store: { file: join(dataFolder, "purser.db") }, runs: { file: join(dataFolder, "runs.db") } };
}

export const engineOf = (location: StoreLocation): Engine => ("url" in location ? "postgres" : "sqlite");

/** The database as it is, of whatever version. */
export async function connect(location: StoreLocation): Promise<Database> {
  const dialect =
    "url" in location
      ? await (await import("./postgres/dialect.ts")).postgresDialect(location.url)
      : sqliteDialect(location.file);
  return new Kysely<Tables>({ dialect });
}

export async function openStore(location: StoreLocation) {
  const db = await connect(location);
  await migrate(db, engineOf(location)).catch(async (error: unknown) => {
    await db.destroy();
    throw error;
  });
  const audit = new AuditLog(db);
  return {
    approvals: new ApprovalStore(db),
    /** Commits all of `work` or none. It must use only the tables that it is given, or on SQLite it waits for itself. */
    atomically: (work: Addition) =>
      db.transaction().execute((within) =>
        work({
          audit: new AuditLog(within).on("appended", (entries) => audit.emit("appended", entries)),
          ...{ dailyUsage: new DailyUsageStore(within), nodes: new NodeStore(within), usage: new UsageStore(within) },
        }),
      ),
    audit,
    automations: new AutomationStore(db),
    branches: new BranchStore(db),
    census: () => takeCensus(db),
    changes: new ChangeStore(db),
    chatTurns: new ChatTurnStore(db),
    credentials: new CredentialStore(db),
    budgetHolds: new BudgetHoldStore(db),
    dailyUsage: new DailyUsageStore(db),
    dataKey: new DataKeyStore(db),
    dismissals: new DismissalStore(db),
    events: new EventStore(db),
    /** Only a database that several servers can share has these. */
    hints: "url" in location ? new (await import("./postgres/hints.ts")).Hints(db, location.url) : undefined,
    hooks: new HookStore(db),
    inbox: new InboxStore(db),
    intents: new IntentStore(db),
    memberKeys: new MemberKeyStore(db),
    members: new MemberStore(db),
    merges: new MergeStore(db),
    models: new ModelStore(db),
    nodes: new NodeStore(db),
    people: new PeopleStore(db),
    repositories: new RepositoryStore(db),
    retention: new RetentionStore(db),
    reviews: new ReviewStore(db),
    runFiles: new RunFileStore(db),
    runs: new RunStore(db),
    sessions: new SessionStore(db),
    tickets: new TicketStore(db),
    transcripts: new TranscriptStore(db),
    trust: new TrustStore(db),
    usage: new UsageStore(db),
    workstreams: new WorkstreamStore(db),
    close: () => db.destroy(),
  };
}
