import { expect, test } from "vitest";
import { OPENROUTER, openRouterAt } from "./index.ts";

test("a long prompt costs the dearest of its tiers, from the first of their thresholds", async () => {
  const overrides = [
    { utc_start: 100, prompt: "0.0000005" },
    { min_prompt_tokens: 128_000, prompt: "0.000002" },
    { min_prompt_tokens: 256_000, prompt: "0.000004" },
  ];
  const data = [{ id: "m", pricing: { prompt: "0.000001", completion: "0.000005", overrides } }];
  const body = Buffer.from(JSON.stringify({ data }));
  expect(await openRouterAt(OPENROUTER).catalogue(async () => ({ status: 200, headers: {}, body }))).toMatchObject([
    { price: { input: 1, output: 5, long: { aboveTokens: 128_000, input: 4, output: 5 } } },
  ]);
});
