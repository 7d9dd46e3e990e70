import { expect, test } from "vitest";
import { ModelHealth } from "./model-health.ts";
import { problemsOf } from "./problems.ts";

test("a refused call stops the turn, unless it was a side task for another model", () => {
  const health = new ModelHealth({ problems: problemsOf("a", "codex", "router"), model: "m", lapsed() {}, alive() {} });
  const problem = { code: "price-unknown" };
  health.called({ tools: ["run"], model: "m" })({ type: "end", how: "complete" });
  health.refused(problem, "titles");
  expect(health.setback).toBeUndefined();
  health.refused(problem, "m");
  expect(health.setback).toEqual({ kind: "stopped", problem });
});

test("a reply that was cut for the budget stops the turn, though the agent takes it for finished", () => {
  const health = new ModelHealth({ problems: problemsOf("a", "codex", "router"), model: "m", lapsed() {}, alive() {} });
  const problem = { code: "budget-spent" };
  health.called({ tools: ["run"], model: "m" })({ type: "end", how: "cut" });
  expect(health.setback).toBeUndefined();
  health.called({ tools: ["run"], model: "m" })({ type: "end", how: "cut", problem });
  expect(health.setback).toEqual({ kind: "stopped", problem });
});
