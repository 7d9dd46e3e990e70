import {
  AUXILIARIES,
  CHECK_WORDS,
  CONDITIONS,
  CONNECTORS,
  DELEGATING,
  FILLERS,
  FINITE,
  GOOD,
  isKnown,
  MERGE_VERBS,
  NEGATORS,
  PEOPLE,
  PREPOSITIONS,
  QUESTION_WORDS,
  REF,
  VERBS,
  type Words,
  wordSet,
} from "./lexicon.ts";
import type { Mention } from "./mentions.ts";
import { ITEM, LINE, type Token, UNCLOSED } from "./tokens.ts";

export type Mood =
  /** "merge it", "can you merge it?" */
  | "order"
  /** "I want to merge it", which does not say who is to do it. */
  | "wish"
  | "question"
  | "negated"
  /** "CI is green", "I'll merge it", and anything that is not understood. */
  | "statement"
  /** What someone said, or is to be told. */
  | "reported"
  /** "when CI is green" */
  | "condition"
  /** "because we release today" */
  | "reason"
  /** "ok", "thanks", "#12" */
  | "aside";

export interface Clause {
  tokens: Token[];
  /** The punctuation and connectors between it and the clause before. */
  joins: string[];
  /** Its words without the fillers and names that lead in. In an order, the first is the verb. */
  words: string[];
  mentions: Mention[];
  mood: Mood;
  /** For a condition: if, when, unless and so on. */
  conjunction?: string;
  sentence: number;
  /** It may have been pasted in, so it can take authority away and never give any. */
  pasted: boolean;
}

export const has = ({ words }: Pick<Clause, "words">, wanted: Words) => words.some((word) => wanted.has(word));

export const isOrder = ({ mood }: Clause) => mood === "order" || mood === "wish";

export const says = ({ tokens }: Clause, wanted: string) => tokens.some(({ word }) => word === wanted);

export const joinedBy = ({ joins }: Clause, ...wanted: string[]) => joins.some((join) => wanted.includes(join));

/** A word that Purser does not know may name a check, as in "the integration tests". */
export const isAboutChecks = ({ words }: Pick<Clause, "words">) =>
  words.every((word, at) => CHECK_WORDS.has(word) || (words[at + 1] === "ci" && !isKnown(word) && word !== "manual"));

const SENTENCE_ENDS = wordSet(". ?", new Set([LINE, ITEM]));
const SEPARATORS = wordSet(SENTENCE_ENDS, CONNECTORS, ", :", UNCLOSED);
const OPENERS = wordSet(CONDITIONS, "because without");
const OBJECT_STARTS = wordSet(`${REF} it this that the pr`);
const NOUNS = wordSet("review rereview security prd bugreport status");
const NAMING = wordSet(`${REF} pr issue`);

/** People leave the comma out of "when green merge it" and "lgtm ship it". */
function startsUnmarkedOrder(tokens: Token[], at: number, opener: string): boolean {
  const [before = "", word = "", after = "."] = [at - 1, at, at + 1].map((index) => tokens[index]?.word);
  if (AUXILIARIES.has(opener) || QUESTION_WORDS.has(opener) || NEGATORS.has(opener)) return false;
  if (!GOOD.has(before) && !(before === "hey" && GOOD.has(tokens[at - 2]?.word ?? ""))) return false;
  if (word === "please" || word === "go" || word === "just") return VERBS.has(after);
  return MERGE_VERBS.has(word) && (CONDITIONS.has(opener) || OBJECT_STARTS.has(after));
}

function split(tokens: Token[]): Clause[] {
  const clauses: Clause[] = [];
  let joins: string[] = [];
  let sentence = 0;
  for (const [at, typed] of tokens.entries()) {
    // A last "then" points back, as in "the freeze ends on Friday, merge it then".
    const token =
      typed.word === "then" && SENTENCE_ENDS.has(tokens[at + 1]?.word ?? ".")
        ? { ...typed, word: "thereafter" }
        : typed;
    const { word } = token;
    const [before, after, afterThat] = [at - 1, at + 1, at + 2].map((index) => tokens[index]?.word);
    const listsRefs =
      (word === "and" || word === ",") &&
      before === REF &&
      after === REF &&
      !FINITE.has(afterThat ?? "") &&
      !afterThat?.startsWith("supersede");
    if (SEPARATORS.has(word) && !listsRefs) {
      if (!joins.includes(word)) joins.push(word);
      if (SENTENCE_ENDS.has(word)) sentence++;
      continue;
    }
    let clause = clauses.at(-1);
    if (clause && joins.length === 0 && startsUnmarkedOrder(tokens, at, clause.tokens[0]?.word ?? "")) joins = [","];
    if (!clause || joins.length > 0 || OPENERS.has(word)) {
      clause = { tokens: [], joins, words: [], mentions: [], mood: "aside", sentence, pasted: false };
      clauses.push(clause);
      joins = [];
    }
    clause.tokens.push(token);
    if (token.mention) clause.mentions.push(token.mention);
  }
  return clauses;
}

/** The mood that a clause has on its own, and the words that are left once that has been read. */
function readAlone({ tokens }: Clause): Pick<Clause, "mood" | "words" | "conjunction"> {
  const all = tokens.map(({ word }) => word);
  const start = all.findIndex((word) => !FILLERS.has(word));
  if (start < 0) return { mood: "aside", words: [] };
  let words = all.slice(start);
  if (all[0] === "thanks" && (all[1] === "for" || all[1] === "on")) return { mood: "aside", words };
  const named = words.findIndex((word) => !NAMING.has(word) && !FILLERS.has(word) && word !== "on" && word !== "for");
  if (named < 0) return { mood: "aside", words };
  // "#12 merge please" names its object first, and "#12 needs a review" is an order too.
  if (words.slice(0, named).includes(REF)) {
    const [verb = "", ...rest] = words.slice(named);
    if (VERBS.has(verb) && !FINITE.has(verb)) words = [verb, REF, ...rest];
    else if (verb === "needs") return { mood: "wish", words: ["need", ...rest] };
  }

  if (words[0] === "do" && VERBS.has(words[1] ?? "") && !MERGE_VERBS.has(words[1] ?? "") && !NOUNS.has(words[1] ?? ""))
    words = words.slice(1);
  // "would you merge it?" may be asking for an opinion, until it says please.
  if (words[0] === "would" && words[1] === "you" && (words.includes("please") || words.includes("thanks")))
    words = words.slice(2);
  if (
    words[0] === "check" &&
    words.slice(-2).join(" ") === "gets merged" &&
    /^(?:make|ensure)/i.test(tokens[start]?.typed ?? "")
  )
    words = ["get", ...words.slice(1, -2), "merged"];
  if (words[0] === "have" && all.includes("please") && words.includes("merged")) words = ["get", ...words.slice(1)];

  const [first = "", second = "", third = ""] = words;
  const rest = words.slice(1);
  if (CONDITIONS.has(first)) return { mood: "condition", conjunction: first, words: rest };
  if (first === "because") return { mood: "reason", words: rest };
  if (NEGATORS.has(first)) return { mood: "negated", words };
  if (first === "wish") return { mood: "wish", words: rest };
  if (
    QUESTION_WORDS.has(first) ||
    AUXILIARIES.has(first) ||
    (first === "do" && (PEOPLE.has(second) || second === "you"))
  )
    return { mood: "question", words };
  const isSubject = AUXILIARIES.has(second) || (second === REF && AUXILIARIES.has(third) && first !== "check");
  if (VERBS.has(first) && !isSubject) return { mood: "order", words };
  // "a thorough review of #12" has no verb, and still says what is wanted.
  const noun = words.slice(0, 3).findIndex((word) => NOUNS.has(word));
  const isFragment =
    noun > 0 &&
    !has({ words: words.slice(0, noun) }, PREPOSITIONS) &&
    !has({ words }, FINITE) &&
    !has({ words }, PEOPLE) &&
    !has({ words }, GOOD);
  return isFragment ? { mood: "wish", words: words.slice(noun) } : { mood: "statement", words };
}

const SAYING = wordSet("said");

/** Whether a verb inside the clause could be continued by the next: "I'll review it", "a script to rebase". */
function holdsVerb({ words, mood }: Clause): boolean {
  if (mood === "statement" || mood === "question") return words.some((word) => VERBS.has(word) && !FINITE.has(word));
  const isIntroduced = (at: number) =>
    /^(?:to|can|should|will|that|which)$/.test(words[at - 1] ?? "") ||
    (at === words.length - 1 && /^(?:for|of)$/.test(words[at - 1] ?? ""));
  return words.some((word, at) => at > 1 && VERBS.has(word) && word !== "finish" && isIntroduced(at));
}

/** A bare verb takes the mood of what it continues: "don't fix or merge", "I'll review it, then merge", "Bob said, merge it". */
function inherited(clause: Clause, previous: Clause, next: Clause | undefined): Mood | undefined {
  const continues = joinedBy(clause, "and", "or", "then") || says(clause, "thereafter");
  if (joinedBy(clause, "so") || (clause.sentence !== previous.sentence && !continues)) return undefined;
  if (previous.mood === "reported" || has(previous, SAYING)) return "reported";
  if (previous.mood === "order" && DELEGATING.has(previous.words[0] ?? "")) return "reported";
  if (joinedBy(clause, "but") || says(clause, "please") || says(clause, "go")) return undefined;

  const isPraise = has(previous, GOOD) && !holdsVerb(previous);
  switch (previous.mood) {
    case "negated": {
      const isListed =
        next !== undefined && (joinedBy(next, "or") || (joinedBy(next, "and") && clause.words.length === 1));
      return !says(clause, "just") && (continues || isListed) && previous.words[0] !== "without"
        ? "negated"
        : undefined;
    }
    case "wish":
      return "wish";
    case "question":
      return clause.sentence === previous.sentence && (continues || holdsVerb(previous)) ? "question" : undefined;
    case "statement":
      return (continues ? !isPraise : has(previous, INTENDING) && holdsVerb(previous)) ? "statement" : undefined;
    case "order":
    case "reason":
      return (previous.mood === "reason" || holdsVerb(previous)) && joinedBy(clause, "and", "or")
        ? "statement"
        : undefined;
    default:
      return undefined;
  }
}

const INTENDING = wordSet("will would should can could may must let usually always");

/** What may stand before a colon or a line break without turning the rest into an exhibit: "#12:", "LGTM", "hi,". */
const isPreamble = (clause: Clause) =>
  clause.mood === "aside" ||
  ((clause.mood === "statement" || clause.mood === "condition") && has(clause, GOOD) && isAboutChecks(clause));

/** One that ends the line before, as in "review it though", says nothing about whose words come next. */
const opensWithConnector = ({ joins }: Clause) =>
  joins.slice(joins.indexOf(LINE) + 1).some((join) => join === "and" || join === "then" || join === "but");

/** Nobody marks all that they paste. Once the request has begun, a colon or a new line starts text that may be anyone's. */
function markPasted(clauses: Clause[]): void {
  let [begun, listing, pasted] = [false, false, false];
  for (const [at, clause] of clauses.entries()) {
    const previous = clauses[at - 1];
    listing ||= !begun && joinedBy(clause, ITEM);
    const carriesOn = joinedBy(clause, ITEM) ? listing : opensWithConnector(clause);
    const breaks = joinedBy(clause, ":") || (joinedBy(clause, LINE, ITEM) && !carriesOn);
    const onlyNames = clause.mood === "aside" && !previous?.pasted && !joinedBy(clause, UNCLOSED);
    pasted ||= joinedBy(clause, UNCLOSED) || (begun && breaks);
    clause.pasted = pasted && !onlyNames;
    begun ||= !isPreamble(clause);
  }
}

export function clausesOf(tokens: Token[]): Clause[] {
  const clauses = split(tokens).map((clause) => ({ ...clause, ...readAlone(clause) }));
  const asked = new Set<number>();
  let sentence = 0;
  for (const { word } of tokens) {
    if (word === "?") asked.add(sentence);
    if (SENTENCE_ENDS.has(word)) sentence++;
  }
  for (const clause of clauses)
    if (says(clause, "please") || (says(clause, "would") && clause.mood === "order")) asked.delete(clause.sentence);

  let main: Clause | undefined;
  for (const [at, clause] of clauses.entries()) {
    const previous = clauses[at - 1];
    if (previous?.mood === "condition" && joinedBy(clause, "and", "or") && clause.mood !== "order") {
      Object.assign(clause, { mood: "condition", conjunction: previous.conjunction, joins: [] });
    }
    if (clause.mood === "statement" && joinedBy(clause, "so") && previous?.mood === "order") clause.mood = "reason";
    if (clause.mood === "order" && main) clause.mood = inherited(clause, main, clauses[at + 1]) ?? "order";
    const isLast = clauses[at + 1]?.sentence !== clause.sentence;
    if (
      asked.has(clause.sentence) &&
      (clause.mood === "order" || clause.mood === "wish" || (clause.mood === "statement" && isLast))
    )
      clause.mood = "question";
    if (clause.mood !== "condition" && clause.mood !== "aside") main = clause;
  }
  markPasted(clauses);
  return clauses;
}
