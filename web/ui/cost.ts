import type { Spending } from "../../src/store/usage.ts";
import { compact, money } from "./format.ts";

/** Dollars where all of it has a price, and tokens otherwise. */
export function costOf({ usd, tokens, models }: Spending): string {
  return usd !== null && models.every(({ billing }) => billing === "priced") ? money(usd) : `${compact(tokens)} tokens`;
}
