import type { MergeMethod } from "../roles/forge.ts";
import type { Authority } from "./authority.ts";
import { has } from "./clauses.ts";
import { wordSet } from "./lexicon.ts";
import { METHODS } from "./merge-phrase.ts";
import type { Reading } from "./reading.ts";
import { spell } from "./tokens.ts";

export interface MergeTerms {
  when: "now" | "green";
  method: MergeMethod | null;
  /** The branch that the user expects it to land in. A change with another base is not what they meant. */
  into: string | null;
  deleteBranch: boolean;
  /** The repository's validation is to pass first, as in "run the tests and merge". */
  validate: boolean;
  /** The words that gave the authority. */
  words: string;
}

const OUTCOMES = wordSet("ci green passed");

/** "when it is ready" and "if CI passes" wait for the checks. "if it is ready" asks how things stand. */
const waits = (condition: Reading) =>
  (condition.conjunction !== "if" && condition.conjunction !== "unless") || has(condition, OUTCOMES);

export const deletesBranch = ({ mood, words }: Reading) =>
  mood === "order" &&
  /^(?:delete|remove|simplify|clean) (?:the |its |my )?(?:(?:source|head|remote|feature) )?branch\b/.test(
    words.join(" "),
  );

export const runsTests = ({ mood, words }: Reading) =>
  mood === "order" &&
  /^(?:run (?:all )?(?:the |its )?(?:unit )?ci|test|validate)(?: on| for)?(?: it| #)?(?: locally| first)?$/.test(
    words.join(" "),
  );

/** A clause of its own may give the method: "merge 12 (squash)", "squash 12 and merge it". */
export const methodIn = ({ mood, intent, words }: Reading) =>
  mood === "order" && !intent ? words.map((word) => METHODS.get(word)).find(Boolean) : undefined;

export function termsOf({ order, conditions, preparation }: Authority, own: Reading[]): MergeTerms {
  const spoken = new Set<Reading>([order, ...conditions]);
  const [, into = null] =
    /\b(?:into|onto|to|on) (?:the )?(main|master|develop|dev|(?:release|stable)\S*)/i.exec(spell(order.tokens)) ?? [];
  return {
    when: order.merge.whenGreen || conditions.some(waits) ? "green" : "now",
    method: order.merge.method ?? own.map(methodIn).find(Boolean) ?? null,
    into,
    deleteBranch: own.some(deletesBranch),
    validate: preparation.some(runsTests),
    words: spell(own.filter((clause) => spoken.has(clause)).flatMap(({ tokens }) => tokens)),
  };
}
