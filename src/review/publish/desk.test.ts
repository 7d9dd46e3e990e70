import { expect, test } from "vitest";
import { readyChange } from "../../../test/gate/evidence.ts";
import { Desk } from "./desk.ts";

test("an approval is signed for the diff that was approved, whichever pass publishes it", async () => {
  const { change } = readyChange();
  const from = (commit) => ({ head: change.head.commit, base: { branch: change.base.branch, commit } });
  const book = { entries: [], latest: { result: { subject: from("b"), outcome: "clean" } } };
  const ledger = { amend: async (_key, revise) => revise(book), noteVerdict: async () => {} };
  const { verdict } = await new Desk({ ledger, change, actor: {} }).decide(from("a"));
  expect(verdict).toMatchObject({ approves: true, forkPoint: "b" });
});
