import { expect, test, vi } from "vitest";
import { readyChange } from "../../../test/gate/evidence.ts";
import { requireLeave } from "./leave.ts";

vi.mock("./texts.ts", () => ({ statusText: () => "No findings." }));
vi.mock("../ledger/passes.ts", () => ({ inState: () => [] }));

test("a review's approval writes the change as its forge does", async () => {
  const spend = vi.fn(async () => ({}));
  const { change } = readyChange({ change: { sign: "!" } });
  await requireLeave({ approvals: { spend }, authority: async () => "all" }, { forge: {} }, change, {});
  expect(spend).toHaveBeenCalledWith(expect.anything(), expect.objectContaining({ target: "!7" }));
});
