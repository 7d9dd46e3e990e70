import { expect, test } from "vitest";
import { commandIn } from "./commands.ts";

test.each([
  ["", { verb: "help" }],
  ["Stop.", { verb: "stop" }],
  ["abort the merge", { verb: "stop" }],
  ["please stop", { verb: "stop" }],
  ["Wait, cancel that!", { verb: "stop" }],
  ["stop working now, thanks", { verb: "stop" }],
  ["`approve 3fa81c02`", { verb: "approve", id: "3fa81c02" }],
  ["Approve `3FA81C02`, please", { verb: "approve", id: "3fa81c02" }],
  ["deny it", { verb: "deny" }],
  ["thanks", undefined],
  ["stop logging passwords", undefined],
  ["don't stop", undefined],
  ["approve 3fa81c02?", undefined],
  ["approve 3fa81c02 once CI passes", undefined],
  ["approve 3fa81c02... wait", undefined],
  ["> approve 3fa81c02", undefined],
])("%j is the command %j", (text, wanted) => {
  expect(commandIn(text)).toEqual(wanted);
});
