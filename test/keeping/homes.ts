import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, onTestFinished } from "vitest";
import { unlock } from "../../src/identity/data-key.ts";
import { Vault } from "../../src/identity/vault.ts";
import { backUp } from "../../src/server/keeping/backup.ts";
import { withDatabase } from "../../src/server/keeping/databases.ts";
import { planRestore } from "../../src/server/keeping/restore.ts";
import { locationsOf, openStore } from "../../src/store/open.ts";
import { grantOf } from "../policy/builders.ts";
import { peer } from "../support/peers.ts";
import { startPostgres } from "../support/postgres.ts";

export const ENGINES = peer("postgres") ? ["sqlite", "postgres"] : ["sqlite"];

export const newKey = () => randomBytes(32).toString("base64");

const TEAM_KEY = newKey();

export const coded = (code) => ({ problem: { code } });

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "purser-keeping-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives `homeOn(engine)`: an installation with no store yet. A file's tests share one PostgreSQL server. */
export function useHomes() {
  let server: ReturnType<typeof startPostgres> | undefined;
  afterAll(async () => (await server)?.stop());
  return async (engine, env: Record<string, string> = { PURSER_MASTER_KEY: TEAM_KEY }) => {
    if (engine === "sqlite") return homeAt(scratchFolder(), env);
    server ??= startPostgres();
    const { url } = await server;
    const name = `test_${randomUUID().replaceAll("-", "")}`;
    const admin = await new pg.Client(url).connect();
    await admin.query(`create database ${name}`).finally(() => admin.end());
    return homeAt(scratchFolder(), { ...env, PURSER_DATABASE_URL: url.replace(/postgres$/, name) });
  };
}

export function homeAt(data, env) {
  const home = { data, env, locations: locationsOf(env, data) };
  return {
    ...home,
    /** Opens it as a daemon does, for as long as `work` takes. */
    async use(work) {
      const store = await openStore(home.locations.store);
      try {
        const { key } = await unlock(store.dataKey, env, data);
        return await work({ ...store, store, key, vault: new Vault(store.credentials, key) });
      } finally {
        await store.close();
      }
    },
    query: (work) => withDatabase(home.locations.store, work),
    async backUp() {
      return (await backUp(home, join(scratchFolder(), "backup.gz"), "1.0.0")).file;
    },
    restore: async (file, options?) => (await planRestore(home, file, options)).apply(),
  };
}

export const sessionRecord = (id, changes = {}) => ({
  ...{ id, owner: "one", name: id, node: "elsewhere", parent: null, family: id, depth: 0, state: "running" },
  ...{ identity: "developer", command: ["sh"], source: { root: "/project" }, grant: grantOf() },
  ...{ startedAt: Date.now(), endedAt: null, exitCode: null },
  ...changes,
});

export const auditRow = (target, changes = {}) => ({
  ...{ time: Date.now(), owner: "one", action: "fetch", target, decision: "allow", reason: "" },
  ...changes,
});
