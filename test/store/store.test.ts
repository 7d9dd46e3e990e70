import { DatabaseSync } from "node:sqlite";
import pg from "pg";
import { expect, test } from "vitest";
import { Vault } from "../../src/identity/vault.ts";
import { APP, grantOf } from "../policy/builders.ts";
import { onEachDatabase } from "./databases.ts";

const session = (id, changes = {}) => ({
  ...{
    id,
    owner: "one",
    name: id,
    node: "laptop",
    parent: null,
    family: id,
    depth: 0,
    state: "running",
    identity: "developer",
  },
  ...{ command: ["sh", "-c", "echo 'é'"], source: { root: "/project" }, grant: grantOf() },
  ...{ startedAt: 1_798_000_000_123, endedAt: null, exitCode: null },
  ...changes,
});

const entry = (target, changes = {}) => ({
  time: 1_798_000_000_123,
  owner: "one",
  session: "s",
  action: "fetch",
  target,
  decision: "allow",
  reason: "",
  ...changes,
});

const winners = async (attempts) => (await Promise.all(attempts)).filter(Boolean).length;

async function execute(location, sql) {
  if (location.file) {
    using database = new DatabaseSync(location.file);
    return database.exec(sql);
  }
  const client = await new pg.Client(location.url).connect();
  await client.query(sql).finally(() => client.end());
}

onEachDatabase((fresh) => {
  test("what was stored is there, unchanged, when the store is opened again", async () => {
    const database = await fresh();
    await (await database.open()).sessions.add(session("a"));
    expect(await (await database.open()).sessions.where({ owner: "one" })).toEqual([session("a")]);
  });

  test("connections that break while they are in use fail their queries, and nothing else", async ({ skip }) => {
    const database = await fresh();
    skip(!database.location.url, "SQLite has no connections");
    const { audit, sessions } = await database.open();
    const others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
    let breaking = true;
    const writer = async () => {
      while (breaking) await audit.append(Array.from({ length: 1200 }, () => entry("a"))).catch(() => {});
    };
    const writers = [writer(), writer()];
    for (let round = 0; round < 10; round++)
      await execute(database.location, `select pg_terminate_backend(pid) from ${others}`);
    breaking = false;
    await Promise.all(writers);
    await expect.poll(() => sessions.where({ owner: "one" }).catch(String)).toEqual([]);
  });

  test("a store from a later version is refused, with the reason", async () => {
    const database = await fresh();
    await database.open();
    await execute(database.location, "insert into kysely_migration values ('999-later', '2099-01-01T00:00:00.000Z')");
    await expect(database.open()).rejects.toThrow("written by a newer version");
  });

  test("a name belongs to one of an owner's sessions, whichever server asks", async () => {
    const database = await fresh();
    const servers = [await database.open(), await database.open()];
    expect(
      await winners(servers.map(({ sessions }, index) => sessions.add(session(`id${index}`, { name: "same" })))),
    ).toBe(1);
    expect(await servers[0].sessions.add(session("other", { name: "same", owner: "two" }))).toBe(true);
  });

  test("a grant is replaced only from the one that was read, and only while it runs", async () => {
    const { sessions } = await (await fresh()).open();
    await sessions.add(session("a"));
    const wider = grantOf({ hosts: ["a.test"] });
    expect(await sessions.replaceGrant("a", grantOf(), wider)).toBe(true);
    expect(await sessions.replaceGrant("a", grantOf(), grantOf({ hosts: ["b.test"] }))).toBe(false);
    await sessions.end("a", "ended", 3);
    await sessions.end("a", "interrupted", null);
    expect(await sessions.replaceGrant("a", wider, grantOf())).toBe(false);
    expect(await sessions.where({ id: "a" })).toMatchObject([{ grant: wider, state: "ended", exitCode: 3 }]);
  });

  test("a family keeps its branches until its last session goes", async () => {
    const { sessions, branches } = await (await fresh()).open();
    const [parent, child] = [session("a"), session("b", { parent: "a", family: "a" })];
    await Promise.all([
      sessions.add(parent),
      sessions.add(child),
      branches.add("a", APP, "fix"),
      branches.add("a", APP, "fix"),
    ]);
    await sessions.remove(parent);
    expect([await branches.createdBy("a", APP), await branches.createdBy("b", APP)]).toEqual([["fix"], []]);
    await sessions.remove(child);
    expect(await branches.createdBy("a", APP)).toEqual([]);
  });

  test("promise 1: a credential is stored as ciphertext that opens only under its key and in its own row", async () => {
    const { credentials } = await (await fresh()).open();
    const vault = new Vault(credentials, Buffer.alloc(32, 1));
    await vault.save("one", "forge.test", "account", { token: "the-token", hosts: [] });
    const { row, value } = await vault.read("one", "forge.test", "account");
    expect(value.token).toBe("the-token");
    expect(JSON.stringify(row) + Buffer.from(row.ciphertext, "base64url")).not.toContain("the-token");

    expect(
      (await new Vault(credentials, Buffer.alloc(32, 2)).read("one", "forge.test", "account")).value,
    ).toBeUndefined();
    await credentials.save({ ...row, owner: "two" }, row.ciphertext);
    expect((await vault.read("two", "forge.test", "account")).value).toBeUndefined();
  });

  test("one server gets to renew a credential, and cannot undo a sign-in or sign-out made meanwhile", async () => {
    const database = await fresh();
    const servers = [await database.open(), await database.open()];
    const { credentials } = servers[0];
    const key = { owner: "one", connection: "forge.test", kind: "account" };
    await credentials.save(key, "first");
    const row = await credentials.find(key);
    expect(
      await winners([...servers, ...servers].map((server) => server.credentials.replace(row, { renewing_until: 1 }))),
    ).toBe(1);

    const claimed = await credentials.find(key);
    await credentials.save(key, "signed in again");
    expect(await credentials.replace(claimed, { ciphertext: "renewed" })).toBeUndefined();
    const again = await credentials.find(key);
    await credentials.remove(key);
    expect([again.ciphertext, await credentials.replace(again, { ciphertext: "renewed" })]).toEqual([
      "signed in again",
      undefined,
    ]);
  });

  test("the audit keeps order across a large batch, pages, and shows an owner only their own", async () => {
    const { audit } = await (await fresh()).open();
    await audit.append(Array.from({ length: 2500 }, (_, index) => entry(`t${index}`)));
    await audit.append([
      entry("theirs", { owner: "two" }),
      entry("'; drop table audit; --", { session: "other", decision: "refuse" }),
    ]);
    const targets = async (query) =>
      (await audit.page({ owner: "one", limit: 2, ...query })).items.map(({ target }) => target);

    expect(await targets({ session: "s" })).toEqual(["t2499", "t2498"]);
    const { items, next } = await audit.page({ owner: "one", order: "oldest", limit: 2 });
    expect(items[1]).toMatchObject(entry("t1"));
    expect(await targets({ order: "oldest", cursor: next })).toEqual(["t2", "t3"]);
    expect(await targets({ refusedOnly: true })).toEqual(["'; drop table audit; --"]);
    expect(await targets({ owner: "two" })).toEqual(["theirs"]);
  });

  test("a batch that fails part-way leaves none of itself", async () => {
    const { audit } = await (await fresh()).open();
    await expect(audit.append([...Array.from({ length: 1500 }, () => entry("good")), entry(null)])).rejects.toThrow();
    expect((await audit.page({ owner: "one", limit: 1 })).items).toEqual([]);
  });

  test("another server reads the events in order, from where it left off", async () => {
    const database = await fresh();
    const [writer, reader] = [await database.open(), await database.open()];
    await writer.events.announce("one", "a");
    await writer.events.announce("one", null);
    const [first, second] = await reader.events.after(0);
    expect([first.session, second.session]).toEqual(["a", null]);
    expect(await reader.events.after(first.sequence)).toEqual([second]);
  });

  test("trust and what is known of a repository belong to one owner", async () => {
    const { trust, repositories } = await (await fresh()).open();
    await Promise.all([trust.add("one", "hash"), trust.add("one", "hash"), repositories.save("one", APP, null)]);
    await repositories.save("one", APP, "upstream/app");
    expect([await trust.has("one", "hash"), await trust.has("two", "hash")]).toEqual([true, false]);
    expect([(await repositories.find("one", APP)).parent, await repositories.find("two", APP)]).toEqual([
      "upstream/app",
      undefined,
    ]);
  });

  test("usage adds up exactly, past 32 bits and from several servers at once, and counts against ancestors", async () => {
    const { sessions, usage } = await (await fresh()).open();
    await sessions.add(session("parent"));
    await sessions.add(session("child", { parent: "parent", family: "parent", depth: 1 }));
    const line = { connection: "router", model: "m", billing: "priced", calls: 1, estimatedCalls: 0, usd: 0.1 };
    const used = { ...line, input: 2 ** 30, output: 1, cacheRead: 2, cacheWrite: 3 };
    await Promise.all(Array.from({ length: 30 }, () => usage.add(["child", "parent"], used)));
    const tokens = 30 * (2 ** 30 + 6);
    expect(Object.fromEntries(await usage.of({ owner: "one" }))).toMatchObject({
      child: { tokens, childTokens: 0, usd: 3 },
      parent: { tokens, childTokens: tokens, usd: 3 },
    });
    await usage.add(["parent"], { ...used, billing: "unknown", usd: null });
    expect((await usage.of({ id: "parent" })).get("parent").usd).toBeNull();
    expect((await usage.of({ owner: "two" })).size).toBe(0);
  });

  test("a transcript holds each event once, and a session keeps its first title", async () => {
    const { sessions, transcripts, models } = await (await fresh()).open();
    await sessions.add(session("a"));
    const events = Array.from({ length: 1200 }, (_, index) => ({ sequence: index + 1, text: `\0é${index}` }));
    await transcripts.append("a", events.slice(0, 700));
    await transcripts.append("a", events.slice(600));
    expect(await transcripts.after("a", 598, 1000)).toEqual(events.slice(598));
    expect(await transcripts.last("a")).toEqual(events.at(-1));

    for (const [id, title] of Object.entries({ a: "First", removed: "Late" })) await models.entitle(id, title);
    await models.entitle("a", "Second");
    expect([...(await models.titles(["a", "gone"]))]).toEqual([["a", "First"]]);
    for (const model of ["old", "new"]) await models.choose("one", "title", { connection: "router", model });
    expect(await models.chosen("one")).toEqual({ title: { connection: "router", model: "new" } });
    expect(await models.chosen("two")).toEqual({});
  });

  test("a change has one merge under way at a time", async () => {
    const database = await fresh();
    const servers = [await database.open(), await database.open()];
    const merge = (id) => ({
      id,
      owner: "one",
      node: "laptop",
      change: "app#1",
      content: "{}",
      report: "{}",
      created_at: Date.now(),
    });
    expect(await winners(servers.map(({ merges }, index) => merges.add(merge(`m${index}`))))).toBe(1);
    const { merges } = servers[0];
    const [{ id }] = await merges.active({ node: "laptop" });
    await merges.report({ id }, "{}", true);
    expect([await merges.active({ owner: "one" }), await merges.add(merge("later"))]).toEqual([[], true]);
  });
});
