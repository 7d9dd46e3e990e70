import { gunzipSync, zstdDecompressSync } from "node:zlib";
import { excessIn, MOST_JSON_VALUES } from "../../platform/json.ts";
import { printable } from "../../platform/text.ts";
import type { ModelFeature } from "../../policy/model-features.ts";
import type { Inference } from "../../roles/model-router.ts";
import { ModelRefusal } from "../../sessions/model-traffic.ts";
import { DIALECTS } from "../traffic/dialects.ts";
import { type Fields, isFields, parseJson, text } from "../traffic/json.ts";
import { BYTES_PER_TOKEN } from "../traffic/reply.ts";
import { screen } from "../traffic/screen.ts";
import type { Demand } from "./allot.ts";

export const LARGEST_REQUEST = 64 * 1024 * 1024;

const TOKENS_PER_IMAGE = { likely: 2000, most: 50_000 };

/** What a provider adds to any prompt, such as its own words about tools. */
const ADDED_TOKENS = 1000;

const DECODERS = new Map<string, (sent: Buffer, options: { maxOutputLength: number }) => Buffer>([
  ["gzip", gunzipSync],
  ["zstd", zstdDecompressSync],
]);

const STANDARD_TIERS = new Set(["", "auto", "default", "standard", "standard_only"]);

/** Other models to fall back on, and rates of the caller's own, at which LiteLLM would then report its charge. */
const OTHER_PRICE = /^models$|fallbacks$|cost_per_|token_cost/;

export interface ModelRequest {
  body: Fields;
  /** `body` is no longer what the client sent. */
  changed: boolean;
  model: string;
  streamed: boolean;
  tools: string[];
  input: Demand["input"];
  /** What in the request keeps the model's usual price from applying. */
  surcharge: string | undefined;
}

/** Throws for a request that cannot be read, or asks for what is not granted. */
export function readModelRequest(
  sent: Buffer,
  encoding: string | undefined,
  inference: Inference,
  granted: readonly ModelFeature[],
): ModelRequest {
  const bytes = decoded(sent, encoding);
  const json = bytes?.toString() ?? "";
  // An ordinary request has no room for too many values, and is spared the count.
  const excess = json.length > 2 * MOST_JSON_VALUES && excessIn(json);
  if (excess)
    throw new ModelRefusal({
      code: "model-request-unreadable",
      message: `The model call ${excess}.`,
      fix: "Send less.",
    });
  const body = parseJson(json);
  if (!bytes || !isFields(body)) {
    throw new ModelRefusal({
      code: "model-request-unreadable",
      message: "Purser must read a model call in order to meter it, and this is not a JSON object of up to 64 MB.",
      fix: "Send one, plain or compressed with gzip or zstd.",
    });
  }
  const model = printable((inference.model ?? text(body.model)).slice(0, 200));
  // LiteLLM would call the model in the body, which is not the one that is priced here.
  const namesAnother = inference.model !== undefined && inference.kind === "generate" && "model" in body;
  if (namesAnother) delete body.model;
  const { refusal, changed, tools, media, unbounded } = screen(body, model, granted);
  if (refusal) throw new ModelRefusal({ ...refusal, message: printable(refusal.message) });
  const streamed = inference.streamed ?? Boolean(body.stream);
  const asksForUsage = streamed && DIALECTS[inference.protocol].askForUsage?.(body);
  return {
    ...{ body, model, streamed, tools },
    changed: changed || namesAnother || asksForUsage === true,
    input: {
      likely: Math.ceil((bytes.length - media.bytes) / BYTES_PER_TOKEN) + media.count * TOKENS_PER_IMAGE.likely,
      // No token is shorter than a byte.
      most: unbounded ? Infinity : bytes.length + media.count * TOKENS_PER_IMAGE.most + ADDED_TOKENS,
    },
    surcharge:
      ["service_tier", "speed"].find((name) => !STANDARD_TIERS.has(text(body[name]))) ??
      Object.keys(body)
        .filter((name) => OTHER_PRICE.test(name) && body[name] !== null)
        .map((name) => printable(name.slice(0, 80)))[0],
  };
}

function decoded(sent: Buffer, encoding = "identity"): Buffer | undefined {
  if (encoding === "identity") return sent;
  try {
    return DECODERS.get(encoding)?.(sent, { maxOutputLength: LARGEST_REQUEST });
  } catch {
    return undefined;
  }
}
