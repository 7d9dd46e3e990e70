import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import pino from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { pathsFor } from "../src/platform/paths.ts";
import { compose } from "../src/server/compose.ts";
import { withDatabase } from "../src/server/keeping/databases.ts";
import { expire } from "../src/server/keeping/retention.ts";
import { locationsOf, openStore } from "../src/store/open.ts";
import { grantOf } from "../test/policy/builders.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { inTurns, report, timed } from "./support/figures.ts";

const [SESSIONS, RUNS, ENTRIES, MEMBERS] = [100_000, 100_000, 10_000_000, 50];
const DAY_MS = 86_400_000;
const SPAN_MS = 60 * DAY_MS;

/** Fifty members' sixty days. Each session has a hundred entries, of which one is a refusal. */
async function fill(location, began: number): Promise<void> {
  await (await openStore(location)).close();
  const numbers = (from: number, to: number) =>
    `with recursive numbers(n) as (select cast(${from} as bigint) union all select n + 1 from numbers where n < ${to - 1})`;
  const at = (count: number) => `${began} + n * ${SPAN_MS} / ${count}`;
  await withDatabase(location, async (db) => {
    const run = async (text: string) => (await sql.raw(text).execute(db)).rows;
    await run(`${numbers(0, MEMBERS)} insert into members (owner, connection, account, login, role, state, checked_at)
      select 'm' || n, 'forge.test', 'a' || n, 'm' || n, 'admin', 'active', 0 from numbers`);
    await run(`${numbers(0, SESSIONS)} insert into sessions
      (id, owner, name, node, family, state, identity, command, source, "grant", depth, started_at, ended_at, exit_code)
      select 's' || n, 'm' || (n % ${MEMBERS}), 'job-' || n, 'elsewhere', 's' || n, 'ended', 'developer', '["claude"]',
        '{"root":"/project"}', '${JSON.stringify(grantOf())}', 0, ${at(SESSIONS)}, ${at(SESSIONS)}, 0 from numbers`);
    await run("insert into session_titles select id, 'Mend the parser for ' || name from sessions");
    await run(`insert into model_usage (session, by_children, connection, model, billing, calls, estimated, input, output, cache_read, cache_write, nano_usd)
      select id, 0, 'router', 'model', 'priced', 9, 0, 900, 90, 0, 0, 1000 from sessions`);
    await run(`${numbers(0, RUNS)} insert into runs (id, owner, workflow, title, input, cwd, node, state, version, once, leg, retries, events, started_at, ended_at)
      select 'r' || n, 'm' || (n % ${MEMBERS}), 'do', 'Fix issue ' || n, '{}', '/', 'elsewhere', 'done', 1, 0, 0, 0, 0, ${at(RUNS)}, ${at(RUNS)} from numbers`);

    // The migration's own indexes are put back afterwards, which is many times quicker than filling them row by row.
    const indexes = await run(
      location.file
        ? "select name, sql from sqlite_schema where type = 'index' and tbl_name = 'audit'"
        : "select indexname as name, indexdef as sql from pg_indexes where tablename = 'audit' and indexname like 'audit_%' and indexname <> 'audit_pkey'",
    );
    for (const { name } of indexes) await run(`drop index ${name}`);
    // The entries of fifty sessions at a time are mixed, as those of a busy team are.
    const session = `(n / 5000 * ${MEMBERS} + n % ${MEMBERS})`;
    for (let from = 0; from < ENTRIES; from += 500_000) {
      await run(`${numbers(from, from + 500_000)} insert into audit (time, owner, session_id, session, actor, action, target, decision, reason)
        select ${at(ENTRIES)}, 'm' || (n % ${MEMBERS}), 's' || ${session}, 'job-' || ${session}, 'm' || (n % ${MEMBERS}),
          case when n % 97 = 0 then 'push' else 'read' end, 'forge.test/acme/app-' || (n % 311) || ' pulls/' || (n % 9973),
          case when n % 101 = 0 then 'refuse' else 'allow' end, 'the grant covers this repository' from numbers`);
    }
    if (location.file) for (const index of indexes) await run(index.sql);
    else {
      // Purser's own connections give up on a statement that takes this long.
      const { default: pg } = await import("pg");
      const client = await new pg.Client(location.url).connect();
      for (const text of ["set maintenance_work_mem = '1GB'", ...indexes.map((index) => index.sql), "vacuum analyze"])
        await client.query(text);
      await client.end();
    }
  });
}

describe.each(["SQLite", "PostgreSQL"])("on %s", (engine) => {
  test("lists, with 100,000 sessions and runs and 10 million audit entries", async () => {
    const home = mkdtempSync("/home/lists-");
    onTestFinished(() => rmSync(home, { recursive: true }));
    const postgres = engine === "PostgreSQL" ? await startPostgres() : undefined;
    onTestFinished(() => postgres?.stop());
    const env = {
      PURSER_HOME: home,
      PURSER_DATABASE_URL: postgres?.url,
      PURSER_MASTER_KEY: Buffer.alloc(32).toString("base64"),
    };
    const began = Date.now() - SPAN_MS;
    await fill(locationsOf(env, home).store, began);
    const { services, api } = await compose(
      pathsFor(env),
      env,
      pino({ enabled: false }),
      () => {},
      "http://localhost:7420",
    );

    let turn = 0;
    /** Each call is another member's, so none finds its rows where the last one left them. */
    async function get(path: string) {
      const owner = `m${turn++ % MEMBERS}`;
      const principal = {
        kind: "person",
        owner,
        member: { owner, login: owner, connection: "forge.test", role: "admin" },
      };
      const reply = await api.request(
        `/api/v1${path.replace("OWN", `job-${50_000 + Number(owner.slice(1))}`)}`,
        {},
        { principal },
      );
      expect(reply.status).toBe(200);
      return reply.json();
    }
    const middle = new Date(began + SPAN_MS / 2).toISOString();
    const deep = async (list: string) =>
      `/${list}?all=true&cursor=${(await get(`/${list}?all=true&until=${middle}`)).next}`;
    const groups = {
      "a page of sessions": [
        "/sessions",
        "/sessions?all=true",
        await deep("sessions"),
        "/sessions?state=ended",
        "/sessions?search=parser",
      ],
      "a page of runs": ["/runs", "/runs?state=done", `/runs?until=${middle}`, "/runs?search=issue"],
      "a page of the audit": [
        "/audit",
        "/audit?all=true",
        await deep("audit"),
        `/audit?since=${middle}&order=oldest`,
        "/audit?refusedOnly=true",
        "/audit?all=true&decision=refuse",
        "/audit?session=OWN",
        "/audit?all=true&action=push",
        "/audit?search=acme+pulls",
      ],
      "one step of a search that finds nothing": [
        "/sessions?all=true&search=absent",
        "/runs?search=absent",
        "/audit?search=absent",
        "/audit?all=true&search=absent",
      ],
    };
    for (const [measure, paths] of Object.entries(groups)) {
      const medians = [];
      for (const path of paths) {
        expect((await get(path)).items, path).toHaveLength(path.includes("absent") ? 0 : 50);
        const times = [];
        for (let round = 0; round < 15; round++) times.push(await timed(() => get(path)));
        medians.push(times.sort((a, b) => a - b)[7]);
      }
      const slowest = Math.max(...medians);
      report(`${engine}: ${measure}, the slowest of ${paths.length} kinds`, "ms", slowest, 100);
    }
    const reach = async () => began + SPAN_MS - Date.parse((await get("/audit?all=true&search=absent")).reached);
    const { ms } = await inTurns({ ms: reach }, { rounds: 15 });
    report(`${engine}: entries that one step of a search looks through`, "", (ms / SPAN_MS) * ENTRIES);

    let [slowest, over] = [0, false];
    const listing = (async () => {
      while (!over) {
        slowest = Math.max(slowest, await timed(() => get("/audit")));
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    })();
    writeFileSync(
      join(home, "config.toml"),
      '[retention]\naudit_days = 59\nruns_days = 59\nsessions_days = "forever"\n',
    );
    const expiring = await timed(async () =>
      expect((await expire(services)).auditEntries).toBeGreaterThan(ENTRIES / 61),
    );
    over = true;
    await listing;
    report(`${engine}: retention removes a day (167,000 entries and 1,700 runs)`, "s", expiring / 1000);
    report(`${engine}: the slowest page meanwhile`, "ms", slowest, 100);
    await Promise.all([services.runs.close(), services.hosts.own.close(), services.replicas.leave()]);
    await services.accounts.store.close();
  });
});
