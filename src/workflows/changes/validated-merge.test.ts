import { expect, test, vi } from "vitest";
import { mergeChange } from "../steps/merge.ts";
import { validateAndMerge } from "./validated-merge.ts";

vi.mock("./open.ts", () => ({ openChange: async () => ({ site: { start: "pushed since" } }) }));
vi.mock("../steps/deliver.ts", () => ({ validationOf: async () => ({ outcome: "passed" }) }));
vi.mock("../steps/merge.ts", () => ({ mergeChange: vi.fn() }));

test("promise 5: passing tests merge no other head than the one that the request was for", async () => {
  const change = { path: "acme/app", number: 1 };
  expect(await validateAndMerge({}, { heads: { 1: "asked for" } }, change)).toMatchObject({ outcome: "blocked" });
  expect(mergeChange).not.toHaveBeenCalled();
  await validateAndMerge({}, { heads: { 1: "pushed since" } }, change);
  expect(mergeChange).toHaveBeenCalledOnce();
});
