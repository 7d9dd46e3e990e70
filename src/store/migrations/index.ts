import { Migrator } from "kysely/migration";
import { Failure, messageOf } from "../../platform/failure.ts";
import type { Database } from "../schema.ts";
import { createTables } from "./001-initial.ts";
import type { Engine } from "./engine.ts";

/** A migration that has been released is never edited: add another. */
const MIGRATIONS = { "001-initial": createTables };

/** False for a migration from a newer version. */
export function isKnown(migration: string): "latest" | "earlier" | false {
  return Object.hasOwn(MIGRATIONS, migration) && (Object.keys(MIGRATIONS).at(-1) === migration ? "latest" : "earlier");
}

export function requireKnown(migration: string): "latest" | "earlier" {
  const known = isKnown(migration);
  if (known) return known;
  throw tooNew();
}

/** `upTo` stops at the tables of an earlier version, for the rows of its backup. */
export async function migrate(db: Database, engine: Engine, upTo?: string): Promise<void> {
  const migrations = Object.entries(MIGRATIONS).map(([name, up]) => [name, { up: (to: never) => up(to, engine) }]);
  const migrator = new Migrator({ db, provider: { getMigrations: async () => Object.fromEntries(migrations) } });
  const { error } = await (upTo ? migrator.migrateTo(upTo) : migrator.migrateToLatest());
  if (error) throw /previously executed migration .* is missing/.test(messageOf(error)) ? tooNew() : error;
}

function tooNew(): Failure {
  return new Failure({
    code: "store-too-new",
    message: "The store was written by a newer version of Purser.",
    fix: "Install that version or a later one, or use purser restore on a backup from before it. Nothing in the store was changed.",
  });
}
