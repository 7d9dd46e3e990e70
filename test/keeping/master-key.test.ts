import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { decrypt, encrypt } from "../../src/identity/cipher.ts";
import { KeyFile } from "../../src/identity/key-file.ts";
import { configuredMasterKey } from "../../src/identity/master-key.ts";
import { reset, rotate } from "../../src/server/keeping/rotation.ts";
import { auditRow, coded, ENGINES, homeAt, newKey, scratchFolder, useHomes } from "./homes.ts";

const homeOn = useHomes();

const signIn = (home) =>
  home.use(async ({ vault, key }) => {
    await vault.save("one", "forge.test", "account", { token: "the-token", hosts: [] });
    return key;
  });

const tokenIn = (home) =>
  home.use(async ({ vault }) => (await vault.read("one", "forge.test", "account")).value?.token);

function underNewKey(home) {
  const key = newKey();
  return { next: homeAt(home.data, { ...home.env, PURSER_MASTER_KEY: key }), newKey: Buffer.from(key, "base64") };
}

describe.each(ENGINES)("on %s", (engine) => {
  test("a rotation moves every encrypted value, wherever it is, and the earlier keys open nothing", async () => {
    const home = await homeOn(engine);
    const earlier = await signIn(home);
    const foreign = encrypt(Buffer.alloc(32), "c", 1);
    await home.use(({ audit }) => audit.append([auditRow(`enc1_words ${foreign}`)]));
    await home.query(async (db) => {
      await sql`create table added_later (n bigint, content text)`.execute(db);
      const nested = (n) => JSON.stringify({ job: JSON.stringify([encrypt(earlier, `row ${n}`, n), "and"]) });
      await db
        .insertInto("added_later")
        .values(Array.from({ length: 40 }, (_, n) => ({ n, content: nested(n) })))
        .execute();
    });
    const { next, newKey } = underNewKey(home);
    expect(await rotate(home, { newKey })).toMatchObject({ changed: true, reencrypted: 41 });

    await expect(tokenIn(home)).rejects.toMatchObject(coded("master-key-wrong"));
    expect(await tokenIn(next)).toBe("the-token");
    const key = await next.use(async ({ key, audit }) => {
      expect((await audit.page({ owner: "one", limit: 9 })).items).toMatchObject([{ target: `enc1_words ${foreign}` }]);
      return key;
    });
    for (const { n, content } of await home.query((db) => db.selectFrom("added_later").selectAll().execute())) {
      const [value] = JSON.parse(JSON.parse(content).job);
      expect([
        decrypt(key, `row ${n}`, value),
        decrypt(earlier, `row ${n}`, value),
        decrypt(key, "row", value),
      ]).toEqual([n, undefined, undefined]);
    }
    expect(await rotate(home, { newKey })).toMatchObject({ changed: false });
  });

  test("one that fails half-way leaves all under the earlier key", async () => {
    const home = await homeOn(engine);
    const stuck = encrypt(await signIn(home), "c", 1);
    await home.query(async (db) => {
      await sql`create table zz_last (content text check (content = ${sql.lit(stuck)}))`.execute(db);
      await db.insertInto("zz_last").values({ content: stuck }).execute();
    });
    const { next, newKey } = underNewKey(home);
    await expect(rotate(home, { newKey })).rejects.toThrow(/check constraint/i);
    await expect(tokenIn(next)).rejects.toMatchObject(coded("master-key-wrong"));
    expect(await tokenIn(home)).toBe("the-token");
  });

  test("online, a server that is running goes on writing what the next one can read", async () => {
    const home = await homeOn(engine);
    const { next, newKey } = underNewKey(home);
    await home.use(async ({ vault, nodes }) => {
      await nodes.announce({ id: "other", name: "other", capacity: 0, address: null, build: null });
      expect(await rotate(home, { newKey, online: true })).toMatchObject({ changed: true, reviewKey: null });
      await vault.save("one", "forge.test", "account", { token: "renewed", hosts: [] });
    });
    expect(await tokenIn(next)).toBe("renewed");
    await expect(tokenIn(home)).rejects.toMatchObject(coded("master-key-wrong"));
  });
});

test.skipIf(!ENGINES.includes("postgres"))(
  "a rotation and a restore wait for every other server to leave",
  async () => {
    const home = await homeOn("postgres");
    await home.use(({ nodes }) =>
      nodes.announce({ id: "other", name: "purser-1", capacity: 0, address: null, build: null }),
    );
    const { newKey } = underNewKey(home);
    await expect(rotate(home, { newKey })).rejects.toThrow("purser-1 is using the store");
    await expect(home.restore(await home.backUp())).rejects.toMatchObject(coded("server-running"));
    await home.use(({ nodes }) => nodes.release("other"));
    expect(await rotate(home, { newKey })).toMatchObject({ changed: true });
  },
);

describe("Purser's own key file", () => {
  test("is replaced, and the earlier one still restores its backups", async () => {
    const home = await homeOn("sqlite", {});
    await signIn(home);
    const [file, keyFile] = [await home.backUp(), new KeyFile(home.data)];
    const earlier = keyFile.read();
    const { retiredFile } = await rotate(home, {});
    expect([await tokenIn(home), keyFile.read().equals(earlier)]).toEqual(["the-token", false]);
    await expect(home.restore(file)).rejects.toMatchObject(coded("master-key-wrong"));
    await home.restore(file, { backupKey: Buffer.from(readFileSync(retiredFile, "utf8"), "base64") });
    expect(await tokenIn(home)).toBe("the-token");
  });

  test("survives a crash on either side of the transaction", async () => {
    const home = await homeOn("sqlite", {});
    await signIn(home);
    const keyFile = new KeyFile(home.data);
    keyFile.prepareNext();
    expect(await tokenIn(home)).toBe("the-token");

    const { retiredFile } = await rotate(home, {});
    const rotated = keyFile.read();
    renameSync(keyFile.path, `${keyFile.path}.next`);
    renameSync(retiredFile, keyFile.path);
    expect([await tokenIn(home), keyFile.read(), keyFile.readNext()]).toEqual(["the-token", rotated, undefined]);
  });

  test("is not made afresh when it is lost, until a reset gives up what it guarded", async () => {
    const home = await homeOn("sqlite", {});
    await signIn(home);
    await home.use(({ audit }) => audit.append([auditRow("kept")]));
    await expect(reset(home)).rejects.toMatchObject(coded("master-key-right"));
    rmSync(join(home.data, "master.key"));
    await expect(tokenIn(home)).rejects.toThrow("master.key is missing");
    expect(existsSync(join(home.data, "master.key"))).toBe(false);
    await reset(home);
    expect(await tokenIn(home)).toBeUndefined();
    expect((await home.use(({ audit }) => audit.page({ owner: "one", limit: 9 }))).items).toHaveLength(1);
  });
});

describe("a key from outside", () => {
  const KEY = Buffer.alloc(32, 251);
  const text = KEY.toString("base64");
  const fromCommand = (command) => configuredMasterKey({ PURSER_MASTER_KEY_COMMAND: command, SECRET: text }).key;

  test.each([
    ["with a line's end", `${text}\r\n`],
    ["with a byte order mark", `\uFEFF${text}`],
    ["in UTF-16", Buffer.from(`\uFEFF${text}\r\n`, "utf16le")],
    ["in the alphabet for URLs", KEY.toString("base64url")],
  ])("is read from a file %s", (_, saved) => {
    const file = join(scratchFolder(), "key");
    writeFileSync(file, saved);
    expect(configuredMasterKey({ PURSER_MASTER_KEY_FILE: file }).key).toEqual(KEY);
  });

  test("comes from a command, whose failure is told without its output", () => {
    expect(fromCommand('echo unlocking >&2; echo "$SECRET"')).toEqual(KEY);
    expect(() => fromCommand('echo "$SECRET"; echo access denied >&2; exit 3')).toThrow(
      /^The master key's command failed \(exit code 3\): access denied$/,
    );
    for (const command of ["true", 'echo "\\"$SECRET\\""', 'echo "$SECRET" | cut -c 5-'])
      expect(() => fromCommand(command)).toThrow(/^What the master key's command printed is not 32 bytes in base64.$/);
  });

  test("is refused when two variables name one", () => {
    expect(() => configuredMasterKey({ PURSER_MASTER_KEY: text, PURSER_MASTER_KEY_COMMAND: "true" })).toThrow(
      "both set",
    );
  });
});
