import { expect, test } from "vitest";
import { presenceOf } from "../../src/store/nodes.ts";
import { onEachDatabase } from "./databases.ts";

const worker = { name: "worker", kind: "node", owner: null, capacity: 4 };

onEachDatabase((fresh) => {
  test("a node is known by its secret, belongs to its newest link, and takes its name once", async () => {
    const { nodes } = await (await fresh()).open();
    const { id, secret } = await nodes.enrol(worker);
    expect(await nodes.enrol(worker)).toBeUndefined();
    expect((await nodes.holderOf(secret)).node).toMatchObject({ id, ...worker, server: null, drained: false });
    expect(await nodes.holderOf(`${secret}0`)).toBeUndefined();

    for (const server of ["one", "two"]) await nodes.hold(id, { server, link: server, build: "b", capacity: 8 });
    await nodes.release(id, "one");
    expect([await nodes.seen(id, "one"), await nodes.seen(id, "two")]).toEqual([false, true]);
    expect(await nodes.where({ server: "two" })).toMatchObject([{ id, capacity: 8 }]);
    await nodes.remove(id);
    expect([await nodes.seen(id, "two"), await nodes.holderOf(secret)]).toEqual([false, undefined]);
  });

  test("servers may share a name, and one that is drained stays so", async () => {
    const { nodes } = await (await fresh()).open();
    const server = { id: "a", name: "host", capacity: 2, address: null, build: "b" };
    for (const id of ["a", "b"]) await nodes.announce({ ...server, id });
    await nodes.change("a", { drained: true });
    await nodes.announce({ ...server, capacity: 3 });
    expect(await nodes.where({ kind: "server" })).toMatchObject([
      { id: "a", server: "a", drained: true, capacity: 3 },
      { id: "b", drained: false },
    ]);
  });
});

test.each([
  ["s", 4000, "online"],
  ["s", 20_000, "away"],
  [null, 0, "away"],
  ["s", 60_000, "lost"],
])("a node held by %s and unseen for %i ms is %s", (server, now, presence) => {
  expect(presenceOf({ server, seenAt: 0, joinedAt: 0 }, now)).toBe(presence);
});
