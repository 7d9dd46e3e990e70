import { expect, test } from "vitest";
import { Intents } from "../../src/broker/intents.ts";
import { actionOn, ownWrite } from "../../src/broker/own-writes.ts";
import { ForgeFailure } from "../../src/roles/forge.ts";
import { APP, FORGE, grantOf } from "../policy/builders.ts";
import { onEachDatabase } from "./databases.ts";

const failure = (persistence) => new ForgeFailure({ code: "x", message: "It went wrong.", fix: "" }, persistence);
const brokerOn = (store, node = "laptop") => new Intents(store.intents, node, async () => {});

/** A forge that holds a list, and an intent to add one item to it. */
function listForge() {
  const forge = { sent: 0, items: 0, readable: true, audited: 0 };
  const intent = (write = async () => void forge.items++, rest = {}) => ({
    ...{ key: "add", action: "comment", payload: { text: "hello" } },
    audit: async () => void forge.audited++,
    write() {
      expect(forge.audited).toBe(++forge.sent);
      return write();
    },
    async readBack() {
      if (!forge.readable) throw failure("passing");
      return forge.items > 0 ? { items: forge.items } : undefined;
    },
    ...rest,
  });
  return { forge, intent };
}

test("Purser's own write names a change as its forge does", () => {
  expect(actionOn("merge", { path: APP.path, number: 7, sign: "!" }).subject).toBe("!7");
});

onEachDatabase((fresh) => {
  test("promise 8: two servers attempting the same write, many times over, produce one", async () => {
    const database = await fresh();
    const brokers = [brokerOn(await database.open(), "a"), brokerOn(await database.open(), "b")];
    const { forge, intent } = listForge();
    const outcomes = await Promise.all(
      [...brokers, ...brokers, ...brokers].map((broker) => broker.perform("one", intent())),
    );
    expect(outcomes).toEqual(Array(6).fill({ outcome: "done", receipt: { items: 1 } }));
    expect(forge.sent).toBe(1);
  });

  test("a write whose reply was lost is found by reading back", async () => {
    const { forge, intent } = listForge();
    const lost = intent(async () => Promise.reject(failure("unclear", forge.items++)));
    expect(await brokerOn(await (await fresh()).open()).perform("one", lost)).toMatchObject({ outcome: "done" });
    expect(forge.sent).toBe(1);
  });

  test("one that the forge refused may be tried again", async () => {
    const broker = brokerOn(await (await fresh()).open());
    const { forge, intent } = listForge();
    expect(
      await broker.perform(
        "one",
        intent(() => Promise.reject(failure("permanent"))),
      ),
    ).toMatchObject({ outcome: "failed" });
    expect(await broker.perform("one", intent())).toMatchObject({ outcome: "done" });
    expect(forge.items).toBe(1);
  });

  test("one that nothing proves is unknown, and is sent again only when a person asks and the forge can be read", async () => {
    const broker = brokerOn(await (await fresh()).open());
    const { forge, intent } = listForge();
    expect(
      await broker.perform(
        "one",
        intent(() => Promise.reject(new Error("reset"))),
      ),
    ).toMatchObject({ outcome: "unknown" });
    expect(await broker.perform("one", intent())).toMatchObject({ outcome: "unknown" });
    forge.readable = false;
    expect(await broker.perform("one", intent(undefined, { again: true }))).toMatchObject({ outcome: "unknown" });
    expect(forge.sent).toBe(1);

    forge.readable = true;
    expect(await broker.perform("one", intent(undefined, { again: true }))).toMatchObject({ outcome: "done" });
    expect(forge.items).toBe(1);
  });

  test.each([
    [1, "done"],
    [0, "unknown"],
  ])(
    "promise 8: after a crash in mid-write, with %d arrived, it is %s and is not repeated",
    async (arrived, outcome) => {
      const store = await (await fresh()).open();
      const { forge, intent } = listForge();
      const writing = Promise.withResolvers();
      void brokerOn(store).perform(
        "one",
        intent(() => new Promise(() => writing.resolve())),
      );
      await writing.promise;
      forge.items = arrived;

      await store.intents.abandon("laptop");
      expect(await brokerOn(store).perform("one", intent(undefined, { again: true }))).toMatchObject({ outcome });
      expect(forge.sent).toBe(1);
    },
  );

  test("promise 4: Purser's own write is decided by the grant, and audited either way", async () => {
    const intents = brokerOn(await (await fresh()).open());
    const happened = [];
    const audit = async ({ resource }, decision, reason) => void happened.push([resource.path, decision, reason]);
    const actor = { owner: "one", connection: FORGE, grant: grantOf(), audit };
    for (const path of ["team/other", APP.path]) {
      const steps = { payload: {}, write: async () => happened.push([path, "sent"]), readBack: async () => true };
      await ownWrite(
        { intents, actor, key: "k", reason: "approval 7" },
        actionOn("comment", { path, number: 1 }),
        steps,
      );
    }
    expect(happened).toEqual([
      ["team/other", "refuse", expect.stringContaining("not in this session's grant")],
      [APP.path, "allow", "approval 7"],
      [APP.path, "sent"],
    ]);
  });

  test("promise 4: nothing is sent when the audit cannot be written", async () => {
    const { forge, intent } = listForge();
    const unaudited = intent(undefined, { audit: () => Promise.reject(new Error("disk full")) });
    await expect(brokerOn(await (await fresh()).open()).perform("one", unaudited)).rejects.toThrow("disk full");
    expect(forge.sent).toBe(0);
  });
});
