import { expect, test } from "vitest";
import { Approvals } from "../../src/broker/approvals.ts";
import { authorityInForce } from "../../src/broker/authority.ts";
import { leaseEffect } from "../../src/broker/effects.ts";
import { onEachDatabase } from "./databases.ts";

const MINUTE_MS = 60_000;
const owner = "developer";
const session = (family) => ({ owner, session: { id: family, name: family, family } });
const EFFECT = { action: "merge", repository: "forge.test/a/b", target: "#1", base: "main", heads: ["a1"], text: "Hi" };
const about = (...effects) => ({ summary: "merge #1", effects });
const passkey = (id) => ({ id, name: id, publicKey: "", counter: 0, createdAt: 1 });

onEachDatabase((fresh) => {
  async function twoServers() {
    const database = await fresh();
    const clock = { now: 1_000_000 };
    const stores = [await database.open(), await database.open()];
    const [here, there] = stores.map((store) => new Approvals(store, () => clock.now));
    const given = async (asker, question) => here.approve(owner, (await here.ask(asker, question)).id, "terminal");
    return { stores, here, there, clock, given };
  }

  test("two servers make one approval of one question, and one of them gets its use", async () => {
    const { here, there } = await twoServers();
    const [first, second] = await Promise.all([here, there].map((each) => each.ask({ owner }, about(EFFECT))));
    expect(second.id).toBe(first.id);
    await there.approve(owner, first.id, "terminal");
    const spent = await Promise.all([here, there, here, there].map((each) => each.spend({ owner }, EFFECT)));
    expect(spent.filter(Boolean)).toHaveLength(1);
  });

  test("a yes does not outlast a clock that is set back, nor come back with it", async () => {
    const { here, clock, given } = await twoServers();
    const { id } = await given({ owner }, about(EFFECT));
    clock.now -= MINUTE_MS / 2;
    expect(await here.covers({ owner }, EFFECT)).toBe(true);
    for (const jump of [-180 * MINUTE_MS, 180 * MINUTE_MS]) {
      clock.now += jump;
      expect([await here.covers({ owner }, EFFECT), (await here.find(owner, id)).state]).toEqual([false, "lapsed"]);
    }
  });

  test("promise 5: a change to any field, or to who asks, is not covered", async () => {
    const { here, given } = await twoServers();
    await given({ owner }, about(EFFECT));
    for (const field of ["action", "repository", "target", "base", "heads", "method", "text", "request"])
      expect(await here.covers({ owner }, { ...EFFECT, [field]: field === "heads" ? ["a1", "b2"] : "x" })).toBe(false);
    for (const asker of [{ owner: "colleague" }, session("a")]) expect(await here.covers(asker, EFFECT)).toBe(false);
    expect(await here.covers({ owner }, EFFECT)).toBe(true);
  });

  test("an ended session passes on an exact effect, but not a lease", async () => {
    const { here, given } = await twoServers();
    const lease = leaseEffect("forge.test/a/b", "shared");
    await given(session("ended"), about(EFFECT, lease));
    expect(await here.covers(session("next"), EFFECT)).toBe(true);
    expect(await here.leaseOn(session("next"), lease)).toBeUndefined();
  });

  test("a batch with one that is closed approves none", async () => {
    const { here } = await twoServers();
    const open = await here.ask({ owner }, about(EFFECT));
    const denied = await here.deny(owner, (await here.ask({ owner }, about({ ...EFFECT, target: "#2" }))).id);
    await expect(here.approveAll(owner, [open.id, denied.id], "terminal")).rejects.toThrow("already denied");
    expect(await here.covers({ owner }, EFFECT)).toBe(false);
  });

  test("a yes lapses after ten minutes, and is forgotten a week later", async () => {
    const { here, given, clock } = await twoServers();
    const { id } = await given({ owner }, about(EFFECT));
    clock.now += 10 * MINUTE_MS - 1;
    expect(await here.covers({ owner }, EFFECT)).toBe(true);
    clock.now += 1;
    expect([await here.spend({ owner }, EFFECT), (await here.find(owner, id)).state]).toEqual([undefined, "lapsed"]);
    clock.now += 8 * 24 * 60 * MINUTE_MS;
    await here.ask({ owner }, about(EFFECT));
    await expect(here.find(owner, id)).rejects.toThrow("no approval");
  });

  test("a session can keep only twenty pending", async () => {
    const { here } = await twoServers();
    const ask = (number) => here.ask(session("a"), about({ ...EFFECT, target: `#${number}` }));
    for (let number = 0; number < 20; number++) await ask(number);
    await expect(ask(20)).rejects.toThrow("20 approvals");
    expect((await ask(3)).state).toBe("pending");
  });

  test("of two first passkeys one is added, and it holds authority and shuts out the terminal", async () => {
    const { stores, given } = await twoServers();
    const added = await Promise.all(stores.map(({ people }, at) => people.addPasskey(owner, passkey(`key-${at}`), [])));
    expect(added.sort()).toEqual([false, true]);
    const inForce = (configured) => authorityInForce(stores[0].people, owner, configured);
    expect([await inForce("off"), await inForce("all"), await inForce(undefined)]).toEqual(["sensitive", "all", "all"]);
    await expect(given({ owner }, about(EFFECT))).rejects.toThrow("only it can approve");
  });
});
