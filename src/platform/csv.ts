/** A spreadsheet would run a cell that starts like this as a formula. */
const LIKE_A_FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;

/** One record of RFC 4180. Every cell is quoted, since some spreadsheets also part cells at a semicolon. */
export function csvLine(cells: readonly string[]): string {
  const quoted = cells.map((text) => `"${LIKE_A_FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`);
  return `${quoted.join(",")}\r\n`;
}
