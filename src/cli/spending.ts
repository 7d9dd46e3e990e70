import { counted } from "../platform/text.ts";
import type { Budget } from "../policy/grant.ts";
import type { Spending } from "../store/usage.ts";

const tokens = (count: number) => count.toLocaleString("en");
const dollars = (usd: number) =>
  `$${usd >= 1 ? usd.toFixed(2) : usd.toLocaleString("en", { minimumFractionDigits: usd > 0 ? 2 : 0, maximumFractionDigits: 6 })}`;

export function describeBudget(budget: Budget): string[] {
  return [...(budget.tokens ? [`${tokens(budget.tokens)} tokens`] : []), ...(budget.usd ? [dollars(budget.usd)] : [])];
}

/** Dollars where all of it has a price, and tokens otherwise. */
export function briefSpending({ usd, tokens: all, models }: Spending): string {
  return usd !== null && models.every(({ billing }) => billing === "priced") ? dollars(usd) : `${tokens(all)} tokens`;
}

export function describeSpending({ tokens: all, childTokens, models }: Spending): string {
  const sum = (of: (line: Spending["models"][number]) => number) => models.reduce((total, line) => total + of(line), 0);
  const billed = (billing: string) => [
    ...new Set(models.filter((line) => line.billing === billing).map(({ model }) => model)),
  ];
  const [calls, cached, estimated] = [
    sum((line) => line.calls),
    sum((line) => line.cacheRead),
    sum((line) => line.estimatedCalls),
  ];
  const parts = [
    cached && `${tokens(cached)} from the cache`,
    childTokens && `${tokens(childTokens)} by children`,
  ].filter(Boolean);
  const cost = [
    billed("priced").length > 0 && dollars(sum((line) => line.usd ?? 0)),
    billed("unknown").length > 0 && `an unknown cost for ${billed("unknown").join(", ")}`,
    billed("subscription").length > 0 && "on a subscription",
  ].filter(Boolean);
  return [
    `${tokens(all)} tokens${parts.length > 0 ? ` (${parts.join(", ")})` : ""} in ${counted(calls, "model call")}`,
    cost.join(" and "),
    ...(estimated > 0 ? [`${estimated} estimated`] : []),
  ].join(", ");
}
