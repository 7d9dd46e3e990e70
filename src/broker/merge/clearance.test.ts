import { expect, test } from "vitest";
import { check, comment, MINUTE, NOW, readyChange } from "../../../test/gate/evidence.ts";
import { hashEffect } from "../effects.ts";
import { nextStep } from "./clearance.ts";
import { effectOf, orderFor } from "./order.ts";

const READY = readyChange();
const orderOf = (ask = {}) => orderFor({ change: { path: "acme/widgets", number: 7 }, ...ask }, READY);
const pending = readyChange({ checks: [check("build", "pending")] });
const discussed = readyChange({ comments: [comment("One more thing.")] });
const conflicting = (facts = {}) => readyChange({ mergeState: "conflicts", ...facts });
const moved = readyChange({ change: { head: { ...READY.change.head, commit: "b".repeat(40) } } });

test.each([
  ["two quiet ready snapshots agree", READY, READY, "write", "write"],
  ["there is only one", undefined, READY, "settle", "settle"],
  ["the earlier one was not ready", pending, READY, "settle", "settle"],
  ["it has just been updated", READY, readyChange({ updatedAt: NOW }), "settle", "settle"],
  ["a comment came between them", READY, discussed, "stop", "settle"],
  ["a check is running", READY, pending, "stop", "watch"],
  ["a check failed", READY, readyChange({ checks: [check("build", "failed")] }), "stop", "stop"],
  ["the head moved", undefined, moved, "stop", "stop"],
  ["it was retargeted", undefined, readyChange({ change: { base: { branch: "release" } } }), "stop", "stop"],
  ["it was retitled", READY, readyChange({ change: { title: "Other" } }), "stop", "stop"],
  ["it would take others along", READY, { ...READY, merging: { ...READY.merging, below: [6] } }, "stop", "stop"],
  ["a conflict has just appeared", READY, conflicting(), "stop", "recheck"],
  ["a conflict has lasted a minute", conflicting(), conflicting({ capturedAt: NOW + MINUTE }), "stop", "stop"],
  ["a conflict has just gone", conflicting(), READY, "settle", "settle"],
  ["it conflicts and fails", READY, conflicting({ checks: [check("build", "failed")] }), "stop", "stop"],
])("promise 5: when %s", (_when, earlier, latest, now, whenReady) => {
  const next = (ask) => nextStep(orderOf(ask), true, earlier, latest).next;
  expect([next({}), next({ whenReady: true })]).toEqual([now, whenReady]);
});

test("an issue that is linked or unlinked after the approval stops the merge", () => {
  const linked = { ...READY, merging: { ...READY.merging, closes: [{ path: "acme/widgets", number: 3 }] } };
  const next = (approved, latest) => nextStep(orderFor({ change: READY.change }, approved), true, latest, latest).next;
  expect([next(linked, linked), next(READY, linked), next(linked, READY)]).toEqual(["write", "stop", "stop"]);
});

test("a change that somebody else has merged is not reported as unmerged", () => {
  const step = nextStep(orderOf(), true, READY, readyChange({ change: { state: "merged" } }));
  expect(step).toMatchObject({ next: "stop", problem: { code: "already-merged" } });
});

test("a commit message cannot pass for another field, to a reader or to an approval", () => {
  const imitation = effectOf("forge.test", orderOf({ message: "Tidy\nThen deletes the branch topic" }));
  const real = effectOf("forge.test", orderOf({ message: "Tidy", deleteBranch: true }));
  expect(imitation.text).toBe("Title: Add a widget\nCommit message: Tidy\n    Then deletes the branch topic");
  expect(hashEffect(imitation)).not.toBe(hashEffect(real));
});

test("a merge's approval writes the change as its forge does, and an issue with #", () => {
  const { change, ...rest } = readyChange({ change: { sign: "!" } });
  const merging = { ...rest.merging, closes: [{ path: change.path, number: 3 }] };
  const order = orderFor({ change: { path: change.path, number: 7 } }, { ...rest, change, merging });
  expect(effectOf("forge.test", order)).toMatchObject({ target: "!7", text: expect.stringContaining("Closes: #3") });
});
