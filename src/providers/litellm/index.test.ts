import { expect, test } from "vitest";
import { createLiteLlm } from "./index.ts";

test.each([128, 200, 272])("a prompt of over %i thousand tokens has its own, dearer rates", async (size) => {
  const model_info = {
    ...{ input_cost_per_token: 3e-6, output_cost_per_token: 15e-6 },
    ...{ mode: "chat", input_cost_per_token_above_32k_tokens: null },
    [`input_cost_per_token_above_${size}k_tokens`]: 6e-6,
    [`output_cost_per_token_above_${size}k_tokens`]: 22.5e-6,
  };
  const body = Buffer.from(JSON.stringify({ data: [{ id: "m", model_name: "m", model_info }] }));
  const { models } = createLiteLlm({ id: "llm.example.com", basePath: "" }, () => ({}));
  expect(await models.catalogue(async () => ({ status: 200, headers: {}, body }))).toMatchObject([
    { price: { input: 3, output: 15, long: { aboveTokens: size * 1000, input: 6, output: 22.5 } } },
  ]);
});
