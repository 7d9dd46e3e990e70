import { expect, test } from "vitest";
import { Account, NOTHING } from "./account.ts";
import { readModelRequest } from "./request.ts";
import { reserveFor } from "./reserve.ts";
import { SharedMonths } from "./shared-month.ts";

test.each([
  ["usd", { tokens: 1_000_000, usd: 0.01 }],
  ["tokens", { tokens: 600, usd: 100 }],
])(
  "a call that has too little room to think in names the budget in %s, where that is the one",
  async (unit, budget) => {
    const inference = { kind: "generate", protocol: "messages" };
    const body = { model: "m", max_tokens: 8000, thinking: { budget_tokens: 4000 } };
    const reserving = reserveFor(new SharedMonths(), new Account({ id: "a", name: "a", budget, spent: NOTHING }), {
      inference,
      request: readModelRequest(Buffer.from(JSON.stringify(body)), undefined, inference, []),
      model: Promise.resolve({ price: { input: 3, output: 15 } }),
    });
    await expect(reserving).rejects.toMatchObject({ problem: { fix: expect.stringContaining(`--budget-${unit}.`) } });
  },
);
