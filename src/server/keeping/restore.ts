import { existsSync, linkSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { auditEntry } from "../../broker/audit-entries.ts";
import { ENCRYPTED_MARK, opens, reencrypt } from "../../identity/cipher.ts";
import { MasterKeySource, unwrap, wrap } from "../../identity/data-key.ts";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { stamp, syncFolder } from "../../platform/durable.ts";
import { Failure } from "../../platform/failure.ts";
import { AuditLog } from "../../store/audit.ts";
import { type Access, accessIn } from "../../store/keeping/access.ts";
import { type Header, readBatches, readHeader } from "../../store/keeping/archive.ts";
import { keepPresent, type Present, readPresent } from "../../store/keeping/present.ts";
import { quoted, RawTables } from "../../store/keeping/raw-tables.ts";
import { TABLE_NAMES, TABLES } from "../../store/keeping/tables.ts";
import type { Engine } from "../../store/migrations/engine.ts";
import { isKnown, migrate } from "../../store/migrations/index.ts";
import { engineOf, locationsOf, type StoreLocation } from "../../store/open.ts";
import { RunStore } from "../../store/runs.ts";
import type { Database } from "../../store/schema.ts";
import { connectBackend } from "../../workflows/engine/backend.ts";
import { type Home, mayExist, ownNode, requireNoServers, whileLocked, withDatabase } from "./databases.ts";

export interface RestoreOptions {
  /** The master key that the backup was made under, if that is not the present one. */
  backupKey?: Buffer;
  /** Move to the other database even though runs had not drained. */
  force?: boolean;
}

export interface Restored {
  madeAt: string;
  rows: number;
  pausedRuns: number;
  /** The folder or schema that holds the store as it was. */
  replaced: string | null;
  /** Whether that store could say which keys, nodes and members had been removed since the backup. */
  revocationsKept: boolean;
  /** Where it could not, all the access that has come back as it was then. */
  revived: Access[];
}

interface Plan {
  home: Home;
  file: string;
  header: Header;
  source: MasterKeySource;
  /** The backup's data key. */
  key: Buffer | undefined;
}

/** Refuses whatever can be refused from the backup's first line, and changes nothing until `apply`. */
export async function planRestore(home: Home, file: string, { backupKey, force }: RestoreOptions = {}) {
  const header = await readHeader(file);
  const { store, runs } = locationsOf(home.env, home.data);
  if (!isKnown(header.migration)) {
    const message = `${file} was made by Purser ${header.version}, whose store is newer than this version's.`;
    throw new Failure({ code: "backup-too-new", message, fix: "Install that version or a later one." });
  }
  if (header.engine !== engineOf(store) && header.unfinishedRuns > 0 && !force) {
    throw new Failure({
      code: "runs-not-drained",
      message: `The backup is of the other kind of database, and ${header.unfinishedRuns} of its runs had not finished.`,
      fix: "Let them end or cancel them, stop the server, and back up again. If it is gone for good, --force brings them over paused.",
    });
  }
  const source = new MasterKeySource(home.env, home.data);
  const key = header.dataKey && unwrap(backupKey ?? source.read(), header.dataKey);
  if (header.dataKey && !key) {
    throw new Failure({
      code: "master-key-wrong",
      message: `${file} was made under another master key than ${backupKey ? "the one given" : `that from ${source.name}`}.`,
      fix: "Give the key of that time with --key-file FILE. Nothing was changed.",
    });
  }
  const plan: Plan = { home, file, header, source, key: key ?? undefined };
  const apply = () =>
    whileLocked(home, () =>
      "url" in store ? ontoPostgres(plan, store) : ontoSqlite(plan, store, runs as typeof store),
    );
  return { header, apply };
}

/** One transaction. The tables that were there move to a schema of their own, so nothing is destroyed. */
async function ontoPostgres(plan: Plan, location: StoreLocation): Promise<Restored> {
  await createEngineTables(location);
  return withDatabase(location, (pool) =>
    pool.transaction().execute(async (db) => {
      await requireNoServers(db, plan.home);
      const [tables, engine] = [new RawTables(db, "postgres", "store"), new RawTables(db, "postgres", "engine")];
      const migration = await tables.migration();
      await tables.run("savepoint present");
      const present = await readPresent(db, plan.header).catch(
        async () => void (await tables.run("rollback to present")),
      );
      const replaced = migration ? `purser_replaced_${stamp()}` : null;
      if (migration) {
        await tables.run(`create schema ${replaced}`);
        // Another version has tables that this one has never heard of.
        for (const table of await tables.list())
          if (isKnown(migration) !== "latest" || Object.hasOwn(TABLES, table.name))
            await tables.run(`alter table ${tables.nameOf(table)} set schema ${replaced}`);
        for (const table of await engine.list())
          await tables.run(`create table ${replaced}.${quoted(table.name)} as table ${engine.nameOf(table)}`);
        await tables.run("delete from kysely_migration");
      }
      await tables.run(`truncate ${(await engine.list()).map((table) => engine.nameOf(table)).join(", ")}`);
      return { ...(await fill(plan, "postgres", db, db, present)), replaced };
    }),
  );
}

/** New files are made beside the old ones, which need not even open, and take their place once they are whole. */
async function ontoSqlite(plan: Plan, store: { file: string }, runs: { file: string }): Promise<Restored> {
  const { data } = plan.home;
  const staging = join(data, "restoring");
  const staged = ({ file }: { file: string }) => ({ file: join(staging, basename(file)) });
  rmSync(staging, { recursive: true, force: true });
  mkdirSync(staging);
  try {
    const present = mayExist(store)
      ? await withDatabase(store, (db) => readPresent(db, plan.header)).catch(() => undefined)
      : undefined;
    await createEngineTables(staged(runs));
    const filled = await inTransaction(staged(runs), (engineDb) =>
      inTransaction(staged(store), (db) => fill(plan, "sqlite", db, engineDb, present)),
    );
    const replaced = mayExist(store) ? join(data, `replaced-${stamp()}`) : null;
    if (replaced) mkdirSync(replaced);
    for (const location of [runs, store]) {
      const { file } = location;
      // By a link, so that there is a store at every moment. Its log would be read as the new file's, so that moves.
      if (replaced && existsSync(file)) linkSync(file, join(replaced, basename(file)));
      if (replaced && existsSync(`${file}-wal`)) renameSync(`${file}-wal`, join(replaced, `${basename(file)}-wal`));
      for (const ending of ["-wal", "-shm"]) rmSync(file + ending, { force: true });
      renameSync(staged(location).file, file);
    }
    syncFolder(data);
    return { ...filled, replaced };
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

const inTransaction = <T>(location: StoreLocation, work: (db: Database) => Promise<T>) =>
  withDatabase(location, (db) => db.transaction().execute(work));

async function createEngineTables(location: StoreLocation): Promise<void> {
  await (await connectBackend(location))("stop");
}

/** Makes the tables as they were at the backup, fills them, brings them up to this version, and makes them safe to use. */
async function fill(plan: Plan, engine: Engine, db: Database, engineDb: Database, present: Present | undefined) {
  const { header, file, home } = plan;
  const parts = { store: new RawTables(db, engine, "store"), engine: new RawTables(engineDb, engine, "engine") };
  // The indexes of a long audit are written at random, and SQLite's usual 2 MB would hold little of them.
  if (engine === "sqlite") await parts.store.run("pragma cache_size = -200000");
  await migrate(db, engine, header.migration);
  let rows = 0;
  for await (const batch of readBatches(file)) {
    await parts[batch.part].insert(batch, batch.rows);
    rows += batch.rows.length;
  }
  await parts.store.resumeCounters();
  await migrate(db, engine);

  const key = await settleDataKey(plan, db, parts.store, present);
  if (present) {
    // After a master-key reset, the backup has the only secret that can be read.
    const hooks = present.hooks.filter(({ ciphertext }) => key && opens(key, ciphertext));
    const credentials = present.credentials.filter(({ ciphertext }) => key && opens(key, ciphertext));
    await keepPresent(db, { ...present, hooks, credentials }, await parts.store.list());
  }
  await retireExecutions(db, parts.engine);
  const restoring = { now: Date.now(), madeAt: header.madeAt, node: ownNode(home) };
  for (const name of TABLE_NAMES) {
    const { restore } = TABLES[name];
    await (restore === "empty" ? db.deleteFrom(name).execute() : restore?.(db, restoring));
  }
  const madeAt = new Date(header.madeAt).toISOString();
  const verdict = { decision: "allow", reason: "the operator restored a backup" } as const;
  await new AuditLog(db).append([auditEntry(LOCAL_PERSON, "restore", `the backup of ${madeAt}`, verdict)]);
  if (engine === "postgres") await parts.store.run("analyze audit, sessions, runs");
  const revocationsKept = present?.standing !== undefined;
  const revived = revocationsKept ? [] : await accessIn(db);
  return { madeAt, rows, pausedRuns: header.unfinishedRuns, revocationsKept, revived };
}

/** A data key that has been rotated away may have leaked, so the backup's secrets move to the one that replaced it. */
async function settleDataKey({ source, key }: Plan, db: Database, tables: RawTables, present: Present | undefined) {
  if (!key) return undefined;
  const master = source.readOrCreate();
  const kept = (present && unwrap(master, present)) ?? key;
  if (!kept.equals(key)) await tables.rewrite(ENCRYPTED_MARK, (text) => reencrypt(key, kept, text));
  await db
    .updateTable("data_key")
    .set({ wrapped: wrap(master, kept) })
    .execute();
  return kept;
}

/** The engine keeps only the record of steps. A run that is resumed starts a new leg, which inherits them. */
async function retireExecutions(db: Database, engine: RawTables): Promise<void> {
  const executions = engine.nameOf({ name: "workflow_runs" });
  await engine.run(
    `update ${executions} set status = 'canceled', worker_id = null, available_at = null, finished_at = updated_at
     where status in ('pending', 'running', 'sleeping')`,
  );
  for (const { id, execution } of await new RunStore(db).unfinished({})) {
    const [known] = await engine.run(`select 1 from ${executions} where id = ${engine.mark(1)}`, [execution]);
    // This leg began between the two files' moments. The one before it has the steps.
    if (!known) await db.updateTable("runs").set({ execution: null }).where("id", "=", id).execute();
  }
}
