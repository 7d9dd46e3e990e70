import type { Price } from "../../roles/model-router.ts";
import { dearestToken } from "./cost.ts";

// Pure: whether a call fits a budget, and on what terms.

export interface Amount {
  tokens: number;
  usd: number;
}

export interface Demand {
  /** `most` is a bound that holds whatever the text, and is infinite when the provider adds input of its own. */
  input: { likely: number; most: number };
  /** The most for each answer. */
  output: number;
  answers: number;
  /** Absent when no money is at stake. */
  price: Price | undefined;
}

export interface Allowance {
  /** Set aside until the call ends. */
  hold: Amount;
  /** The most output that the call may have, for each answer. */
  output: number;
  /** The budget for which that is less than was asked. */
  short?: keyof Amount;
}

export type Allotment =
  ({ outcome: "go" } & Allowance) | { outcome: "wait" } | { outcome: "refuse"; short: keyof Amount };

/** A shorter answer than this is no use to an agent. */
const LEAST_OUTPUT = 256;

const FREE = { input: 0, output: 0 };

/** Zero times infinity is still nothing. */
const times = (tokens: number, rate: number) => (rate === 0 ? 0 : tokens * rate);

/**
 * Calls run side by side only while the worst that all of them could use fits. `left` is what has not been spent, and
 * `free` is the part of that which no call holds. A call whose worst does not fit waits until it is alone, and then goes
 * with its output limited to what is left.
 */
export function allot({ input, output, answers, price }: Demand, left: Amount, free: Amount): Allotment {
  const dearest = price ? dearestToken(price, input.most) : FREE;
  const worst = {
    tokens: input.most + answers * output,
    usd: times(input.most, dearest.input) + answers * output * dearest.output,
  };
  const hold = { tokens: Math.min(worst.tokens, left.tokens), usd: Math.min(worst.usd, left.usd) };
  if (worst.tokens <= free.tokens && worst.usd <= free.usd) return { outcome: "go", hold, output };

  const rates = price ? dearestToken(price, input.likely) : FREE;
  const afterInput = { tokens: left.tokens - input.likely, usd: left.usd - input.likely * rates.input };
  const room = {
    tokens: afterInput.tokens / answers,
    usd: afterInput.usd < 0 ? -1 : rates.output === 0 ? Infinity : afterInput.usd / rates.output / answers,
  };
  const short = (["tokens", "usd"] as const).find((unit) => room[unit] < Math.min(output, LEAST_OUTPUT));
  if (short) return { outcome: "refuse", short };
  if (free.tokens < left.tokens || free.usd < left.usd) return { outcome: "wait" };
  const tighter = room.usd < room.tokens ? "usd" : "tokens";
  if (output <= room[tighter]) return { outcome: "go", hold, output };
  return { outcome: "go", hold, output: Math.floor(room[tighter]), short: tighter };
}
