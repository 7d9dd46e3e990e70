import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, describe, onTestFinished } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { peer } from "../support/peers.ts";
import { startPostgres } from "../support/postgres.ts";

const opener = (location) => ({
  location,
  async open() {
    const store = await openStore(location);
    onTestFinished(() => store.close());
    return store;
  },
});

/** Runs a suite on each database. `fresh()` makes an empty one, and each `open()` on it stands for another server. */
export function onEachDatabase(suite): void {
  describe("on SQLite", () => {
    const folder = mkdtempSync(join(tmpdir(), "purser-store-"));
    afterAll(() => rmSync(folder, { recursive: true }));
    suite(async () => opener({ file: join(folder, `${randomUUID()}.db`) }));
  });
  onPostgres(suite);
}

/** For what only a shared database can show. Each one can also `restart` its server. */
export function onPostgres(suite): void {
  describe.skipIf(!peer("postgres"))("on PostgreSQL", () => {
    let server: Awaited<ReturnType<typeof startPostgres>>;
    beforeAll(async () => {
      server = await startPostgres();
      return server.stop;
    });
    suite(async () => {
      const schema = `test_${randomUUID().replaceAll("-", "")}`;
      const admin = await new pg.Client(server.url).connect();
      await admin.query(`create database ${schema}`);
      await admin.end();
      return { ...opener({ url: server.url.replace(/postgres$/, schema) }), restart: server.restart };
    });
  });
}
