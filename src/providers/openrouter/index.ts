import { z } from "zod";
import type { ConnectorDefinition } from "../../roles/connector.ts";
import type { ModelRouter } from "../../roles/model-router.ts";
import { perMillion, ratesIfKnown, readListing, tiered, tokenCount } from "../models/listing.ts";
import { inferenceOperations } from "../models/operations.ts";

const HOST = "openrouter.ai";
const API = `https://${HOST}/api`;

export const OPENROUTER: ConnectorDefinition = {
  hosts: [HOST],
  commands: [],
  env: ["OPENROUTER_API_KEY"],
  header: { name: "authorization", value: "Bearer {token}" },
  // Anyone can list the models, so that would not check a key.
  check: { path: "/api/v1/key", rejectedWith: [401] },
  operations: inferenceOperations("/api/v1"),
};

const Pricing = z.object({
  prompt: perMillion,
  completion: perMillion,
  input_cache_read: perMillion,
  input_cache_write: perMillion,
});

/** Those that depend on the time of day have no threshold, and are left out. */
const Overrides = z.array(Pricing.extend({ min_prompt_tokens: tokenCount })).catch([]);

const ratesOf = (pricing: z.output<typeof Pricing> | null | undefined) => ({
  input: pricing?.prompt,
  output: pricing?.completion,
  cacheRead: pricing?.input_cache_read,
  cacheWrite: pricing?.input_cache_write,
});

const listed = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      context_length: tokenCount,
      top_provider: z.object({ max_completion_tokens: tokenCount }).nullish(),
      pricing: Pricing.extend({ overrides: Overrides }).nullish(),
    }),
  ),
});

const ROUTER: ModelRouter = {
  baseUrls: { messages: API, responses: `${API}/v1`, chat: `${API}/v1` },
  async catalogue(client) {
    const { data } = await readListing(client, { url: `${API}/v1/models` }, listed);
    return data.map(({ id, context_length, top_provider, pricing }) => ({
      id,
      contextTokens: context_length,
      maxOutputTokens: top_provider?.max_completion_tokens,
      price: tiered(
        ratesIfKnown(ratesOf(pricing)),
        (pricing?.overrides ?? []).flatMap((tier) =>
          tier.min_prompt_tokens ? { ...ratesOf(tier), aboveTokens: tier.min_prompt_tokens } : [],
        ),
      ),
    }));
  },
};

export function openRouterAt({ hosts }: ConnectorDefinition): ModelRouter | undefined {
  return hosts.includes(HOST) ? ROUTER : undefined;
}
