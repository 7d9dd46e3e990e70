import { randomBytes, randomUUID } from "node:crypto";
import { auditEntry } from "../../broker/audit-entries.ts";
import { reviewKeyOf } from "../../gate/review-verdict.ts";
import { ENCRYPTED_MARK, KEY_BYTES, reencrypt } from "../../identity/cipher.ts";
import { MasterKeySource, unwrap, wrap } from "../../identity/data-key.ts";
import { MAKE_A_KEY } from "../../identity/master-key.ts";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { reviewSigningKey } from "../../identity/review-key.ts";
import { replaceFile } from "../../platform/durable.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { reviewKeyFile } from "../../platform/paths.ts";
import { AuditLog } from "../../store/audit.ts";
import { type DataKeyRow, DataKeyStore } from "../../store/data-key.ts";
import { RawTables } from "../../store/keeping/raw-tables.ts";
import { requireKnown } from "../../store/migrations/index.ts";
import { engineOf, locationsOf } from "../../store/open.ts";
import type { Database } from "../../store/schema.ts";
import { type Home, mayExist, noStore, requireNoServers, whileLocked, withDatabase } from "./databases.ts";

export interface Rotated {
  /** False when the store was under the new key already, as after a rotation whose end nobody saw. */
  changed: boolean;
  /** How many stored values moved to a new data key. */
  reencrypted: number;
  /** The public key of reviews, when that has changed. */
  reviewKey: string | null;
  /** Where Purser keeps the earlier `master.key`. */
  retiredFile: string | null;
}

const UNCHANGED: Rotated = { changed: false, reencrypted: 0, reviewKey: null, retiredFile: null };

/**
 * Puts the store under another master key, in one transaction. The data key is replaced too, so that the earlier master
 * key opens nothing from now on, even with an earlier backup. `online` keeps it, and so servers can go on running.
 */
export async function rotate(home: Home, { newKey, online }: { newKey?: Buffer; online?: boolean }): Promise<Rotated> {
  const source = new MasterKeySource(home.env, home.data);
  const { file } = source;
  if (!newKey && !file) {
    const fix = `Name the new one with --new-key-file FILE or --new-key-command COMMAND. ${MAKE_A_KEY}`;
    throw usageFailure(`The master key comes from ${source.name}, which Purser does not write to.`, fix);
  }
  if (online && !newKey) {
    const fix = "Leave out --online, or name a key of your own with --new-key-file or --new-key-command.";
    throw usageFailure("Purser replaces its own master.key only while no daemon runs.", fix);
  }
  if (newKey && source.read()?.equals(newKey)) throw usageFailure("The new master key is the present one.", MAKE_A_KEY);

  async function change(db: Database, row: DataKeyRow): Promise<Rotated> {
    if (unwrap(newKey, row)) return UNCHANGED;
    const key = source.open(row);
    const master = newKey ?? (file?.prepareNext() as Buffer);
    if (online) {
      await record(db, row, { wrapped: wrap(master, key) }, "rotate-key", "the master key");
      return { ...UNCHANGED, changed: true };
    }
    const next = await replaceDataKey(db, row, master, "rotate-key");
    // The engine's record holds only what workflows return, and they are never given the key.
    const tables = new RawTables(db, engineOf(locationsOf(home.env, home.data).store), "store");
    const reencrypted = await tables.rewrite(ENCRYPTED_MARK, (text) => reencrypt(key, next, text));
    return { ...UNCHANGED, changed: true, reencrypted, reviewKey: reviewKeyOf(reviewSigningKey(next)) };
  }

  if (online) return withDataKey(home, change);
  return alone(home, change, (rotated) => ({ ...rotated, retiredFile: (!newKey && file?.adoptNext()) || null }));
}

/** For a master key that is lost. What was encrypted stays unreadable, and each thing says so when it is next needed. */
export function reset(home: Home): Promise<Rotated> {
  const source = new MasterKeySource(home.env, home.data);
  return alone(home, async (db, row) => {
    if (unwrap(source.read(), row) ?? unwrap(source.file?.readNext(), row)) {
      const message = `The master key from ${source.name} opens the store, so nothing is lost.`;
      throw new Failure({ code: "master-key-right", message, fix: "purser master-key rotate replaces it." });
    }
    const next = await replaceDataKey(db, row, source.readOrCreate(), "reset-key");
    return { ...UNCHANGED, changed: true, reviewKey: reviewKeyOf(reviewSigningKey(next)) };
  });
}

type Change = (db: Database, row: DataKeyRow) => Promise<Rotated>;

function alone(home: Home, change: Change, afterwards = (rotated: Rotated) => rotated): Promise<Rotated> {
  return whileLocked(home, async () => {
    const rotated = await withDataKey(home, async (db, row) => {
      await requireNoServers(db, home);
      return change(db, row);
    });
    // A gate that runs with no daemon would go on trusting the earlier key's reviews.
    if (rotated.reviewKey) replaceFile(reviewKeyFile(home), rotated.reviewKey);
    return afterwards(rotated);
  });
}

function withDataKey(home: Home, change: Change): Promise<Rotated> {
  const { store } = locationsOf(home.env, home.data);
  if (!mayExist(store)) throw noStore(home);
  return withDatabase(store, (pool) =>
    pool.transaction().execute(async (db) => {
      const migration = await new RawTables(db, engineOf(store), "store").migration();
      const row = migration && requireKnown(migration) ? await new DataKeyStore(db).read() : undefined;
      if (!row) throw noStore(home);
      return change(db, row);
    }),
  );
}

async function replaceDataKey(db: Database, row: DataKeyRow, master: Buffer, action: string): Promise<Buffer> {
  const key = randomBytes(KEY_BYTES);
  await record(
    db,
    row,
    { wrapped: wrap(master, key), generation: randomUUID() },
    action,
    "the master key and the data key",
  );
  return key;
}

async function record(db: Database, from: DataKeyRow, to: Partial<DataKeyRow>, action: string, target: string) {
  if (!(await new DataKeyStore(db).replace(from, to))) {
    const message = "Somebody else has just changed the master key.";
    throw new Failure({
      code: "master-key-changed",
      message,
      fix: "Ask them for the new one. This command changed nothing.",
    });
  }
  const verdict = { decision: "allow", reason: "the operator asked for it" } as const;
  await new AuditLog(db).append([auditEntry(LOCAL_PERSON, action, target, verdict)]);
}
