import { Failure } from "../../platform/failure.ts";
import { DataKeyStore } from "../../store/data-key.ts";
import { type Batch, type Header, writeArchive } from "../../store/keeping/archive.ts";
import { RawTables } from "../../store/keeping/raw-tables.ts";
import { TABLES } from "../../store/keeping/tables.ts";
import { requireKnown } from "../../store/migrations/index.ts";
import { engineOf, locationsOf, type StoreLocation } from "../../store/open.ts";
import type { Database } from "../../store/schema.ts";
import { type Home, mayExist, noStore, withDatabase } from "./databases.ts";

/** Writes one moment of the store and of the engine's record. It changes neither, and holds up no server. */
export async function backUp(home: Home, file: string, version: string) {
  const { store, runs } = locationsOf(home.env, home.data);
  const engine = engineOf(store);
  if (!mayExist(store)) throw noStore(home);

  async function write(db: Database, engineDb: Database | undefined) {
    const parts = {
      store: new RawTables(db, engine, "store"),
      ...(engineDb && { engine: new RawTables(engineDb, engine, "engine") }),
    };
    const migration = await parts.store.migration();
    if (!migration) throw noStore(home);
    if (requireKnown(migration) === "latest") refuseStrangers(await parts.store.list());
    const unfinished = await db.selectFrom("runs").select("id").where("state", "in", ["running", "waiting"]).execute();
    const header: Header = {
      ...{ version, engine, migration, madeAt: Date.now(), unfinishedRuns: unfinished.length },
      dataKey: (await new DataKeyStore(db).read()) ?? null,
    };
    async function* batches(): AsyncGenerator<Batch> {
      for (const [part, tables] of Object.entries(parts) as [Batch["part"], RawTables][]) {
        for (const table of await tables.list())
          for await (const rows of tables.read(table)) yield { part, name: table.name, columns: table.columns, rows };
      }
    }
    const rows = await writeArchive(file, header, batches());
    return { file, rows, unfinishedRuns: header.unfinishedRuns };
  }

  if (engine === "postgres") return withSnapshot(store, (db) => write(db, db));
  // Two files have no common moment. With the engine's first, a step between them looks as it does after a crash:
  // done and not yet recorded, which every step is written for.
  if (!mayExist(runs)) return withSnapshot(store, (db) => write(db, undefined));
  return withSnapshot(runs, (engineDb) => withSnapshot(store, (db) => write(db, engineDb)));
}

function withSnapshot<T>(location: StoreLocation, read: (db: Database) => Promise<T>): Promise<T> {
  return withDatabase(location, (pool) =>
    pool.connection().execute(async (db) => {
      const tables = new RawTables(db, engineOf(location), "store");
      await tables.run("url" in location ? "begin isolation level repeatable read read only" : "begin");
      // The moment is that of the first read.
      await tables.list();
      return read(db).finally(() => tables.run("rollback"));
    }),
  );
}

/** A restore would have nowhere to put their rows, and the time to learn that is now. */
function refuseStrangers(tables: { name: string }[]): void {
  const strangers = tables.map(({ name }) => name).filter((name) => !Object.hasOwn(TABLES, name));
  if (strangers.length === 0) return;
  throw new Failure({
    code: "unknown-tables",
    message: `The store has tables that are not Purser's: ${strangers.join(", ")}.`,
    fix: "Move them to another schema or database. No backup was written.",
  });
}
