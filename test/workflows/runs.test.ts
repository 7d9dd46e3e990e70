import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { Failure } from "../../src/platform/failure.ts";
import { onEachDatabase } from "../store/databases.ts";
import { aborted, eventually, host, workflowOf } from "./host.ts";
import { engineBeside, ORIGIN } from "./places.ts";

const REFUSED = { code: "refused", message: "The forge said no.", fix: "Sign in again." };
const coded = (code) => ({ problem: { code } });
const sleeper = workflowOf(({ sleep }) => sleep("rest", 3_600_000));

onEachDatabase((fresh) => {
  test("five starts at once with one key give one run, and the key is free again when it has ended", async () => {
    const { begin, start, runs, reaches, retry } = await host(await fresh(), [sleeper]);
    const started = await Promise.all(Array.from({ length: 5 }, () => begin({ key: "app#42" })));
    const { id } = started[0].run;
    expect(started.map(({ run }) => run.id)).toEqual(Array(5).fill(id));
    expect(started.filter(({ joined }) => !joined)).toHaveLength(1);
    expect(await start({ key: "app#42", owner: "two" })).not.toBe(id);

    await reaches(id, "waiting");
    await runs.cancel("one", id);
    expect(await start({ key: "app#42" })).not.toBe(id);
    await expect(retry(id)).rejects.toMatchObject(coded("run-superseded"));
  });

  test("a key that is for once starts nothing more, however late", async () => {
    let times = 0;
    const { begin, start, reaches } = await host(await fresh(), [
      workflowOf(({ step }) => step("count", () => ++times)),
    ]);
    const id = await start({ key: "delivery", once: true });
    await reaches(id, "done");
    expect(await begin({ key: "delivery", once: true })).toMatchObject({ joined: true, run: { id, result: 1 } });
  });

  test("bad input stores nothing", async () => {
    const { start, runs } = await host(await fresh(), [workflowOf(async () => {}, { input: z.number() })]);
    await expect(start({}, "one")).rejects.toThrow("expected number");
    expect((await runs.page({ owner: "one", limit: 10 })).items).toEqual([]);
  });

  test("a newer run supersedes an older one in its group, and begins only when that has stopped", async () => {
    const log = [];
    const review = workflowOf(({ step }, head) =>
      step("find", async ({ signal }) => {
        log.push(`${head} began`);
        if (head === "new") return;
        await aborted(signal);
        await new Promise(setImmediate);
        log.push(`${head} stopped`);
      }),
    );
    const { start, reaches, retry, runs } = await host(await fresh(), [review]);
    const old = await start({ group: "app#42" }, "old");
    const [other, theirs] = [
      await start({ group: "app#43" }, "other"),
      await start({ group: "app#42", owner: "two" }, "theirs"),
    ];
    await eventually(() => expect(log).toHaveLength(3));

    const newer = await start({ group: "app#42" }, "new");
    await reaches(newer, "done");
    expect(log.slice(3)).toEqual(["old stopped", "new began"]);
    expect((await reaches(old, "superseded")).problem.fix).toContain(newer);
    await reaches(other, "running");
    expect((await runs.read("two", theirs)).run.state).toBe("running");
    await expect(retry(old)).rejects.toMatchObject(coded("nothing-to-retry"));
  });

  test("of five starts at once in a group, the last is left", async () => {
    const { start, runs } = await host(await fresh(), [sleeper]);
    await Promise.all(Array.from({ length: 5 }, () => start({ group: "app#42" })));
    const states = async () => (await runs.page({ owner: "one", limit: 10 })).items.map(({ state }) => state);
    await eventually(async () => expect(await states()).toEqual(["waiting", ...Array(4).fill("superseded")]));
  });

  test("cancel aborts the step, stops its sessions and drops what it returns; a retry does it again", async () => {
    const log = [];
    const errand = workflowOf(async ({ step }) => {
      await step("first", () => log.push("first"));
      const outcome = await step("agent", async ({ signal, adopt }) => {
        if (log.includes("started")) return "whole";
        await adopt({ id: "finder", name: "finder" });
        log.push("started");
        await aborted(signal);
        await adopt({ id: "latecomer", name: "latecomer" }).catch(() => {});
        return "cut short";
      });
      await step("publish", () => log.push("published"));
      return outcome;
    });
    const { start, runs, reaches, retry, stopped, complaints } = await host(await fresh(), [errand]);
    const id = await start();
    await eventually(() => expect(log).toContain("started"));
    expect(await runs.cancel("one", id)).toMatchObject({ state: "cancelled", ...coded("run-cancelled") });
    expect([new Set(stopped), log, runs.busy]).toEqual([new Set(["finder", "latecomer"]), ["first", "started"], 0]);
    expect((await runs.cancel("one", id)).state).toBe("cancelled");

    // The user may have resumed them since.
    stopped.length = 0;
    await retry(id);
    expect([(await reaches(id, "done")).result, stopped]).toEqual(["whole", []]);
    expect([log, complaints]).toEqual([["first", "started", "published"], []]);
    await expect(runs.cancel("one", id)).rejects.toMatchObject(coded("run-ended"));
  });

  test("nobody lists, reads, follows, cancels or retries another's run", async () => {
    const { start, runs, reaches } = await host(await fresh(), [sleeper]);
    const id = await start();
    expect((await runs.page({ owner: "two", limit: 10 })).items).toEqual([]);
    for (const [owner, named] of [
      ["two", id],
      ["one", "\0"],
      ["one", ""],
    ]) {
      for (const attempt of [runs.read, runs.follow, runs.cancel, runs.retry])
        await expect(attempt.call(runs, owner, named, 0)).rejects.toMatchObject(coded("no-such-run"));
    }
    await reaches(id, "waiting");
  });

  test("the list has the latest runs, or the unfinished ones", async () => {
    const { start, runs, reaches } = await host(await fresh(), [workflowOf(({ sleep }, time) => sleep("rest", time))]);
    const ids = [];
    for (const time of [3_600_000, 0, 0, 0]) ids.push(await start({}, time));
    for (const id of ids.slice(1)) await reaches(id, "done");
    const listed = async (query) => (await runs.page({ owner: "one", limit: 2, ...query })).items.map(({ id }) => id);
    expect([await listed({}), await listed({ state: "unfinished" })]).toEqual([[ids[3], ids[2]], [ids[0]]]);
  });

  test("a follower gets every event once and in order, from steps side by side", async () => {
    const texts = Array.from({ length: 20 }, (_, index) => `note ${index}`);
    const chatty = workflowOf(({ step }) => Promise.all(texts.map((text) => step(text, ({ note }) => note(text)))));
    const { start, runs } = await host(await fresh(), [chatty]);
    const [id, seen] = [await start(), []];
    for (let ended = null; ended === null; ) {
      const news = await runs.follow("one", id, seen.length);
      seen.push(...news.events);
      ended = news.run.endedAt;
    }
    expect(seen.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 21 }, (_, index) => index + 1));
    expect(new Set(seen.map(({ text, state }) => text ?? state))).toEqual(new Set([...texts, "done"]));
  });

  test("cost is the sum over its sessions and their children, and outlasts their removal", async () => {
    const errand = workflowOf(({ step }) =>
      step("agents", ({ adopt }) => Promise.all(["finder", "challenger"].map((id) => adopt({ id, name: id })))),
    );
    const { start, reaches, store } = await host(await fresh(), [errand]);
    const call = { connection: "router", model: "m", billing: "priced", calls: 1, estimatedCalls: 0 };
    const used = (lineage, usd) =>
      store.usage.add(lineage, { ...call, input: 90, output: 10, cacheRead: 0, cacheWrite: 0, usd });
    const id = await start();
    expect((await reaches(id, "done")).spending).toBeNull();
    await Promise.all([
      used(["finder"], 0.5),
      used(["child", "finder"], 0.25),
      used(["challenger"], 1),
      used(["other"], 8),
    ]);
    for (const session of ["child", "finder"])
      await store.sessions.remove({ id: session, name: session, family: "finder" });
    expect((await reaches(id, "done")).spending).toMatchObject({ tokens: 300, childTokens: 100, usd: 1.75 });

    const next = await start();
    await reaches(next, "done");
    await used(["challenger"], 2);
    const costs = await Promise.all([id, next].map(async (run) => (await reaches(run, "done")).spending.usd));
    expect(costs, "a session that is kept costs each run what it used for that run").toEqual([1.75, 2]);
  });

  test("the environment is never stored in the clear, its credentials not at all, and it goes with the run", async () => {
    const database = await fresh();
    const origin = {
      ...ORIGIN,
      env: { ...ORIGIN.env, DEPLOY_TOKEN: "a-long-secret-value" },
      network: { httpsProxy: "http://me:proxy-password@proxy.test" },
    };
    const seen = [];
    const errand = workflowOf(({ waitUntil, origin }) =>
      waitUntil("restart", async () => (seen.push(origin) && origin.env.DEPLOY_TOKEN ? undefined : true), {
        everyMs: 20,
      }),
    );
    const before = await host(database, [errand]);
    const id = await before.start({ origin });
    await before.reaches(id, "waiting");
    await before.close();
    expect(JSON.stringify(await before.store.runs.find(id))).not.toMatch(/secret-value|proxy-password|opt\/tools/);

    const after = await host(database, [errand]);
    await after.reaches(id, "done");
    expect([seen[0], seen.at(-1)]).toEqual([origin, { ...origin, env: ORIGIN.env }]);
    expect((await after.store.runs.find(id)).origin).toBeNull();
  });

  test("a run that has failed is not retried once a newer one has come in its group", async () => {
    const { start, reaches, retry } = await host(await fresh(), [
      workflowOf(() => Promise.reject(new Failure(REFUSED))),
    ]);
    const older = await start({ group: "app#42" });
    await reaches(older, "failed");
    await start({ group: "app#42" });
    await expect(retry(older)).rejects.toMatchObject(coded("run-superseded"));
  });

  test("with no run, the engine is not loaded", async ({ skip }) => {
    const database = await fresh();
    skip(!database.location.file);
    const { runs, start } = await host(database, [sleeper]);
    await Promise.all([runs.page({ owner: "one", limit: 10 }), runs.wake("anything")]);
    expect(existsSync(engineBeside(database.location).file)).toBe(false);
    await start();
    expect(existsSync(engineBeside(database.location).file)).toBe(true);
  });
});
