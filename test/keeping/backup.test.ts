import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { decrypt, encrypt } from "../../src/identity/cipher.ts";
import { rotate } from "../../src/server/keeping/rotation.ts";
import { RawTables } from "../../src/store/keeping/raw-tables.ts";
import { TABLE_NAMES, TABLES } from "../../src/store/keeping/tables.ts";
import { engineOf, openStore } from "../../src/store/open.ts";
import { eventually, host, workflowOf } from "../workflows/host.ts";
import { auditRow, coded, ENGINES, homeAt, newKey, scratchFolder, sessionRecord, useHomes } from "./homes.ts";

const homeOn = useHomes();

const withTables = (home, work) =>
  home.query((pool) =>
    pool.transaction().execute((db) => work(new RawTables(db, engineOf(home.locations.store), "store"))),
  );

const contentsOf = (home) =>
  withTables(home, async (tables) => {
    const contents = {};
    for (const table of await tables.list()) contents[table.name] = (await Array.fromAsync(tables.read(table))).flat();
    return contents;
  });

/** A row in every table that there is, whoever adds one. */
const fillEveryTable = (home) =>
  withTables(home, async (tables) => {
    const values = { text: "é'\"\n\u2028 ☃", bytea: Buffer.from([0, 255]), blob: Buffer.from([0, 255]) };
    for (const table of await tables.list()) {
      const row = table.types.map((type, at) => (table.columns[at] === "report" ? "{}" : (values[type] ?? 2 ** 40)));
      if (table.name !== "data_key") await tables.insert(table, [row]);
    }
  });

const plain = (contents) =>
  JSON.stringify(contents, (_, value) => (value instanceof Uint8Array ? [...value] : (value?.data ?? value)));

const targetsIn = (home) =>
  home.use(async ({ audit }) =>
    (await audit.page({ owner: "one", limit: 10_000, order: "oldest" })).items.map(({ target }) => target),
  );

async function daemonOf(home, workflow) {
  const database = {
    location: home.locations.store,
    engine: home.locations.runs,
    open: () => openStore(home.locations.store),
  };
  const running = await host(database, [workflow]);
  return { ...running, stop: () => running.close().then(running.store.close) };
}

describe.each(ENGINES.flatMap((from) => ENGINES.map((to) => [from, to])))("from %s to %s", (from, to) => {
  test("every table comes back, credentials open, and numbers go on from where they were", async () => {
    const [source, target] = [await homeOn(from), await homeOn(to)];
    await source.use(({ vault }) => vault.save("one", "forge.test", "account", { token: "the-token", hosts: [] }));
    await fillEveryTable(source);
    const many = Array.from({ length: 3000 }, (_, n) => `t${n}`);
    await source.use(({ audit }) => audit.append(many.map((name, n) => auditRow(name, { time: n }))));
    const file = await source.backUp();
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(gunzipSync(readFileSync(file)).toString()).not.toMatch(/the-token/);
    await target.restore(file);

    const [before, after] = [await contentsOf(source), await contentsOf(target)];
    expect(Object.keys(before).sort()).toEqual(TABLE_NAMES.toSorted());
    for (const name of TABLE_NAMES.filter((each) => each !== "audit")) {
      const { restore } = TABLES[name];
      if (restore) expect(after[name], name).toHaveLength(restore === "empty" ? 0 : before[name].length);
      else expect(plain(after[name]), name).toBe(plain(before[name]));
    }
    await target.use(async ({ vault, audit }) => {
      expect((await vault.read("one", "forge.test", "account")).value.token).toBe("the-token");
      await audit.append([auditRow("later")]);
      expect((await audit.page({ owner: "local", limit: 9 })).items).toMatchObject([{ action: "restore" }]);
    });
    expect(await targetsIn(target)).toEqual([...many, "later"]);
  });

  test("a run under way is paused, does nothing until it is resumed, and repeats no recorded step", async () => {
    const [source, target, log] = [await homeOn(from), await homeOn(to), []];
    let isOpen = false;
    const errand = workflowOf(async ({ step, waitUntil }) => {
      const first = await step("first", () => log.push("first"));
      await waitUntil("the door", async () => isOpen || undefined, { topic: "door", everyMs: 50 });
      return step("second", () => [first, log.push("second")]);
    });
    await source.use(() => {});
    const before = await daemonOf(source, errand);
    const [id, other] = [await before.start(), await before.start({ key: "other" })];
    await eventually(() => expect(log).toHaveLength(2));
    for (const each of [id, other]) await before.reaches(each, "waiting");
    const file = await source.backUp();
    await before.stop();

    if (from !== to) await expect(target.restore(file)).rejects.toMatchObject(coded("runs-not-drained"));
    expect(await target.restore(file, { force: from !== to })).toMatchObject({ pausedRuns: 2 });
    isOpen = true;
    const after = await daemonOf(target, errand);
    expect(await after.runs.pending()).toBe(false);
    expect((await after.reaches(id, "paused")).problem.fix).toContain(`purser runs resume ${id}`);
    await after.retry(id);
    expect((await after.reaches(id, "done")).result[1]).toBe(3);
    await after.reaches(other, "paused");
    expect(await after.runs.cancel("one", other)).toMatchObject({ state: "cancelled" });
    expect(log).toEqual(["first", "first", "second"]);
    await after.stop();
  });
});

describe.each(ENGINES)("on %s", (engine) => {
  test("nothing that gave authority at the time of the backup gives it afterwards", async () => {
    const home = await homeOn(engine);
    const soon = Date.now() + 600_000;
    await home.use(async ({ approvals, merges, sessions, tickets }) => {
      for (const id of ["asked", "given"]) {
        const row = { id, owner: "one", family: "", digest: id, pending_key: id, state: "pending", content: "{}" };
        await approvals.addPending({ ...row, created_at: 1, expires_at: soon, decided_by: null }, [
          { hash: id, uses: 1 },
        ]);
      }
      await approvals.decide("given", ["pending"], { state: "approved", expires_at: soon, decided_by: "one" }, 2);
      expect(await approvals.covering("one", "given", Date.now())).toHaveLength(1);
      await merges.add({
        id: "m",
        owner: "one",
        node: "n",
        change: "c",
        content: "{}",
        report: '{"outcome":"waiting"}',
        created_at: 1,
      });
      await sessions.add(sessionRecord("live"));
      await tickets.add("first-admin", "the-link", {}, 600_000);
    });
    await home.restore(await home.backUp());
    await home.use(async ({ approvals, merges, sessions, tickets }) => {
      expect(await approvals.covering("one", "given", Date.now())).toEqual([]);
      expect(await approvals.spend("given", "given")).toBe(false);
      expect(await approvals.current({ owner: "one", state: "pending" }, Date.now())).toEqual([]);
      expect(await merges.active({})).toEqual([]);
      expect(JSON.parse((await merges.latest({ id: "m" })).report).outcome).toBe("unknown");
      expect(await sessions.where({})).toMatchObject([{ state: "interrupted" }]);
      expect(await tickets.read("first-admin", "the-link")).toBeUndefined();
    });
  });

  test("over the same store, what was revoked since stays so, and a newer session is still found", async () => {
    const home = await homeOn(engine);
    const key = (id, kind = "api") => ({ id, kind, owner: "one", name: id, hash: id, created_at: 1 });
    const member = (owner) => ({
      owner,
      connection: "c",
      account: owner,
      login: owner,
      role: "admin",
      state: "active",
      checked_at: 1,
    });
    const secret = "a node's";
    await home.use(async ({ nodes, vault, sessions }) => {
      await sessions.add(sessionRecord("older", { startedAt: Date.now() - 1000 }));
      await vault.save("leaver", "c", "account", { token: "theirs", hosts: [] });
      const token = await nodes.addToken(1, Date.now() + 60_000);
      expect(await nodes.join(token, { name: "stolen", capacity: 1, secret })).toBe(true);
    });
    await home.query(async (db) => {
      await sql`insert into passkeys (id, owner, name, public_key, counter, created_at) values ('lost', 'one', '', '', 0, 0)`.execute(
        db,
      );
      await db
        .insertInto("member_keys")
        .values([key("kept"), key("leaked"), key("tab", "browser")])
        .execute();
      await db
        .insertInto("members")
        .values([member("one"), member("leaver")])
        .execute();
    });
    const file = await home.backUp();
    await home.query(async (db) => {
      await sql`delete from member_keys where id = 'leaked'`.execute(db);
      await sql`delete from nodes`.execute(db);
      await sql`delete from credentials`.execute(db);
      await sql`update passkeys set id = 'replacement'`.execute(db);
      await sql`update sessions set name = 'renamed'`.execute(db);
      await sql`update members set state = 'removed' where owner = 'leaver'`.execute(db);
    });
    await home.use(({ sessions, audit }) =>
      Promise.all([sessions.add(sessionRecord("newer")), audit.append([auditRow("newer")])]),
    );

    const { revocationsKept, replaced } = await home.restore(file);
    expect([revocationsKept, await targetsIn(home)]).toEqual([true, []]);
    expect(await home.query((db) => db.selectFrom("member_keys").select("id").execute())).toEqual([{ id: "kept" }]);
    await home.use(async ({ nodes, members, vault, sessions, people }) => {
      expect(await people.passkeys("one")).toMatchObject([{ id: "replacement" }]);
      expect([await nodes.find({ secret }), await vault.read("leaver", "c", "account")]).toEqual([
        undefined,
        undefined,
      ]);
      expect(await members.where({ state: "active" })).toMatchObject([{ owner: "one" }]);
      expect(await sessions.where({})).toMatchObject([{ name: "renamed" }, { name: "newer" }]);
    });
    const aside = engine === "sqlite" ? await openStore({ file: join(replaced, "purser.db") }) : undefined;
    const kept = aside
      ? (await aside.audit.page({ owner: "one", limit: 9 }).finally(aside.close)).items
      : await home.query((db) => db.withSchema(replaced).selectFrom("audit").selectAll().execute());
    expect(kept).toMatchObject([{ target: "newer" }]);
  });

  test("over the same store, no write is forgotten, and nothing that was tightened since is loose again", async () => {
    const home = await homeOn(engine);
    const hook = (repository, ciphertext) => ({
      ...{ connection: "c", repository, ciphertext, owner: "one" },
      ...{ url: null, polled_at: null, poll_at: null },
    });
    const switchOf = (id, terms) => ({
      ...{ id, terms, automation: id, repository: "", channel: "" },
      ...{ origin: "", since: 1, due_at: null, problem: null },
    });
    const organisation = { connection: "c", id: "1", name: "contractors" };
    const write = (key) => ({ owner: "one", key, node: "n", action: "comment", payload: "" });
    await home.use(async ({ members, people, hooks, automations, intents, key }) => {
      await members.admitOrganisation(organisation);
      await people.setAuthority("one", "off");
      for (const name of ["removed", "renewed"]) await hooks.save(hook(name, encrypt(key, "hook", "leaked")));
      for (const id of ["kept", "off", "narrowed"]) await automations.switchOn(switchOf(id, "wide"));
      await intents.prepare(write("begun"));
    });
    const file = await home.backUp();
    await home.use(async ({ members, people, hooks, automations, intents, key }) => {
      await members.removeOrganisation(organisation);
      await people.setAuthority("one", "all");
      await hooks.remove(hook("removed", ""));
      await hooks.save(hook("renewed", encrypt(key, "hook", "fresh")));
      await automations.switchOff("off");
      await automations.switchOn(switchOf("narrowed", "narrow"));
      for (const each of ["begun", "later"]) await intents.move(await intents.prepare(write(each)), { state: "done" });
    });
    const banned = { owner: "banned", connection: "c", account: "2", login: "banned", role: "member", checked_at: 1 };
    await home.query((db) =>
      db
        .insertInto("members")
        .values({ ...banned, state: "removed" })
        .execute(),
    );

    await home.restore(file);
    await home.use(async ({ members, people, hooks, automations, intents, key }) => {
      expect(await members.organisations()).toEqual([]);
      expect(await members.where({ state: "removed" })).toMatchObject([{ owner: "banned" }]);
      expect(await people.authority("one")).toBe("all");
      expect((await hooks.list()).map(({ ciphertext }) => decrypt(key, "hook", ciphertext))).toEqual(["fresh"]);
      expect(await automations.switches()).toMatchObject([{ id: "kept" }]);
      for (const each of ["begun", "later"]) expect(await intents.find("one", each)).toMatchObject({ state: "done" });
    });
  });

  test("over the same store, a replaced token, a lowered limit and a month's spending stay as they are now", async () => {
    const home = await homeOn(engine);
    const line = { connection: "c", model: "m", billing: "priced", calls: 1, output: 0, usd: 0, estimatedCalls: 0 };
    async function settle(token, budget, source) {
      await home.use(async ({ vault, usage, automations }) => {
        await vault.save("one", "c", "account", { token, hosts: [] });
        await usage.add(["2027-01 one"], { ...line, input: 10, cacheRead: 0, cacheWrite: 0 });
        await automations.save({ name: "a", source, saved_by: "one", saved_at: 1 });
      });
      await home.query(async (db) => {
        await db.deleteFrom("member_limits").execute();
        await db.insertInto("member_limits").values({ owner: "one", name: "budget_usd", value: budget }).execute();
      });
    }
    await settle("leaked", "500", "careless");
    const file = await home.backUp();
    await settle("fresh", "5", "careful");

    expect((await home.restore(file)).revived).toEqual([]);
    expect(await home.query((db) => db.selectFrom("member_limits").selectAll().execute())).toMatchObject([
      { value: "5" },
    ]);
    await home.use(async ({ vault, usage, automations }) => {
      expect((await vault.read("one", "c", "account")).value.token).toBe("fresh");
      expect((await usage.total("2027-01 one")).tokens).toBe(20);
      expect(await automations.latest("a")).toMatchObject([{ source: "careful" }]);
    });
    expect((await (await homeOn(engine)).restore(file)).revived).toEqual([
      { kind: "sign-in", name: "c, of one" },
      { kind: "limit", name: "budget_usd = 500, for one" },
    ]);
  });

  test("going back and then forward again brings back what was added in between", async () => {
    const home = await homeOn(engine);
    const signIn = (name) => home.use(({ vault }) => vault.save("one", name, "account", { token: name, hosts: [] }));
    const signedIn = () => home.query((db) => db.selectFrom("credentials").select("connection").execute());
    await signIn("first");
    const earlier = await home.backUp();
    await signIn("second");
    const later = await home.backUp();
    await home.restore(earlier);
    expect(await signedIn()).toHaveLength(1);
    expect(await home.restore(later)).toMatchObject({ revocationsKept: false });
    expect(await signedIn()).toHaveLength(2);
    await home.query((db) => db.deleteFrom("credentials").execute());
    expect(await home.restore(later)).toMatchObject({ revocationsKept: true });
    expect(await signedIn()).toEqual([]);
  });

  test("a data key that has been rotated away does not come back", async () => {
    const [home, next] = [await homeOn(engine), newKey()];
    await home.use(({ vault }) => vault.save("one", "c", "account", { token: "the-token", hosts: [] }));
    const file = await home.backUp();
    await rotate(home, { newKey: Buffer.from(next, "base64") });
    const rotated = homeAt(home.data, { ...home.env, PURSER_MASTER_KEY: next });
    const dataKey = await rotated.use(({ key }) => key);
    await rotated.restore(file, { backupKey: Buffer.from(home.env.PURSER_MASTER_KEY, "base64") });
    await rotated.use(async ({ key, vault }) => {
      expect(key).toEqual(dataKey);
      expect((await vault.read("one", "c", "account")).value.token).toBe("the-token");
    });
  });

  test("it rolls back a store that a newer version has migrated", async () => {
    const home = await homeOn(engine);
    await home.use(({ audit }) => audit.append([auditRow("before")]));
    const file = await home.backUp();
    await home.query(async (db) => {
      await sql`insert into kysely_migration values ('002-later', '2099-01-01T00:00:00.000Z')`.execute(db);
      await sql`create table later (id text)`.execute(db);
      await sql`alter table sessions add column later text`.execute(db);
    });
    await expect(home.backUp()).rejects.toMatchObject(coded("store-too-new"));
    await home.restore(file);
    expect(await targetsIn(home)).toEqual(["before"]);
    expect(await contentsOf(home)).not.toHaveProperty("later");
  });

  test("a damaged file, another key or a newer version's backup changes nothing", async () => {
    const [home, stranger] = [await homeOn(engine), await homeOn("sqlite", { PURSER_MASTER_KEY: newKey() })];
    await home.use(({ audit }) => audit.append(Array.from({ length: 3000 }, () => auditRow(newKey()))));
    await stranger.use(() => {});
    const whole = readFileSync(await home.backUp());
    await home.use(({ audit }) => audit.append([auditRow("since")]));
    const before = plain(await contentsOf(home));
    const text = gunzipSync(whole).toString();
    const file = join(scratchFolder(), "file");
    for (const [bytes, code] of [
      [whole.subarray(0, -20_000), "backup-unusable"],
      [Buffer.concat([whole.subarray(0, -8), Buffer.alloc(4), whole.subarray(-4)]), "backup-unusable"],
      [gzipSync(text.replace(/\{"total".*\n$/, "")), "backup-unusable"],
      [gzipSync("a letter\n"), "backup-unusable"],
      ["", "backup-unusable"],
      [gzipSync(text.replace("001-initial", "002-later")), "backup-too-new"],
      [readFileSync(await stranger.backUp()), "master-key-wrong"],
    ]) {
      writeFileSync(file, bytes);
      await expect(home.restore(file)).rejects.toMatchObject(coded(code));
    }
    expect(plain(await contentsOf(home))).toBe(before);
    expect(readdirSync(home.data).filter((name) => /^re/.test(name))).toEqual([]);

    await home.restore(file, { backupKey: Buffer.from(stranger.env.PURSER_MASTER_KEY, "base64") });
    expect(await targetsIn(home)).toEqual([]);
  });

  test("there is no backup of a store that is not there, or of one that a restore could not take", async () => {
    const home = await homeOn(engine);
    await expect(home.backUp()).rejects.toMatchObject(coded("no-store"));
    expect(existsSync(join(home.data, "purser.db"))).toBe(false);
    await home.use(() => {});
    await home.query((db) => sql`create table notes (id text)`.execute(db));
    await expect(home.backUp()).rejects.toThrow("not Purser's: notes");
  });
});

test("a store that no longer opens is replaced, and kept", async () => {
  const home = await homeOn("sqlite");
  await home.use(({ audit }) => audit.append([auditRow("before")]));
  const file = await home.backUp();
  writeFileSync(home.locations.store.file, "not a database".repeat(1000));
  const { replaced, revocationsKept } = await home.restore(file);
  expect([await targetsIn(home), revocationsKept]).toEqual([["before"], false]);
  expect(readFileSync(join(replaced, "purser.db"), "utf8")).toMatch(/^not a database/);
});
