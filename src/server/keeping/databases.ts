import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { Failure } from "../../platform/failure.ts";
import { type Environment, nodeIdFile } from "../../platform/paths.ts";
import { RawTables } from "../../store/keeping/raw-tables.ts";
import { connect, engineOf, locationsOf, type StoreLocation } from "../../store/open.ts";
import type { Database } from "../../store/schema.ts";
import { takeDaemonLock } from "../daemon-lock.ts";

/** The installation that a command works on. These commands open its databases themselves, and need no daemon. */
export interface Home {
  env: Environment;
  data: string;
}

/** A server says every few seconds that it is there. */
const SILENT_MS = 30_000;

export async function withDatabase<T>(location: StoreLocation, work: (db: Database) => Promise<T>): Promise<T> {
  const db = await connect(location);
  try {
    return await work(db);
  } finally {
    await db.destroy();
  }
}

/** Opening a file that is not there would make it. */
export const mayExist = (location: StoreLocation) => "url" in location || existsSync(location.file);

export function noStore({ env, data }: Home): Failure {
  return new Failure({
    code: "no-store",
    message: `Purser has no store ${env.PURSER_DATABASE_URL ? "in the database at PURSER_DATABASE_URL" : `in ${data}`}.`,
    fix: "Run this as the account that runs Purser, with the same PURSER_HOME and PURSER_DATABASE_URL.",
  });
}

export function ownNode(home: Home): string | undefined {
  const file = nodeIdFile(home);
  return existsSync(file) ? readFileSync(file, "utf8") : undefined;
}

export function serverRunning(who: string): Failure {
  return new Failure({
    code: "server-running",
    message: `${who} using the store.`,
    fix: `Stop every server first. One that was killed counts for ${SILENT_MS / 1000} s more. Nothing was changed.`,
  });
}

/** No daemon starts from this data folder until `work` is over. */
export async function whileLocked<T>({ data }: Home, work: () => Promise<T>): Promise<T> {
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const lock = await takeDaemonLock(data);
  if (!lock) throw serverRunning("A daemon is");
  try {
    return await work();
  } finally {
    lock.close();
  }
}

/** For the start of a transaction on a shared database. A server that starts later waits for its end. */
export async function requireNoServers(db: Database, home: Home): Promise<void> {
  if (engineOf(locationsOf(home.env, home.data).store) === "sqlite") return;
  const tables = new RawTables(db, "postgres", "store");
  if (!(await tables.list()).some(({ name }) => name === "data_key")) return;
  await tables.run("lock table data_key");
  const live = await db
    .selectFrom("nodes")
    .select("name")
    .where("kind", "=", "server")
    .where("server", "is not", null)
    .where("seen_at", ">", Date.now() - SILENT_MS)
    .where("id", "!=", ownNode(home) ?? "")
    .execute();
  if (live.length > 0)
    throw serverRunning(`${live.map(({ name }) => name).join(" and ")} ${live.length > 1 ? "are" : "is"}`);
}
