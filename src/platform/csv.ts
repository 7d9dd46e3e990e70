/**
 * Where a spreadsheet would begin to run a formula. One that parts cells at a semicolon or a tab sees our quotes as
 * text, so to it a cell also starts after either of those, and after a line break.
 */
const BEFORE_A_FORMULA = /(?<=^|[;\t\r\n])(?=(?:"|[^\S\t\r\n])*[=+\-@＝＋－＠])|^(?=[\t\r])/g;

/** One record of RFC 4180. */
export function csvLine(cells: readonly string[]): string {
  const quoted = cells.map((text) => `"${text.replace(BEFORE_A_FORMULA, "'").replaceAll('"', '""')}"`);
  return `${quoted.join(",")}\r\n`;
}
