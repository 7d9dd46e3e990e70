import { z } from "zod";
import { Failure } from "../../platform/failure.ts";
import type { Price, Rates } from "../../roles/model-router.ts";
import type { ForgeCall, ForgeClient } from "../../roles/provider.ts";
import { readJson } from "../forge-calls.ts";

export const tokenCount = z.int().positive().optional().catch(undefined);

/** Routers give dollars for one token, as a number or a string. A negative one means that it varies. */
export const perMillion = z
  .union([z.number(), z.string().min(1).transform(Number)])
  .pipe(z.number().nonnegative())
  .transform((each) => Number((each * 1e6).toPrecision(12)))
  .optional()
  .catch(undefined);

export function ratesIfKnown({ input, output, ...cache }: Partial<Rates>): Rates | undefined {
  return input === undefined || output === undefined ? undefined : { input, output, ...cache };
}

/** A price has one tier for long calls. Of several it takes the first threshold and the dearest rates, so as not to fall short. */
export function tiered(
  usual: Rates | undefined,
  tiers: (Partial<Rates> & { aboveTokens: number })[],
): Price | undefined {
  const priced = tiers.filter(({ input }) => input);
  const [dearest] = priced.toSorted((a, b) => (b.input ?? 0) - (a.input ?? 0));
  if (!usual || !dearest) return usual;
  const aboveTokens = Math.min(...priced.map((tier) => tier.aboveTokens));
  const { input = usual.input, output = usual.output } = dearest;
  return { ...usual, long: { ...dearest, input, output, aboveTokens } };
}

export async function readListing<T>(client: ForgeClient, call: ForgeCall, schema: z.ZodType<T>): Promise<T> {
  const listing = await readJson(client, call, schema);
  if (listing) return listing;
  throw new Failure({
    code: "no-catalogue",
    message: `There is no list of models at ${call.url}.`,
    fix: "Sign in again with the router's whole address: purser login HOST[:PORT][/PREFIX] --provider NAME",
  });
}
