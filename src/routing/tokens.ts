import {
  CONDITIONS,
  COUNTED,
  HEDGES,
  ISSUE_NOUNS,
  isKnown,
  LOADED_QUOTE,
  NEGATORS,
  PREPOSITIONS,
  QUOTE,
  REF,
  TIMES,
  VERBS,
  wordSet,
} from "./lexicon.ts";
import { type Mention, mentionIn } from "./mentions.ts";
import { LETTER, type Passage, passagesOf } from "./quotation.ts";
import { corrected } from "./spelling.ts";
import { SYNONYMS } from "./synonyms.ts";

export interface Token {
  /** One of the grammar's words where there is one, and otherwise what was typed, in lower case. */
  word: string;
  /** Empty where this came out of the same typed word as the token before. */
  typed: string;
  mention?: Mention;
}

/** A line break, one that starts an item of a list, and the start of a quotation that never ends. */
export const [LINE, ITEM, UNCLOSED] = ["\n", "\n-", '"…'];

const EMOJI = /[\u2600-\u27bf\u{1f300}-\u{1faff}]/u;

const PIECE = new RegExp(
  [
    /(?<item>(?:^|\n)[ \t]*(?:[-*•]|\d{1,2}[.)])(?=[ \t]))/.source,
    /[hH][tT]{2}[pP][sS]?:\/\/[^\s<>()[\],]+/.source,
    /[wW]\/[oO]?(?=\s)|\/[sS]\b|->|=>|&&|\.{2,}|:[\w+]{2,30}:/.source,
    `(?:--|[@#!])?${LETTER}+(?:[-_'/#!.]${LETTER}+)*`,
    /[\n.,;:!?()&+→—–%-]/.source,
    EMOJI.source,
  ].join("|"),
  "gu",
);

const PUNCTUATION: Record<string, string> = { "!": ".", ";": ".", "(": ",", ")": ",", "—": ",", "–": ",", "-": "," };

const CONTRACTIONS: Record<string, string> = {
  "can't": "can not",
  cant: "can not",
  cannot: "can not",
  "won't": "will not",
  wont: "will not",
  dont: "do not",
  "do'nt": "do not",
  isnt: "is not",
  doesnt: "does not",
  didnt: "did not",
  hasnt: "has not",
  arent: "are not",
  shouldnt: "should not",
  "let's": "let us",
  lets: "let us",
  im: "i am",
  ill: "i will",
  ive: "i have",
  its: "it is",
  whats: "what is",
  hows: "how is",
  thats: "that is",
  theres: "there is",
  youre: "you are",
  gonna: "going to",
  lemme: "let me",
  u: "you",
  ya: "you",
};
const ENDINGS: Record<string, string> = {
  "n't": "not",
  "'ll": "will",
  "'ve": "have",
  "'re": "are",
  "'m": "am",
  "'d": "would",
};
const TAKES_IS = wordSet("it that what how there where who here he she everything nothing ci");

/** The words in one typed word: "don't", "pr#12" and "re-review" are two each. */
function wordsIn(typed: string): string[] {
  const word = typed.toLowerCase();
  if (Object.hasOwn(CONTRACTIONS, word)) return CONTRACTIONS[word]?.split(" ") ?? [];
  if (/^[a-z]+$/.test(word)) return [corrected(word)];
  if (isKnown(word)) return [word];
  const [, stem, ending = ""] = /^([^']+?)(n't|'(?:ll|ve|re|m|d|s))$/.exec(word) ?? [];
  if (stem) return [...wordsIn(stem), ENDINGS[ending] ?? (TAKES_IS.has(stem) ? "is" : "'s")];
  const [, noun, number] = /^(pr|mr|issue|bug|gh)-?([#!]?\d+)$/.exec(word) ?? [];
  if (noun && number) return noun === "gh" ? [number] : [noun, number];
  if (/^(?:origin|upstream)\//.test(word)) return ["main"];
  const steps = word.split("/");
  if (steps.length > 1 && steps.every((step) => VERBS.has(step))) return steps.join(" and ").split(" ");
  const parts = word.split("-");
  return parts.length > 1 && parts.every((part) => part && isKnown(part)) ? parts : [word];
}

function scan(text: string): Token[] {
  const tokens: Token[] = [];
  for (const { 0: piece, groups } of text.matchAll(PIECE)) {
    const typed = piece.includes("://") ? piece.slice(0, piece.search(/(?<![.!?:;])[.!?:;]*$/)) : piece;
    const mention = mentionIn(typed);
    if (groups?.item) tokens.push({ word: ITEM, typed: "" });
    else if (mention) tokens.push({ word: REF, typed, mention });
    else if (typed.startsWith("..")) tokens.push({ word: ",", typed });
    else if (Object.hasOwn(PUNCTUATION, typed)) tokens.push({ word: PUNCTUATION[typed] ?? "", typed });
    else if (isKnown(typed) || !(EMOJI.test(typed) || /^:.+:$/.test(typed))) {
      for (const [index, word] of wordsIn(typed).entries()) {
        const part = mentionIn(word);
        tokens.push({ word: part ? REF : word, typed: index ? "" : typed, mention: part });
      }
    }
    if (typed !== piece)
      tokens.push({ word: piece.includes("?", typed.length) ? "?" : piece.endsWith(":") ? ":" : ".", typed: "" });
  }
  return tokens;
}

/** Each phrase under its first word. They are split into words only when needed, which keeps a start short. */
const PHRASES = new Map<string, { phrase: string; meaning: string; words?: string[] }[]>();
for (const [meaning, phrases] of Object.entries(SYNONYMS)) {
  for (const phrase of phrases.split(/,\s+/)) {
    const first = phrase.split(" ", 1)[0] ?? "";
    if (!PHRASES.get(first)?.push({ phrase, meaning })) PHRASES.set(first, [{ phrase, meaning }]);
  }
}

function longestPhraseAt(tokens: Token[], at: number): { length: number; meaning?: string } {
  let longest: { length: number; meaning?: string } = { length: 1 };
  for (const entry of PHRASES.get(tokens[at]?.word ?? "") ?? []) {
    entry.words ??= entry.phrase.split(" ");
    const { words, meaning } = entry;
    if (words.length >= longest.length && words.every((word, offset) => tokens[at + offset]?.word === word))
      longest = { length: words.length, meaning };
  }
  return longest;
}

function foldSynonyms(tokens: Token[]): Token[] {
  const folded: Token[] = [];
  for (let at = 0; at < tokens.length; ) {
    const { length, meaning } = longestPhraseAt(tokens, at);
    const phrase = tokens.slice(at, at + length);
    at += length;
    if (meaning === undefined) folded.push(...phrase);
    for (const [index, word] of meaning?.split(" ").entries() ?? [])
      folded.push({
        word,
        typed: index ? "" : spell(phrase),
        mention: word === REF ? phrase.at(-1)?.mention : undefined,
      });
  }
  return folded;
}

const NUMBER_LABELS = wordSet("number no num id");
const QUANTIFYING = wordSet("the a an all these those my our last first top next than version line port step");

const NUMBERED_THINGS =
  wordSet(`order invoice receipt payment transaction customer user account tenant product sku line row column
  step item point option rule attempt chapter page figure slot room table`);
const COLOURING = /colou?r|background|border|shade|^(?:hex|bg|fill|stroke|tint|accent|grey|gray|black|white|blue)$/;
const LEADING_TO_VALUE = wordSet("to from is be");

/**
 * "order #4521" and "make the border #333" name nothing on a forge. "the settings page #45" and "the background
 * worker #412" do, and without their number a request would fall on the current branch's change.
 */
function namesSomethingElse(tokens: Token[], at: number): boolean {
  const { typed = "" } = tokens[at] ?? {};
  if (!/^#\d+$/.test(typed)) return false;
  const earlier = tokens.slice(Math.max(0, at - 5), at).map((token) => token.typed.toLowerCase());
  const last = earlier.at(-1) ?? "";
  const isDescribed =
    earlier.slice(-4, -2).includes("the") && !earlier.slice(-3).some((word) => PREPOSITIONS.has(word));
  const isColour =
    /^#(?:\d{3}|\d{6})$/.test(typed) &&
    (LEADING_TO_VALUE.has(last) ? earlier : [last]).some((word) => COLOURING.test(word));
  return typed.startsWith("#0") || (NUMBERED_THINGS.has(last) && !isDescribed) || isColour;
}

/** Decides which plain numbers name something, and what: "pr 12" and "merge 12" do, "the 3 tests" and "react to 19" do not. */
function settleNumbers(tokens: Token[]): Token[] {
  const wordAt = (index: number) => tokens[index]?.word ?? ".";
  const isFamiliar = (word: string) => isKnown(word) || !/^\w/.test(word);
  return tokens.flatMap((token, at) => {
    const { mention } = token;
    const [before, after] = [wordAt(at - 1), wordAt(at + 1)];
    if (NUMBER_LABELS.has(token.word) && after === REF && (before === "pr" || ISSUE_NOUNS.has(before))) return [];
    if (!mention) return token;
    const noun = NUMBER_LABELS.has(before) ? wordAt(at - 2) : before;
    const kind = noun === "pr" || noun === "prs" ? "change" : ISSUE_NOUNS.has(noun) ? "issue" : undefined;
    if (!kind && namesSomethingElse(tokens, at)) return { word: mention.ref.slice(1), typed: token.typed };
    if (kind || !/^\d+$/.test(mention.ref)) return { ...token, mention: { ...mention, kind: mention.kind ?? kind } };
    const counts = QUANTIFYING.has(before) || (COUNTED.has(after) && after !== "failed" && !VERBS.has(before));
    const belongsToName =
      (at > 1 && !isFamiliar(before)) || (/^(?:to|at|by)$/.test(before) && !isFamiliar(wordAt(at - 2)));
    return counts || belongsToName ? { word: mention.ref, typed: token.typed } : token;
  });
}

const LOADED = wordSet(NEGATORS, CONDITIONS, HEDGES, TIMES);

function tokensIn({ kind, text }: Passage, index: number): Token[] {
  if (kind === "block") return [{ word: ".", typed: "" }];
  // Only the request's own start is the start of a line.
  const tokens = scan(index > 0 ? `\0${text}` : text);
  if (kind === "plain") return tokens;
  if (kind === "open") return [{ word: UNCLOSED, typed: "" }, ...tokens];
  // People put a name in backticks without quoting anyone.
  if (tokens.length === 1 && (tokens[0]?.mention || /^(?:main|master|develop)$/.test(text))) return tokens;
  return [
    { word: foldSynonyms(tokens).some(({ word }) => LOADED.has(word)) ? LOADED_QUOTE : QUOTE, typed: `"${text}"` },
  ];
}

export function tokenise(request: string): Token[] {
  const text = request
    .replaceAll("´", "'")
    .normalize("NFKC")
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g, "")
    // Struck-out words are taken back.
    .replace(/(?<!~)~~(?!~)/g, '"')
    .trim();
  return settleNumbers(foldSynonyms(passagesOf(text).flatMap(tokensIn)));
}

/** The tokens as they were typed, give or take spacing. */
export function spell(tokens: Token[]): string {
  return tokens
    .flatMap(({ typed }) => typed || [])
    .join(" ")
    .replace(/ (?=[,.;:?)])/g, "");
}
