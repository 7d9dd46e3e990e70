import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { withDatabase } from "../../src/server/keeping/databases.ts";
import { expire } from "../../src/server/keeping/retention.ts";
import { leaveIfReplaced } from "../../src/server/keeping/upkeep.ts";
import { openStore } from "../../src/store/open.ts";
import { automationHost } from "../automations/host.ts";
import { eventually, host, workflowOf } from "../workflows/host.ts";
import { auditRow, ENGINES, sessionRecord, useHomes } from "./homes.ts";

const homeOn = useHomes();
const inDays = (days) => Date.now() + days * 86_400_000;

async function daemonOn(engine) {
  const home = await homeOn(engine);
  const daemon = await automationHost(home.env.PURSER_DATABASE_URL, home.data);
  return {
    ...daemon,
    home,
    store: daemon.services.accounts.store,
    after: (days) => expire(daemon.services, inDays(days)),
  };
}

describe.each(ENGINES)("on %s", (engine) => {
  test("the audit is kept for its period, apart from what tells an agent's comment from a person's", async () => {
    const { store, after, configure } = await daemonOn(engine);
    const spoken = Array.from({ length: 1100 }, () => auditRow("spoken", { action: "comment" }));
    const read = Array.from({ length: 1500 }, () => auditRow("read"));
    await store.audit.append([...spoken, ...read, auditRow("refused", { action: "comment", decision: "refuse" })]);
    await store.audit.append([auditRow("recent", { time: inDays(30) })]);
    expect(await after(364)).toMatchObject({ auditEntries: 0 });

    configure('[retention]\naudit_days = "forever"\n');
    expect(await after(9999)).toMatchObject({ auditEntries: 0 });
    for (const slip of [
      "audit_days = 0",
      "audit_days = 9999.5",
      'audit_days = "9999"',
      "audit_day = 9999",
      "audit_days =",
    ]) {
      configure(`[retention]\n${slip}\n`);
      await expect(after(9999)).rejects.toThrow("config.toml");
    }

    configure("");
    expect(await after(366)).toMatchObject({ auditEntries: 1501 });
    const { items } = await store.audit.page({ owner: "one", limit: 9999 });
    expect([items.length, new Set(items.map(({ target }) => target))]).toEqual([1101, new Set(["recent", "spoken"])]);
  });

  test("an ended run goes with all its traces, unless it is paused or a session of its is kept", async () => {
    const home = await homeOn(engine);
    const { store: location, runs: engineAt } = home.locations;
    const errand = workflowOf(async ({ step, sleep }, rest) => {
      await step("work", () => "done");
      await sleep("rest", rest);
    });
    const { start, reaches, runs, store, close } = await host(
      { location, engine: engineAt, open: () => openStore(location) },
      [errand],
    );
    const [done, withSession, paused, waiting] = [
      await start({}, 0),
      await start({}, 0),
      await start({}, 1e9),
      await start({}, 1e9),
    ];
    for (const id of [done, withSession]) await reaches(id, "done");
    for (const id of [paused, waiting]) await reaches(id, "waiting");
    await store.runs.end({ id: paused }, { state: "paused", problem: {} });
    await store.sessions.add(sessionRecord("kept", { state: "ended" }));
    await store.runs.adopt(withSession, "kept");
    await store.runs.adopt(done, "removed");
    const line = {
      connection: "c",
      model: "m",
      billing: "priced",
      calls: 1,
      input: 1,
      output: 1,
      cacheRead: 0,
      cacheWrite: 0,
    };
    await store.usage.add(["removed"], { ...line, usd: 1, estimatedCalls: 0 });
    await store.transcripts.append("removed", [{ sequence: 1 }]);
    await store.sessions.remove(sessionRecord("removed"));
    const traces = async () => [(await store.usage.total(done)).usd, await store.transcripts.after("removed", 0, 9)];
    expect(await traces()).toEqual([1, [{ sequence: 1 }]]);
    const intent = await store.intents.prepare({
      owner: "one",
      key: "write",
      node: "n",
      action: "comment",
      payload: "",
    });
    await store.intents.move(intent, { state: "done" });

    const expired = (before) => Array.fromAsync(store.retention.runs(before, (legs) => runs.forget(legs)));
    expect([await expired(inDays(-1)), await expired(inDays(1))]).toEqual([[], [1]]);
    const left = (await runs.page({ owner: "one", limit: 9 })).items.map(({ id }) => id);
    expect(left).toEqual([waiting, paused, withSession]);
    expect([await store.runs.eventsAfter(done, 0), ...(await traces())]).toEqual([[], 0, []]);
    const schema = sql.raw(engine === "sqlite" ? "main" : "openworkflow");
    const { rows } = await withDatabase(engineAt, (db) =>
      sql`select distinct idempotency_key as key from ${schema}.step_attempts step
          left join ${schema}.workflow_runs run on run.id = step.workflow_run_id`.execute(db),
    );
    expect(rows.map(({ key }) => key).sort()).toEqual(left.map((id) => `${id}/0`).sort());

    const intentAfterRetention = async () => {
      await Array.fromAsync(store.retention.others("runs", inDays(1)));
      return store.intents.find("one", "write");
    };
    expect(await intentAfterRetention()).toBeDefined();
    for (const id of [paused, waiting]) await runs.cancel("one", id);
    await store.runs.adopt(waiting, "kept-too");
    await store.sessions.add(sessionRecord("kept-too", { state: "ended" }));
    await expired(inDays(1));
    expect(await intentAfterRetention(), "a run that is kept can be retried").toBeDefined();
    await store.sessions.remove(sessionRecord("kept-too"));
    await expired(inDays(1));
    expect(await intentAfterRetention()).toBeUndefined();
    await close().then(store.close);
  });

  test("a session is not so much as looked at while it is recent, needed or out of reach", async () => {
    const { store, services, after } = await daemonOn(engine);
    const { node, host: own } = services.hosts.own;
    const ended = { node, state: "ended", endedAt: Date.now(), startedAt: 1000 };
    for (const [id, changes] of Object.entries({
      spare: {},
      "spare-child": { parent: "spare", family: "spare", startedAt: 2000 },
      parent: {},
      "recent-child": { parent: "parent", family: "parent", startedAt: 2000, endedAt: inDays(30) },
      running: { state: "running", endedAt: null },
      away: { node: "elsewhere" },
      "of-a-run": {},
    }))
      await store.sessions.add(sessionRecord(id, { ...ended, ...changes }));
    const run = {
      id: "aa",
      owner: "one",
      workflow: "do",
      version: 1,
      title: "",
      input: "{}",
      cwd: "/",
      origin: null,
      node,
    };
    await store.runs.add({ ...run, dedupe_key: null, once: 0, group_key: null, lane: null });
    await store.runs.end(run, { state: "paused", problem: {} });
    await store.runs.adopt("aa", "of-a-run");
    await store.transcripts.append("spare", [{ sequence: 1 }]);
    const remove = vi.spyOn(own, "remove");

    expect(await after(89)).toMatchObject({ sessions: 0, sessionsKept: 0 });
    expect(await after(91)).toMatchObject({ sessions: 2, sessionsKept: 3 });
    expect(remove.mock.calls).toEqual([
      ["spare-child", false],
      ["spare", false],
    ]);
    expect([await store.sessions.where({ family: "spare" }), await store.transcripts.last("spare")]).toEqual([
      [],
      undefined,
    ]);
  });
});

test("a server that finds the store restored or under another key stops", async () => {
  const { services, store } = await daemonOn("sqlite");
  const row = await store.dataKey.read();
  const [stale, current] = [vi.fn(), vi.fn()];
  const log = { error() {} };
  leaveIfReplaced({ ...services, log, shutDown: current }, row.generation);
  leaveIfReplaced({ ...services, log, shutDown: stale }, "an earlier one");
  services.replicas.emit("look");
  await eventually(() => expect(stale).toHaveBeenCalled());
  expect(current).not.toHaveBeenCalled();
});
