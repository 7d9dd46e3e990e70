/** JSON of any depth can be parsed, but not checked or written out again. */
const DEEPEST = 100;

/** Two bytes make a value, which takes a hundred times that to hold and to complain about. */
export const MOST_JSON_VALUES = 1_000_000;

const [QUOTE, COMMA, BACKSLASH] = [34, 44, 92];
const opens = (code: number) => code === 91 || code === 123;
const closes = (code: number) => code === 93 || code === 125;

/** Which limit this JSON is past, as the end of a sentence about it. Ask before parsing, which is what costs. */
export function excessIn(json: string): string | undefined {
  let [depth, values] = [0, 0];
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    else if (closes(code)) depth--;
    else if (code === COMMA || opens(code)) {
      if (code !== COMMA && ++depth > DEEPEST) return `is nested more than ${DEEPEST} deep`;
      if (++values > MOST_JSON_VALUES) return `holds more than ${MOST_JSON_VALUES.toLocaleString("en")} values`;
    }
  }
  return undefined;
}

function endOfString(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at >= 0; at = json.indexOf('"', at + 1)) {
    let slashes = 0;
    while (json.charCodeAt(at - slashes - 1) === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return at;
  }
  return json.length;
}
