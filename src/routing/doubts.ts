import { shorten } from "../platform/text.ts";
import type { Authority } from "./authority.ts";
import { has, isOrder } from "./clauses.ts";
import { MERGE_WORDS, REF, wordSet } from "./lexicon.ts";
import type { Mention } from "./mentions.ts";
import { deletesBranch, methodIn, runsTests } from "./merge-terms.ts";
import { mergesChange, type Reading } from "./reading.ts";
import { explicitMentionsIn } from "./targets.ts";
import { spell } from "./tokens.ts";
import { isStep, WORKFLOWS, type Workflow } from "./workflows.ts";

// What the user is told, or asked, about the parts of a request that will not be acted on.

const excerpt = ({ tokens }: Reading) => shorten(spell(tokens), 80);

export function whyWithheld(readings: Reading[], authority: Authority | undefined): string | null {
  if (authority?.objection) return `"${excerpt(authority.objection)}" may take the merge back or put it off.`;
  const clause = readings.find((reading) =>
    reading.merge ? mergesChange(reading) || reading.merge.object === "unclear" : has(reading, MERGE_WORDS),
  );
  if (!clause) return null;
  if (clause.pasted) return `"${excerpt(clause)}" follows a colon, a quote or a line break, so it may be pasted text.`;
  const isNear = clause.mood === "order" && clause.merge;
  return `"${excerpt(clause)}" is not ${isNear ? "plainly an order to merge a change now" : "an order to merge"}.`;
}

/** Orders that are met by doing nothing, or by the report at the end. */
const NEEDING_NOTHING = wordSet("skip ignore keep leave stop wait ask notify need push commit");

/** No other workflow's work takes these in. */
const STANDING_ALONE = wordSet("supersede overtake prd breakdown qa-intake triage update");

function takesIn(workflow: Workflow, intent: Workflow): boolean {
  if (intent === workflow) return true;
  return intent === "watch" ? WORKFLOWS[workflow].mode !== "review" : !STANDING_ALONE.has(intent);
}

export function leftOutOf(workflow: Workflow, own: Reading[], granted: Authority | undefined): string[] {
  const prepared = new Set(granted?.preparation ?? own);
  const isCovered = (order: Reading) =>
    order.merge?.object === "unclear" ||
    mergesChange(order) ||
    NEEDING_NOTHING.has(order.words[0] ?? "") ||
    (order.intent !== undefined && prepared.has(order) && takesIn(workflow, order.intent)) ||
    (granted !== undefined && prepared.has(order) && runsTests(order)) ||
    (granted !== undefined && (deletesBranch(order) || methodIn(order) !== undefined));
  return own
    .filter((clause) => clause.mood === "order" && !isCovered(clause))
    .slice(0, 10)
    .map(excerpt);
}

/** What a remark such as "#12 has conflicts" may be hinting at. */
const HINTS: [word: string, Workflow][] = [
  ["conflicts", "conflicts"],
  ["failed", "fix"],
  ["feedback", "fix"],
  ["bug", "qa-intake"],
  ["abandoned", "overtake"],
];

export function alternativesTo(workflow: Workflow, readings: Reading[], target: Mention | undefined): Workflow[] {
  const own = readings.filter(({ pasted }) => !pasted);
  // Only the forge knows whether the number in "fix #12" is a change or an issue.
  if (workflow === "fix")
    return !target?.kind && own.some(({ words }) => words.join(" ") === `fix ${REF}`) ? ["implement"] : [];
  if ((workflow !== "status" && workflow !== "none") || own.some(({ intent }) => intent)) return [];

  const guesses = new Set<Workflow>();
  const nearlyMerges = (clause: Reading) =>
    (clause.mood === "wish" && mergesChange(clause)) || (isOrder(clause) && clause.merge?.object === "unclear");
  if (workflow === "status" && own.some(nearlyMerges)) guesses.add("merge");
  if (target?.kind === "issue") guesses.add("research").add("implement");
  for (const [word, hinted] of HINTS)
    if (own.some(({ mood, words }) => mood === "statement" && words.includes(word))) guesses.add(hinted);
  for (const { pasted, intent } of readings)
    if (pasted && intent && intent !== workflow && intent !== "none") guesses.add(intent);
  return [...guesses].slice(0, 3);
}

interface Routed {
  workflow: Workflow;
  readings: Reading[];
  targets: Mention[];
  granted: Authority | undefined;
  alternatives: Workflow[];
}

export function questionAbout({ workflow, readings, targets, granted, alternatives }: Routed): string | null {
  if (workflow === "supersede")
    return targets.length === 2 ? null : "Which change is to be closed, and which one replaces it?";
  const [target] = targets;
  const writesToChange = granted !== undefined || isStep(workflow) || workflow === "overtake";
  if (targets.length > 1 && (writesToChange || workflow === "implement"))
    return `A request has one target. Which of ${shorten(targets.map(({ ref }) => ref).join(", "), 200)} comes first?`;

  // Left alone, each of these would fall on the current branch's change, or on an issue.
  const isDescribed = granted?.order.merge.object === "described";
  const isIssue = target?.kind === "issue";
  const hasOtherNumber = readings.some(({ tokens }) => tokens.some(({ typed }) => /^#\d+$/.test(typed)));
  const isNamedElsewhere = !target && (hasOtherNumber || explicitMentionsIn(readings).length > 0);
  if (writesToChange && workflow !== "implement" && (isDescribed || isIssue || isNamedElsewhere))
    return "Which change do you mean? Give its number or URL with the order.";

  if (workflow === "fix" || alternatives.length === 0) return null;
  return `Do you want Purser to ${alternatives.map((other) => WORKFLOWS[other].summary).join(", or ")}?`;
}
