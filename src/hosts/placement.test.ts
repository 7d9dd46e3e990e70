import * as fc from "fast-check";
import { expect, test } from "vitest";
import { choose } from "./placement.ts";

const node = (id, facts = {}) => ({
  ...{ id, name: id, kind: "node", owner: null, capacity: 10, drained: false, host: {}, load: 0 },
  ...facts,
});

const laptop = { kind: "laptop", owner: "ann" };

function outcome(nodes, wish = {}) {
  const placement = choose(nodes, { owner: "ann", ...wish });
  return "node" in placement ? placement.node.id : placement.problem.message;
}

test.each([
  ["the emptiest for its size", { load: 4 }, { load: 20, capacity: 100 }, {}, "b"],
  ["the one that has the commits", { load: 9 }, {}, { near: "a" }, "a"],
  ["another, when that one is full", { load: 10 }, { load: 9 }, { near: "a" }, "b"],
  ["none that is drained", { drained: true }, { load: 9 }, {}, "b"],
  ["none that is away", { host: undefined }, { load: 9 }, {}, "b"],
  ["no server that runs no sessions", { kind: "server", capacity: 0 }, { load: 10 }, { claim: "awaited" }, "b"],
  ["no laptop unasked", laptop, { load: 9 }, { near: "a" }, "b"],
  ["a laptop that its owner asks for", laptop, {}, { node: "a" }, "a"],
  ["a drained node, for what a run began there", { drained: true }, {}, { node: "a", claim: "continuing" }, "a"],
  [
    "a full node before a drained one, for an agent's command",
    { drained: true },
    { load: 10 },
    { claim: "awaited" },
    "b",
  ],
  ["a drained node before none, for that", { drained: true }, { host: undefined }, { claim: "awaited" }, "a"],
])("a session goes to %s", (_, a, b, wish, expected) => {
  expect(outcome([node("a", a), node("b", b)], wish)).toBe(expected);
});

test("a refusal says what is the matter with each node, and names no laptop", () => {
  const nodes = [
    node("a", { load: 10 }),
    node("b", { drained: true }),
    node("c", { host: undefined }),
    node("d", laptop),
  ];
  expect(outcome(nodes)).toBe("There is no room for a session: a is full (10), b is drained, c cannot be reached.");
  expect(outcome([node("a", { kind: "server", capacity: 0 })])).toContain("no node has joined");
  expect(choose(nodes, { owner: "bob", node: "d" })).toEqual(choose(nodes, { owner: "bob", node: "missing" }));
  expect(choose(nodes, { owner: "bob", node: "d" })).toMatchObject({ mayClear: false });
});

test("whatever is claimed, no session goes to a node that is away, or to a laptop that its owner did not name", async () => {
  const id = fc.constantFrom("0", "1", "2", "3");
  const owner = fc.constantFrom("ann", "bob");
  const facts = fc.record({
    ...{ kind: fc.constantFrom("server", "node", "laptop"), owner, drained: fc.boolean() },
    ...{ capacity: fc.nat(3), load: fc.nat(4), host: fc.constantFrom({}, undefined) },
  });
  const claim = fc.constantFrom("awaited", "continuing");
  const wishes = fc.record({ owner, node: id, near: id, claim }, { requiredKeys: ["owner"] });
  const holds = fc.property(fc.array(facts, { maxLength: 4 }), wishes, (all, wish) => {
    const { node: chosen } = choose(
      all.map((each, index) => node(`${index}`, each)),
      wish,
    );
    if (!chosen) return;
    expect(chosen.host).toBeDefined();
    if (chosen.kind === "laptop" || wish.node) expect(chosen.id).toBe(wish.node);
    if (chosen.kind === "laptop") expect(chosen.owner).toBe(wish.owner);
    if (wish.claim !== "awaited") expect(chosen.load).toBeLessThan(chosen.capacity);
    if (!wish.claim) expect(chosen.drained).toBe(false);
  });
  await fc.assert(holds, { seed: 11, numRuns: 2000 });
});
