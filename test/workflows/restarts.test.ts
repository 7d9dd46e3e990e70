import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { onEachDatabase } from "../store/databases.ts";
import { run } from "../support/processes.ts";
import { aborted, eventually, host, workflowOf } from "./host.ts";
import { mortalErrand } from "./mortal.ts";
import { engineBeside, ORIGIN } from "./places.ts";

function journalFile(): string {
  const folder = mkdtempSync(join(tmpdir(), "purser-journal-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, "journal");
}

async function dieIn(diesIn, { location }, journal): Promise<void> {
  const command = [process.execPath, "--no-warnings", join(import.meta.dirname, "mortal.ts")];
  const env = { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE };
  const ended = await run([...command, JSON.stringify({ location, journal, diesIn })], { env });
  expect(ended).toMatchObject({ code: 137, stderr: "" });
}

async function query({ location }, sql): Promise<void> {
  const client = await new pg.Client(location.url).connect();
  await client.query(sql).finally(() => client.end());
}

const onlyRun = async ({ runs }) => {
  const all = (await runs.page({ owner: "one", limit: 10 })).items;
  expect(all).toHaveLength(1);
  return all[0].id;
};

/** Its second step lasts until it is aborted, the first time. */
function interruptible(log, changes = {}) {
  return workflowOf(async ({ step }) => {
    await step("first", () => log.push("first"));
    return step("second", ({ signal }) => (log.push("second") === 2 ? aborted(signal) : "whole"));
  }, changes);
}

// `reaches` gives up before the engine's 30 s lease would have ended.
vi.setConfig({ testTimeout: 90_000 });

onEachDatabase((fresh) => {
  test("a run killed before the engine had it, and then in two steps, repeats only those steps", async () => {
    const [database, journal] = [await fresh(), journalFile()];
    for (const moment of ["starting", "find", "publish"]) await dieIn(moment, database, journal);
    const survivor = await host(database, [mortalErrand()]);
    const id = await onlyRun(survivor);
    expect((await survivor.reaches(id, "done")).result).toEqual(ORIGIN);
    expect(readFileSync(journal, "utf8")).toBe("find find challenge publish publish ");
    expect(await survivor.story(id)).toEqual(["find", "resumed", "challenge", "publish", "resumed", "done"]);
  });

  test("a step that keeps killing the daemon fails its run", async ({ skip }) => {
    const [database, journal] = [await fresh(), journalFile()];
    skip(!database.location.file, "the count does not depend on the database");
    for (let times = 0; times < 5; times++) await dieIn("challenge", database, journal);
    const survivor = await host(database, [mortalErrand()]);
    const id = await onlyRun(survivor);
    expect((await survivor.reaches(id, "failed")).problem.code).toBe("step-keeps-crashing");
    await survivor.retry(id);
    await survivor.reaches(id, "done");
  });

  test("a daemon that stops leaves its step to the next, and its sleep keeps its time", async () => {
    const [database, log] = [await fresh(), []];
    const nap = workflowOf(({ sleep }) => sleep("rest", 3_600_000), { name: "nap" });
    const workflows = [interruptible(log), nap];
    const before = await host(database, workflows);
    const id = await before.start();
    const napping = (await before.runs.start(nap, null, { owner: "one", origin: ORIGIN, title: "Nap" })).run.id;
    await before.reaches(napping, "waiting");
    await eventually(() => expect(log).toHaveLength(2));
    await before.close();

    const after = await host(database, workflows);
    expect((await after.reaches(id, "done")).result).toBe("whole");
    expect([log, before.complaints, after.complaints]).toEqual([["first", "second", "second"], [], []]);
    await after.reaches(napping, "waiting");
  });

  test("after an upgrade a run keeps its version; a build without it says so, and loses nothing", async () => {
    const [database, log] = [await fresh(), []];
    const [first, second] = [interruptible(log), workflowOf(async () => "second version", { version: 2 })];
    const old = await host(database, [first]);
    const id = await old.start();
    await eventually(() => expect(log).toHaveLength(2));
    await old.close();

    const lacking = await host(database, [second]);
    const { problem } = await lacking.reaches(id, "failed");
    expect(problem).toMatchObject({ code: "workflow-version-missing", message: expect.stringContaining("version 1") });
    await expect(lacking.retry(id)).rejects.toMatchObject({ problem });
    await lacking.close();

    const both = await host(database, [second, first]);
    await both.retry(id);
    expect((await both.reaches(id, "done")).result).toBe("whole");
    expect(log).toEqual(["first", "second", "second"]);
  });

  test.for([
    ["that was started in another server's checkout", true, "the server that it was started on"],
    ["whose workflow only a newer server has", false, "a server that has version 1 of errand"],
  ])("a server passes on a run %s", async ([_which, stays, waitingFor]) => {
    const [database, log] = [await fresh(), []];
    const workflow = interruptible(log);
    const first = await host(database, [workflow], { node: "first" });
    const id = await first.start();
    await eventually(() => expect(log).toHaveLength(2));
    await first.close();

    const others = { alive: async () => ["third"], staysWhereAsked: () => stays, offer: vi.fn() };
    const second = await host(database, stays ? [workflow] : [], { node: "second", others });
    await eventually(() => expect(others.offer).toHaveBeenCalledWith(stays ? "first" : undefined));
    await second.close();
    expect(await second.store.runs.find(id)).toMatchObject({
      state: "waiting",
      waiting_for: waitingFor,
      node: "first",
    });
    expect(log).toHaveLength(2);

    const back = await host(database, [workflow], { node: "first" });
    expect((await back.reaches(id, "done")).result).toBe("whole");
    expect(second.complaints).toEqual([]);
  });

  test("another master key fails the run with its fix, and a retry carries on", async () => {
    const [database, log] = [await fresh(), []];
    const before = await host(database, [interruptible(log)]);
    const id = await before.start();
    await eventually(() => expect(log).toHaveLength(2));
    await before.close();
    const after = await host(database, [interruptible(log)], { key: Buffer.alloc(32, 8) });
    expect((await after.reaches(id, "failed")).problem.code).toBe("run-origin-unreadable");
    await after.retry(id);
    await after.reaches(id, "done");
  });

  test("a run whose record in the engine is gone fails, and does nothing until it is retried", async ({ skip }) => {
    const [database, log] = [await fresh(), []];
    skip(!database.location.file, "the record is in the same database");
    const before = await host(database, [interruptible(log)]);
    const id = await before.start();
    await eventually(() => expect(log).toHaveLength(2));
    await before.close();
    rmSync(engineBeside(database.location).file);

    const after = await host(database, [interruptible(log)]);
    expect((await after.reaches(id, "failed")).problem.code).toBe("run-history-lost");
    expect(log).toHaveLength(2);
    await after.retry(id);
    await after.reaches(id, "done");
  });

  test("a record that cannot be opened fails the run and names the file", async ({ skip }) => {
    const database = await fresh();
    skip(!database.location.file, "the record is in the same database");
    const { file } = engineBeside(database.location);
    writeFileSync(file, "not a database, and long enough for SQLite to see that it is not");
    const { begin, retry, reaches } = await host(database, [workflowOf(async () => {})]);
    const { run } = await begin();
    expect(run).toMatchObject({ state: "failed", problem: { message: expect.stringContaining(file) } });
    rmSync(file);
    await retry(run.id);
    await reaches(run.id, "done");
  });

  test("connections that break in mid-step do not fail the run, or repeat a finished step", async ({ skip }) => {
    const [database, log] = [await fresh(), []];
    skip(!database.location.url, "SQLite has no connections");
    const others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    const errand = workflowOf(async ({ step }) => {
      await step("first", () => log.push("first"));
      await step("second", async () => {
        if (log.push("second") === 2) await query(database, `select pg_terminate_backend(pid) from ${others}`);
      });
    });
    const { start, reaches } = await host(database, [errand]);
    await reaches(await start(), "done", 80_000);
    expect(log.join(" ")).toMatch(/^first( second)+$/);
  });

  test("a laptop that has slept past its lease does not take a step from itself", async ({ skip }) => {
    const [database, log] = [await fresh(), []];
    skip(!database.location.url, "SQLite's thread has a clock of its own");
    const { start, reaches, runs, story } = await host(database, [interruptible(log)]);
    const id = await start();
    await eventually(() => expect(log).toHaveLength(2));
    await query(database, "update openworkflow.workflow_runs set available_at = now() - interval '1 hour'");
    vi.setSystemTime(Date.now() + 3_600_000);
    onTestFinished(() => void vi.useRealTimers());

    await reaches(await start(), "done");
    await eventually(() => expect(runs.busy).toBeLessThan(2));
    await reaches(id, "running");
    expect([runs.busy, await story(id)]).toEqual([1, []]);
  });

  test("another server leaves a live run alone, and its cancel reaches the step", async ({ skip }) => {
    const [database, log] = [await fresh(), []];
    skip(!database.location.url, "SQLite has one server");
    const one = await host(database, [interruptible(log)], { node: "one" });
    const id = await one.start();
    await eventually(() => expect(log).toHaveLength(2));
    const two = await host(database, [interruptible(log)], { node: "two" });
    await two.runs.cancel("one", id);
    await eventually(() => expect(one.runs.busy).toBe(0));
    expect(log).toEqual(["first", "second"]);
  });
});
