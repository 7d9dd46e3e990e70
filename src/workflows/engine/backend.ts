import { setTimeout as pause } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { CompiledQuery } from "kysely";
import type { Backend } from "openworkflow/internal";
import { Failure } from "../../platform/failure.ts";
import { programBeside } from "../../platform/programs.ts";
import { ENGINE_SCHEMA } from "../../store/keeping/raw-tables.ts";
import { connect, type StoreLocation } from "../../store/open.ts";
import { patiently, wasTurnedAway } from "../../store/postgres/outage.ts";
import type { BackendAnswer, BackendCall } from "./engine-worker.ts";
import { forgetting } from "./forgetting.ts";

const CLOSING_MS = 1000;

/** The calls that do no harm if the first, whose answer was lost, had been carried out. */
const REPEATABLE = /^(get|list|extend|sendSignal)/;

/** A backend's methods as one function, which can be passed to a thread or listened in on. */
export type CallBackend = (method: BackendCall["method"], parameters?: unknown) => Promise<unknown>;

export function asBackend(call: (method: keyof Backend, parameters?: unknown) => Promise<unknown>): Backend {
  return new Proxy({} as Backend, {
    get: (_, method: keyof Backend) => (parameters: unknown) => call(method, parameters),
  });
}

export async function connectBackend(location: StoreLocation): Promise<CallBackend> {
  if ("file" in location) {
    const call = callThread(location.file);
    await call("getWorkflowRun", { workflowRunId: "" });
    return call;
  }
  const { BackendPostgres } = await import("openworkflow/postgres");
  const backend: Backend = await BackendPostgres.connect(location.url);
  let stopped = false;
  // The client never finishes closing a connection that broke in the middle of a query.
  const stop = () => {
    stopped = true;
    return Promise.race([backend.stop(), pause(CLOSING_MS, undefined, { ref: false })]);
  };
  return (method, parameters) =>
    method === "stop"
      ? stop()
      : method === "forget"
        ? forgetOnPostgres(location, parameters as string[])
        : patiently<unknown>(
            () => backend[method](parameters as never),
            (error) => !stopped && (wasTurnedAway(error) || REPEATABLE.test(method)),
          );
}

async function forgetOnPostgres(location: StoreLocation, keys: string[]): Promise<void> {
  const db = await connect(location);
  try {
    for (const statement of forgetting(ENGINE_SCHEMA, "select unnest($1::text[])"))
      await db.executeQuery(CompiledQuery.raw(statement, [keys]));
  } finally {
    await db.destroy();
  }
}

function callThread(file: string): CallBackend {
  const worker = new Worker(programBeside(import.meta.url, "engine-worker"), { workerData: file });
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  const failed = (cause: string) =>
    new Failure({
      code: "store-failed",
      message: `The record of runs at ${file} failed: ${cause}.`,
      fix: "Check that the disk has room and that the file is yours.",
    });
  let gone: Failure | undefined;
  let calls = 0;
  worker.on("message", (answer: BackendAnswer) => {
    if ("error" in answer) waiting.get(answer.id)?.reject(failed(answer.error));
    else waiting.get(answer.id)?.resolve(answer.value);
    waiting.delete(answer.id);
  });
  worker.on("error", (error: Error) => {
    gone = failed(error.message);
  });
  worker.on("exit", () => {
    gone ??= failed("it is closed");
    for (const { reject } of waiting.values()) reject(gone);
  });

  return async (method, parameters) => {
    if (gone) throw gone;
    const [id, answer] = [calls++, Promise.withResolvers<unknown>()];
    waiting.set(id, answer);
    worker.postMessage({ id, method, parameters } satisfies BackendCall);
    return answer.promise;
  };
}
