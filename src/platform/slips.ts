const KEY_ROWS = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];

function areNeighbours(a: string, b: string): boolean {
  const [first, second] = [a, b].map((key) => {
    const row = KEY_ROWS.findIndex((keys) => keys.includes(key));
    return { row, column: (KEY_ROWS[row]?.indexOf(key) ?? Number.NaN) + row / 2 };
  });
  return !!first && !!second && Math.abs(first.row - second.row) <= 1 && Math.abs(first.column - second.column) <= 1;
}

/** Two letters swapped, one dropped or added, or the key beside the right one. A new ending or beginning is another word. */
export function isSlipFor(typed: string, word: string): boolean {
  if (Math.abs(typed.length - word.length) > 1) return false;
  let at = 0;
  while (at < word.length && typed[at] === word[at]) at++;
  const restMatches = (inTyped: number, inWord: number) => typed.slice(at + inTyped) === word.slice(at + inWord);
  if (at === word.length) return typed[at] === word.at(-1);
  if (typed[at] === word[at + 1] && typed[at + 1] === word[at] && restMatches(2, 2)) return true;
  if (at === 0) return false;
  return (
    restMatches(0, 1) || restMatches(1, 0) || (restMatches(1, 1) && areNeighbours(typed.charAt(at), word.charAt(at)))
  );
}

const plain = (word: string) => word.toLowerCase().replace(/[-_\s]/g, "");

/** The known word that was probably meant: the same but for case and dashes, one slip away, or one that starts alike. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const given = plain(typed);
  const resemblances = [
    (word: string) => word === given,
    (word: string) => isSlipFor(given, word),
    (word: string) => Math.min(word.length, given.length) > 2 && (word.startsWith(given) || given.startsWith(word)),
  ];
  return resemblances.map((resembles) => known.find((word) => resembles(plain(word)))).find(Boolean);
}

/** A sentence to put before a fix, or nothing. Only a known word is ever repeated, so `typed` may be a secret. */
export function didYouMean(typed: string, known: readonly string[], before = ""): string {
  const meant = nearest(typed, known);
  return meant ? `Did you mean ${before}${meant}? ` : "";
}
