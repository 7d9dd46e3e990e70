import { once } from "node:events";
import { Worker } from "node:worker_threads";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import { Failure } from "../platform/failure.ts";
import { isDiskFull, MAKE_ROOM } from "../platform/full-disk.ts";
import { programBeside } from "../platform/programs.ts";
import type { SqliteAnswer } from "./sqlite-worker.ts";

/** Migrations run in a transaction, so a crash cannot leave half of one. */
class TransactionalSqliteAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl(): boolean {
    return true;
  }
}

export function sqliteDialect(file: string): Dialect {
  return {
    createAdapter: () => new TransactionalSqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createDriver: () => workerDriver(file),
  };
}

/** SQLite's adapter tells Kysely that there is one connection, so queries reach the worker one at a time. */
function workerDriver(file: string): Driver {
  const worker = new Worker(programBeside(import.meta.url, "sqlite-worker"), { workerData: file });
  // Only whoever starts Purser hears that it could not be opened. A later failure can reach a member, a session or a chat.
  let opened = false;
  const failed = (cause: string) =>
    new Failure({
      code: "store-failed",
      message: `${opened ? "Purser's store" : `The store at ${file}`} failed: ${cause}.`,
      fix: isDiskFull(cause)
        ? MAKE_ROOM
        : "Check that the disk with Purser's data folder has room, and that the files there are its user's.",
    });
  let crash: Error | undefined;
  worker.on("error", (error: Error) => {
    crash = failed(error.message);
  });
  const exited = new Promise((resolve) => worker.once("exit", resolve));

  const connection: DatabaseConnection = {
    async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
      if (crash) throw crash;
      worker.postMessage({ sql, parameters });
      const [answer] = (await once(worker, "message").catch(() => Promise.reject(crash))) as [SqliteAnswer];
      if ("error" in answer) throw failed(answer.error);
      opened = true;
      return answer as QueryResult<Row>;
    },
    streamQuery() {
      throw new Error("The store reads long results in pages, never as a stream.");
    },
  };
  const run = (sql: string) => async () => void (await connection.executeQuery(CompiledQuery.raw(sql)));
  return {
    init: async () => {},
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    beginTransaction: run("begin immediate"),
    commitTransaction: run("commit"),
    rollbackTransaction: run("rollback"),
    async destroy() {
      worker.postMessage("close");
      await exited;
    },
  };
}
