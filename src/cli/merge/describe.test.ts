import { expect, test } from "vitest";
import type { MergeReport } from "../../broker/merge/report.ts";
import { describeMerge } from "./describe.ts";

test.each([
  ["waiting", "purser merge 'acme/my app!7' --cancel"],
  ["merged", "purser merge 'acme/my app!7' again"],
])("the command that a %s merge suggests can be pasted into a shell", (outcome, command) => {
  const report = {
    ...{ outcome, change: { path: "acme/my app", number: 7, sign: "!" }, head: "a".repeat(40), base: "main" },
    followUps: [{ what: "delete the branch", outcome: "failed" }],
  };
  expect(describeMerge(report as MergeReport).join("\n")).toContain(command);
});
