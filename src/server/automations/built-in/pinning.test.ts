import { expect, test } from "vitest";
import { comment, readyChange } from "../../../../test/gate/evidence.ts";
import { requireHeads } from "../../../stacks/pins.ts";
import { headsOrdered } from "./pinning.ts";

const order = { words: "merge the stack", by: "ana", head: "top" };
const comments = [comment("@purser merge the stack", { author: "ana", changedAt: 2000 })];
const layer = (number, commit, at) => readyChange({ change: { number, head: { commit } }, lastPush: { at }, comments });

test("an order to merge is for the heads that were there when it was written", () => {
  const top = layer(2, "top", 1000);
  expect(headsOrdered(order, top, [layer(1, "low", 2000), top])).toEqual({ 1: "low", 2: "top" });
  expect(() => headsOrdered(order, top, [layer(1, "later", 2001), top])).toThrow(/#1 has new commits/);
  expect(() => headsOrdered(order, top, [layer(2, "other", 1000)])).toThrow(/#2 has new commits/);
});

test("an order whose comment is not on the change is for the heads that were there when it was heard", () => {
  const heard = { ...order, words: "merge #1", heardAt: 2500 };
  for (const on of [undefined, layer(2, "top", 1000)]) {
    expect(headsOrdered(heard, on, [layer(1, "low", 2500)])).toEqual({ 1: "low" });
    expect(() => headsOrdered(heard, on, [layer(1, "later", 2501)])).toThrow(/#1 has new commits/);
  }
});

test("a label is for the head that was labelled, whatever its giver's earlier comments asked", () => {
  const labelled = layer(2, "top", 3000);
  expect(() => headsOrdered(order, labelled, [labelled])).toThrow(/#2 has new commits/);
  expect(headsOrdered({ ...order, byLabel: true }, labelled, [labelled])).toEqual({ 2: "top" });
  expect(() => headsOrdered({ ...order, byLabel: true, head: "old" }, labelled, [labelled])).toThrow(/new commits/);
});

test("only the run's own restacking may move one of them afterwards", () => {
  const at = (number, commit) => [{ number, head: { commit } }];
  const moves = [
    { number: 1, from: "low", to: "once" },
    { number: 1, from: "once", to: "twice" },
  ];
  requireHeads({ 1: "low" }, at(1, "twice"), moves);
  for (const layers of [at(1, "pushed"), at(3, "slipped in")])
    expect(() => requireHeads({ 1: "low" }, layers, moves)).toThrow(/its head moved/);
  expect(() => requireHeads({ 1: "earlier" }, at(1, "twice"), moves)).toThrow(/its head moved/);
});
