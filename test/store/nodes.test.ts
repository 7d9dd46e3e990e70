import { expect, test } from "vitest";
import { presenceOf } from "../../src/store/nodes.ts";
import { onEachDatabase } from "./databases.ts";

const worker = (secret) => ({ name: "worker", capacity: 4, secret });
const soon = () => Date.now() + 60_000;

onEachDatabase((fresh) => {
  test("a token lets in as many nodes as it has uses, on any server, each under a name of its own", async () => {
    const database = await fresh();
    const [{ nodes }, { nodes: elsewhere }] = [await database.open(), await database.open()];
    const token = await nodes.addToken(2, soon());
    const joined = await Promise.all(
      [nodes, elsewhere, nodes, elsewhere].map((each, n) => each.join(token, worker(`s${n}`))),
    );
    expect(joined.filter(Boolean)).toHaveLength(2);
    expect((await nodes.where({})).map(({ name }) => name).sort()).toEqual(["worker", "worker-2"]);

    const [voided, expired] = [await nodes.addToken(1, soon()), await nodes.addToken(1, Date.now() - 1)];
    expect(await nodes.join(expired, worker("late"))).toBe(false);
    await nodes.voidTokens();
    expect(await nodes.join(voided, worker("late"))).toBe(false);
  });

  test("a node is known by its secret, and belongs to its newest link", async () => {
    const { nodes } = await (await fresh()).open();
    const secret = "secret";
    await nodes.join(await nodes.addToken(1, soon()), worker(secret));
    const { id, ...node } = await nodes.find({ secret });
    expect(node).toMatchObject({ name: "worker", kind: "node", server: null, drained: false });
    expect(await nodes.find({ secret: "other" })).toBeUndefined();

    for (const server of ["one", "two"]) await nodes.hold(id, { server, link: server, build: "b", capacity: 8 });
    await nodes.release(id, "one");
    expect([await nodes.seen(id, "one"), await nodes.seen(id, "two")]).toEqual([false, true]);
    expect(await nodes.where({ server: "two" })).toMatchObject([{ id, capacity: 8 }]);
    await nodes.remove(id);
    expect([await nodes.seen(id, "two"), await nodes.find({ secret })]).toEqual([false, undefined]);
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
