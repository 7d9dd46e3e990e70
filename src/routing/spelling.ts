import { isSlipFor } from "../platform/slips.ts";
import { isKnown, wordSet } from "./lexicon.ts";

/** Only the words that choose a workflow are worth correcting. Shorter ones have too many neighbours. */
const KEYWORDS = [
  ...wordSet(`merge squash rebase review rereview status watch monitor simplify conflicts conflict resolve address comments feedback security
  vulnerabilities implement investigate research supersede superseded restack stack triage breakdown requirements issue issues update upgrade
  please checks green failing request overtake inbox pipeline`),
];

/** English words that are one slip away from a keyword. */
const REAL_WORDS = wordSet("mere filing flailing issued issuers resole sack stats statue statues stratus impalement");

export function corrected(typed: string): string {
  if (typed.length < 4 || isKnown(typed) || REAL_WORDS.has(typed)) return typed;
  return KEYWORDS.find((word) => isSlipFor(typed, word)) ?? typed;
}
