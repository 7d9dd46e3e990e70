import { DatabaseSync } from "node:sqlite";
import { parentPort, workerData } from "node:worker_threads";
import type { Backend } from "openworkflow/internal";
import { BackendSqlite } from "openworkflow/sqlite";
import { messageOf } from "../../platform/failure.ts";
import { forgetting } from "./forgetting.ts";

// The engine's SQLite is synchronous and waits for the disk, so it runs on this thread and not on the proxy's.

export interface BackendCall {
  id: number;
  /** `forget` takes the keys of executions. */
  method: keyof Backend | "forget";
  parameters: unknown;
}

export type BackendAnswer = { id: number; value: unknown } | { id: number; error: string };

const backend: Backend = BackendSqlite.connect(workerData as string);

/** On this thread, since the engine's own connection would fail at once on another thread's lock. */
function forget(keys: unknown): void {
  const database = new DatabaseSync(workerData as string, { enableForeignKeyConstraints: true });
  try {
    for (const statement of forgetting("main", "select value from json_each(?)"))
      database.prepare(statement).run(JSON.stringify(keys));
  } finally {
    database.close();
  }
}

parentPort?.on("message", async ({ id, method, parameters }: BackendCall) => {
  try {
    parentPort?.postMessage({
      id,
      value: method === "forget" ? forget(parameters) : await backend[method](parameters as never),
    });
  } catch (error) {
    parentPort?.postMessage({ id, error: messageOf(error) });
  }
  if (method === "stop") parentPort?.close();
});
