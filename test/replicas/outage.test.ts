import { Kysely, sql } from "kysely";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { postgresDialect } from "../../src/store/postgres/dialect.ts";
import { onPostgres } from "../store/databases.ts";
import { freePort } from "../support/processes.ts";
import { eventually, host, workflowOf } from "../workflows/host.ts";

const STORE_FAILED = { problem: { code: "store-failed" } };

async function tallyIn({ location }) {
  const db = new Kysely({ dialect: await postgresDialect(location.url) });
  const other = await new pg.Client(location.url).on("error", () => {}).connect();
  onTestFinished(() => Promise.all([db.destroy(), other.end()]).then(() => {}));
  await other.query("create table tally (mark text)");
  const others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
  return {
    ...{ db, other },
    marks: async () => (await sql`select mark from tally`.execute(db)).rows.map(({ mark }) => mark),
    blocked: () =>
      eventually(async () => {
        await other.query("select pg_stat_clear_snapshot()");
        expect((await other.query(`select 1 from ${others} and wait_event_type = 'Lock'`)).rowCount).toBe(2);
      }),
    cut: () => other.query(`select pg_terminate_backend(pid, 10000) from ${others}`),
  };
}

test("a database that is not there is named at once, without its password", async () => {
  const failure = await openStore({ url: `postgres://purser:hunter2@127.0.0.1:${await freePort()}/x` }).catch((e) => e);
  expect(failure.problem).toMatchObject({ message: expect.stringContaining("ECONNREFUSED") });
  expect(JSON.stringify(failure.problem)).not.toContain("hunter2");
});

onPostgres((fresh) => {
  test("of the statements that a broken connection cuts short, a read is repeated and a write is not", async () => {
    const { db, other, marks, blocked, cut } = await tallyIn(await fresh());
    await other.query("begin; lock table tally");
    const read = marks();
    const write = sql`insert into tally values ('cut')`.execute(db).catch((error) => error);
    await blocked();
    await cut();
    await other.query("commit");
    expect([await read, await write, await marks()]).toMatchObject([[], STORE_FAILED, []]);
  });

  test("no part of a transaction that loses its connection is carried out on another", async () => {
    const { db, marks, cut } = await tallyIn(await fresh());
    const transaction = db.transaction().execute(async (within) => {
      await sql`insert into tally values ('before')`.execute(within);
      await cut();
      await sql`insert into tally values ('lost')`.execute(within).catch(() => {});
      await sql`insert into tally values ('after')`.execute(within);
    });
    await expect(transaction).rejects.toMatchObject(STORE_FAILED);
    expect(await marks()).toEqual([]);
  });

  test("a restart of PostgreSQL delays a run, a call and a write, and fails and repeats none", async () => {
    const [database, log, down] = [await fresh(), [], Promise.withResolvers()];
    const errand = workflowOf(async ({ step }) => {
      await step("first", async () => log.push("first") && (await down.promise));
      await step("second", () => log.push("second"));
    });
    const { start, reaches, store, stopped } = await host(database, [errand]);
    const id = await start();
    await eventually(() => expect(log).toEqual(["first"]));
    let calls: Promise<unknown>;
    await database.restart(async () => {
      // One turn of the loop, in which the pools hear that their connections have ended.
      await freePort();
      down.resolve();
      calls = Promise.all([store.events.announce("one", null), store.runs.find(id)]);
    });
    await calls;
    await reaches(id, "done");
    expect([log, stopped, await store.events.after(0)]).toMatchObject([["first", "second"], [], [{ sequence: 1 }]]);
  });

  test("a NUL in one entry does not keep a batch out of the audit", async () => {
    const { audit } = await (await fresh()).open();
    const entry = { time: 1, owner: "one", action: "read", decision: "allow", reason: "granted" };
    await audit.append(["a\0b", "c"].map((target) => ({ ...entry, target })));
    expect((await audit.page({ owner: "one", limit: 5 })).items.map(({ target }) => target)).toEqual(["c", "a\uFFFDb"]);
  });

  test("an access event is never committed behind one that a node has read", async () => {
    const database = await fresh();
    const store = await database.open();
    const { other } = await tallyIn(database);
    await other.query("begin; insert into events (sequence, time, owner) values (1, 9e12, 'slow')");
    const announced = store.events.announce("quick", null);
    await eventually(async () =>
      expect((await other.query("select 1 from pg_locks where not granted")).rowCount).toBe(1),
    );
    expect(await store.events.after(0)).toEqual([]);
    await other.query("commit");
    await announced;
    expect((await store.events.after(0)).map(({ owner }) => owner)).toEqual(["slow", "quick"]);
  });
});
