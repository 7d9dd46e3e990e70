import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { TABLE_NAMES, TABLES } from "../../src/store/keeping/tables.ts";
import { MASTER_KEY, openServer, readBack, rowsIn, textsIn, unpack } from "../fixtures/stores/reading.ts";
import { eventually } from "../workflows/host.ts";
import { ENGINES, useHomes } from "./homes.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures/stores");
const VERSIONS = readdirSync(FIXTURES).filter((name) => /^\d/.test(name));

/** The first has rows only during a call to a model, and the second only where there are several servers. */
const EMPTY_AT_REST = ["budget_holds", "run_files"];

const homeOn = useHomes();

async function homeFrom(version: string) {
  const home = await homeOn("sqlite", { PURSER_MASTER_KEY: MASTER_KEY });
  unpack(join(FIXTURES, version), home.data);
  const recorded = JSON.parse(gunzipSync(readFileSync(join(FIXTURES, version, "answers.json.gz"))).toString());
  return { ...home, ...recorded };
}

async function serverOn({ data, env, madeAt }) {
  const server = await openServer(data, env, madeAt);
  onTestFinished(server.close);
  return server;
}

test("this version has a fixture", () => {
  const { version } = JSON.parse(readFileSync(join(import.meta.dirname, "../../package.json"), "utf8"));
  expect(VERSIONS, "scripts/store-fixture makes it").toContain(version);
});

describe.each(VERSIONS)("the store that %s wrote", (version) => {
  test("is migrated, gives the answers that it gave then, and its waiting run goes on", async () => {
    const home = await homeFrom(version);
    const written = rowsIn(home.locations.store.file);
    expect(
      Object.keys(written).filter((table) => written[table].length === 0 && !EMPTY_AT_REST.includes(table)),
    ).toEqual([]);

    const server = await serverOn(home);
    const { automations, events, runs, team, accounts } = server.services;
    expect(await readBack(server, home.madeAt)).toMatchObject(home.answers);
    expect(textsIn(home.data, team.parts.key).join()).toContain('"token":');

    const [waiting] = (await accounts.store.runs.unfinished({})).filter(({ title }) => title.includes("release"));
    const happening = { type: "hook.received", data: { stage: "live" } };
    await events.accept("deploys", { via: "hook", sightings: [{ kind: "happening", key: "live", happening }] });
    await runs.resume();
    automations.resume();
    await events.resume();
    await eventually(async () =>
      expect((await runs.read(waiting.owner, waiting.id)).run).toMatchObject({ result: { outcome: "done" } }),
    );
    expect(server.errors).toEqual([]);
  });

  test("gets the very tables that a new store has, so no released migration was edited", async () => {
    const [kept, fresh] = [await homeFrom(version), await homeOn("sqlite")];
    for (const home of [kept, fresh]) await home.use(async () => {});
    const schemaOf = (home) =>
      home.query((db) => db.selectFrom("sqlite_schema").select(["name", "sql"]).orderBy("name").execute());
    expect(await schemaOf(kept), "before a release, scripts/store-fixture makes it afresh").toEqual(
      await schemaOf(fresh),
    );
  });

  test.skipIf(!ENGINES.includes("postgres"))("moves to PostgreSQL by a backup, with all its rows", async () => {
    const [home, target] = [await homeFrom(version), await homeOn("postgres", { PURSER_MASTER_KEY: MASTER_KEY })];
    await target.restore(await home.backUp(), { force: true });

    await home.use(async () => {});
    const migrated = rowsIn(home.locations.store.file);
    for (const table of TABLE_NAMES.filter((name) => TABLES[name].restore !== "empty")) {
      const rows = await target.query((db) => db.selectFrom(table).selectAll().execute());
      // A restore ends the browsers' sign-ins, and leaves its mark in the audit and in the runs that it pauses.
      const change = { member_keys: -2, audit: 1, run_events: 2 }[table] ?? 0;
      expect(rows, table).toHaveLength(migrated[table].length + change);
    }
    const unchanged = (answers) =>
      Object.entries(answers).filter(([asked]) => !/ (runs|audit|approvals|keys|hooks|questions)\b/.test(asked));
    const answers = await readBack(await serverOn({ ...target, madeAt: home.madeAt }), home.madeAt);
    expect(answers).toMatchObject(Object.fromEntries(unchanged(home.answers)));
  });
});
