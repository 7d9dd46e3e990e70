import { z } from "zod";
import type { ForgeClient, Secret } from "./provider.ts";

/** Anthropic's Messages, OpenAI's Responses and Chat Completions, and Google's generateContent. */
export const PROTOCOLS = ["messages", "responses", "chat", "gemini"] as const;

export type Protocol = (typeof PROTOCOLS)[number];

/** `default` is for agents. The others are for Purser's own calls. */
export const PURPOSES = ["default", "title", "decision"] as const;

export type Purpose = (typeof PURPOSES)[number];

/**
 * For each protocol that a router speaks, the base URL as that protocol's own SDK takes it, with no final slash:
 * `messages` ends before `/v1`, `responses` and `chat` end with it, and `gemini` ends before `/v1beta`.
 */
export type BaseUrls = Partial<Record<Protocol, string>>;

/** US dollars for a million tokens. Cached tokens with no rate of their own cost what input does. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface Price extends Rates {
  /** The rates for the whole of a call whose input is longer than this. */
  long?: Rates & { aboveTokens: number };
}

export interface Model {
  id: string;
  /** Absent when it is unknown, which is never the same as free. */
  price?: Price;
  contextTokens?: number;
  maxOutputTokens?: number;
}

/** A provider that serves models. One instance serves one connection. */
export interface ModelRouter {
  readonly baseUrls: BaseUrls;
  /** The models that the credential can use. Throws a `Failure` when the router gives no clear answer. */
  catalogue(client: ForgeClient): Promise<Model[]>;
  /** Present for a vendor's own API, whose catalogue has no prices: what the vendor has published of a model. */
  published?(id: string): Model;
  /** Whether this credential's calls are paid for by a subscription, and not by the token. */
  isSubscription?(secret: Secret): boolean;
  /** It rejects a request that limits the reply's length. */
  readonly refusesOutputLimit?: boolean;
}

/** What a request's path says of a model call. */
export interface Inference {
  protocol: Protocol;
  /** Only `count` is free, and only `generate` takes a limit on its output. */
  kind: "generate" | "compact" | "embed" | "count";
  /** These two are in the body, unless the protocol puts them in the path. */
  model?: string;
  streamed?: boolean;
}

export interface ModelWanted {
  /** `default` unless given. */
  purpose?: Purpose;
  /** As typed after `--model`: `MODEL`, or `ROUTER:MODEL`. It takes the place of the purpose's model. */
  model?: string;
  /** The connections to choose among, where the user has named some. */
  connections?: string[];
  /** What the caller speaks. Only a router with one of these is chosen. */
  protocols?: readonly Protocol[];
}

export interface ModelChoice {
  /** The name to put among a grant's `connectors`. */
  connection: string;
  /** Undefined when the user has chosen none and the router is a vendor's own, whose agent has its own default. */
  model: string | undefined;
  /** Those that both the router and the caller speak, in the caller's order. */
  protocols: Protocol[];
  baseUrls: BaseUrls;
}

export function protocolsOf(baseUrls: BaseUrls): Protocol[] {
  return PROTOCOLS.filter((protocol) => baseUrls[protocol] !== undefined);
}

/** A snapshot's name without its date, which is the name that people use. */
export function undated(id: string): string {
  return id.replace(/-\d{4}-?\d\d-?\d\d$/, "");
}

const rate = z.number().nonnegative();

/** A price as users write one in config.toml. */
export const priceSchema = z
  .strictObject({ input: rate, output: rate, cache_read: rate.optional(), cache_write: rate.optional() })
  .transform(
    ({ cache_read, cache_write, ...rest }): Price => ({ ...rest, cacheRead: cache_read, cacheWrite: cache_write }),
  );
