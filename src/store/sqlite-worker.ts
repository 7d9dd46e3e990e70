import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { parentPort, workerData } from "node:worker_threads";
import { LRUCache } from "lru-cache";

// node:sqlite is synchronous, so it runs on this thread and not on the proxy's.

export interface SqliteQuery {
  sql: string;
  parameters: readonly unknown[];
}

export type SqliteAnswer = { rows: unknown[]; numAffectedRows?: bigint } | { error: string };

const database = new DatabaseSync(workerData as string, { timeout: 10_000 });
// FULL, because a write's record and a rotated refresh token must survive a power cut.
database.exec(
  "pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on; pragma secure_delete = fast",
);

const statements = new LRUCache<string, StatementSync>({ max: 100, memoMethod: (sql) => database.prepare(sql) });

function answer({ sql, parameters }: SqliteQuery): SqliteAnswer {
  // On a full disk SQLite has rolled back by itself, and its complaint about a second time would hide the cause.
  if (sql === "rollback" && !database.isTransaction) return { rows: [] };
  try {
    const statement = statements.memo(sql);
    const values = parameters as SQLInputValue[];
    if (statement.columns().length > 0) return { rows: statement.all(...values) };
    return { rows: [], numAffectedRows: BigInt(statement.run(...values).changes) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

parentPort?.on("message", (query: SqliteQuery | "close") => {
  if (query !== "close") return parentPort?.postMessage(answer(query));
  database.close();
  parentPort?.close();
});
