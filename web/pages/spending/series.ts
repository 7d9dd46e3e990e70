import type { DayOfUsage } from "../../../src/store/daily-usage.ts";

export type Measure = "usd" | "tokens";

const AMOUNTS = ["calls", "tokens", "usd", "unpricedTokens", "subscriptionTokens"] as const;

export type Total = Record<(typeof AMOUNTS)[number], number>;

/** Any beyond these share the last colour. */
export const COLOURS = 6;

export function totalOf(lines: DayOfUsage[]): Total {
  const sums = AMOUNTS.map((amount) => [amount, lines.reduce((sum, line) => sum + line[amount], 0)]);
  return Object.fromEntries(sums);
}

/** The largest first. */
export function seriesOf(lines: DayOfUsage[], measure: Measure) {
  return [...Map.groupBy(lines, ({ name }) => name)]
    .map(([name, own]) => ({ name, lines: own, ...totalOf(own) }))
    .sort((a, b) => b[measure] - a[measure] || b.tokens - a.tokens)
    .map((series, rank) => ({ ...series, colour: Math.min(rank, COLOURS) }));
}

export type Series = ReturnType<typeof seriesOf>[number];

/** A round figure that is no less than `most`. */
export function axisTop(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most || 1));
  return ([1, 2, 3, 4, 5, 6, 8].find((factor) => factor * power >= most) ?? 10) * power;
}
