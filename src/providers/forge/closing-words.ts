const MOST_CLOSED_ISSUES = 20;

const CODE = /```.*?```|`[^`\n]*`/gs;
const CLOSES = /(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d{1,9})\b/gi;

const MENTIONS = /(?<!&)#([1-9]\d{0,9})\b/g;

/** Every number written as `#7`, outside code. */
export function numbersMentionedIn(text: string): string[] {
  return [...new Set([...text.replace(CODE, "").matchAll(MENTIONS)].flatMap(([, number]) => number ?? []))];
}

/** The numbers that follow a word such as "Fixes", outside code. For a forge that does not say what a change closes. */
export function numbersClosedBy(title: string, description: string): number[] {
  const named = [...`${title}\n${description}`.replace(CODE, "").matchAll(CLOSES)].map(([, number]) => Number(number));
  return [...new Set(named)].slice(0, MOST_CLOSED_ISSUES);
}
