import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import type { ConnectorDefinition } from "../../roles/connector.ts";
import type { Model, ModelRouter, Price } from "../../roles/model-router.ts";
import type { Connection, ForgeClient, Provider } from "../../roles/provider.ts";
import { webUrlOf } from "../base-path.ts";
import { credentialRejected, parseJsonReply } from "../forge-calls.ts";
import { withModels } from "../models/inference.ts";
import { perMillion, ratesIfKnown, readListing, tiered, tokenCount } from "../models/listing.ts";
import { inferenceOperations } from "../models/operations.ts";

const listed = z.object({ data: z.array(z.object({ id: z.string() })) });

/** Every other field that Purser reads is a price. */
const deployment = z.object({ max_input_tokens: tokenCount, max_output_tokens: tokenCount }).catchall(perMillion);

const TIER = /^input_cost_per_token(_above_(\d+)k_tokens)$/;

const described = z.object({ data: z.array(z.object({ model_name: z.string(), model_info: deployment })) });

/** `connect` makes a connector of a definition. LiteLLM is one, at whatever address the user signed in to. */
export function createLiteLlm(
  connection: Connection,
  connect: (definition: ConnectorDefinition) => Provider,
): Provider {
  const { id, basePath } = connection;
  const root = webUrlOf(connection);
  const names = async (client: ForgeClient) => (await readListing(client, { url: `${root}/v1/models` }, listed)).data;
  const router: ModelRouter = {
    baseUrls: { messages: root, responses: `${root}/v1`, chat: `${root}/v1`, gemini: root },
    async catalogue(client) {
      const call = { url: `${root}/model/info` };
      const [models, reply] = await Promise.all([names(client), client({ ...call, mayBeDenied: true })]);
      // An operator can keep this route from a key. The models are still there, at prices that are unknown.
      const deployments = reply.status === 200 ? parseJsonReply(call, reply, described).data : [];
      const byName = Map.groupBy(deployments, ({ model_name }) => model_name);
      return models.map(({ id }) => modelOf(id, byName.get(id)?.map(({ model_info }) => model_info) ?? []));
    },
  };
  const connector = connect({
    hosts: [id],
    commands: [],
    env: ["LITELLM_API_KEY"],
    fixedEnv: { LITELLM_BASE_URL: root },
    header: { name: "authorization", value: "Bearer {token}" },
    operations: [
      ...inferenceOperations(`${basePath}/v1`),
      {
        name: "generate",
        method: ["POST"],
        path: `${basePath}/v1beta/models/{*,*/*}:{generateContent,streamGenerateContent,countTokens}`,
        query: { alt: "*" },
      },
    ],
  });
  return {
    ...withModels(connector, router),
    async identify(client) {
      await names(async (call) => {
        const reply = await client(call);
        // One that has no database of keys answers a wrong key with 400.
        if (reply.status === 400) throw new Failure(credentialRejected(id));
        return reply;
      });
      return {};
    },
  };
}

/** Any deployment of a name may take a call, so the dearest sets the price, and one without a price leaves it unknown. */
function modelOf(id: string, deployments: z.output<typeof deployment>[]): Model {
  const prices = deployments.map(priceOf);
  const known = prices.filter((price) => price !== undefined);
  const [dearest] = known.toSorted((a, b) => b.input + b.output - a.input - a.output);
  return {
    id,
    price: known.length === prices.length ? dearest : undefined,
    contextTokens: deployments[0]?.max_input_tokens,
    maxOutputTokens: deployments[0]?.max_output_tokens,
  };
}

function priceOf(info: z.output<typeof deployment>): Price | undefined {
  // LiteLLM gives zeros for a model that it knows nothing of.
  if (!info.input_cost_per_token && !info.output_cost_per_token) return undefined;
  const rates = (tier: string) => ({
    input: info[`input_cost_per_token${tier}`],
    output: info[`output_cost_per_token${tier}`],
    cacheRead: info[`cache_read_input_token_cost${tier}`],
    cacheWrite: info[`cache_creation_input_token_cost${tier}`],
  });
  const tiers = Object.keys(info).flatMap((field) => {
    const [, tier, thousands] = TIER.exec(field) ?? [];
    return tier ? { ...rates(tier), aboveTokens: Number(thousands) * 1000 } : [];
  });
  return tiered(ratesIfKnown(rates("")), tiers);
}
