import * as fc from "fast-check";
import { expect, test } from "vitest";
import { usageFailure } from "../../src/platform/failure.ts";
import { bookInto } from "../../src/server/nodes/records.ts";
import { Outbox } from "../../src/server/uplink/outbox.ts";
import { onEachDatabase } from "./databases.ts";

const explain = (error) => usageFailure(error.message, "Leave it out.");

onEachDatabase((fresh) => {
  async function twoServers() {
    const database = await fresh();
    const stores = [await database.open(), await database.open()];
    await stores[0].nodes.addLaptop({ id: "node", name: "node", capacity: 1, owner: "developer" });
    const serversFor = (records, boot) =>
      stores.map((store) => bookInto(records, { store, node: "node", boot, explain }));
    return Object.assign(serversFor, { store: stores[0] });
  }

  test("a node's records are stored once and in order, whatever is lost and whichever server takes them", async () => {
    const serversFor = await twoServers();
    const fates = fc.array(fc.constantFrom("unsent", "cut short", "unanswered"), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(fates, async ([...coming]) => {
      const stored = [];
      const servers = serversFor({ forget: async (id) => void stored.push(id) }, crypto.randomUUID());
      const outbox = new Outbox(async () => ({
        async book(entries) {
          const [book, fate] = [servers[coming.length % 2], coming.shift()];
          if (!fate) return book(entries);
          await book({ unsent: [], "cut short": entries.slice(0, 2), unanswered: entries }[fate]);
          throw new Error("the link dropped");
        },
      }));
      const ids = ["a", "b", "c", "d", "e"];
      await Promise.all(ids.map((id) => outbox.send("forget", id)));
      expect(stored).toEqual(ids);
    });
    await fc.assert(property, { seed: 11, numRuns: 3 });
  });

  test("what adds up is counted once, though a server fails half-way through it and two others then take it at once", async () => {
    const serversFor = await twoServers();
    let failures = 2;
    const audit = async (target) => async (tables) => {
      await tables.audit.append([
        { time: 1, owner: "developer", action: "read", target, decision: "allow", reason: "" },
      ]);
      if (failures-- > 0) throw new Error("database or disk is full");
    };
    const servers = serversFor({ audit }, "boot");
    const entries = ["a", "b"].map((target, index) => ({ number: index + 1, kind: "audit", args: [target] }));
    await expect(servers[0](entries)).rejects.toThrow("full");
    await Promise.all(servers.map((book) => book(entries)));
    const { items } = await serversFor.store.audit.page({ owner: "developer", limit: 10 });
    expect(items.map(({ target }) => target)).toEqual(["b", "a"]);
  });

  test("a record that cannot be stored is refused alone, and one that fails once is not", async () => {
    const [stored, failures] = [[], ["flaky", "bad", "bad"]];
    const forget = async (id) => {
      if (failures[0] === id) throw new Error(`${failures.shift()} cannot be stored.`);
      stored.push(id);
    };
    const [book] = (await twoServers())({ forget }, "boot");
    const outbox = new Outbox(async () => ({ book }));
    const results = await Promise.allSettled(["flaky", "bad", "good"].map((id) => outbox.send("forget", id)));
    expect(results.map(({ reason }) => reason?.message)).toEqual([undefined, "bad cannot be stored.", undefined]);
    expect(stored).toEqual(["flaky", "good"]);
  });
});
