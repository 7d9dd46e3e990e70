import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { z } from "zod";
import { IN_PLAIN_WORDS, keyMeant } from "./complaints.ts";
import { errnoOf, Failure, messageOf } from "./failure.ts";
import { nearest } from "./slips.ts";
import { printable, SAVE_AS_UTF8, spellSize } from "./text.ts";

type KeyPath = PropertyKey[];

export const LARGEST_SETTINGS = 256 * 1024;
const DEEPEST = 32;
const TOO_DEEP = `it is nested more than ${DEEPEST} deep`;

const SEE_THE_MANUAL = "docs/configuration.md lists every setting.";

/** Parses and checks a settings file. Every complaint names the file, the line and the key. */
export function parseSettingsFile<T>(file: string, bytes: Uint8Array, schema: z.ZodType<T>): T {
  if (bytes.length > LARGEST_SETTINGS)
    throw malformed(file, 1, `it is larger than ${spellSize(LARGEST_SETTINGS)}`, "Shorten it.");
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) throw malformed(file, 1, "this is not UTF-8 text", SAVE_AS_UTF8);
  const document = parseDocument(file, text);
  const garbled = document.tokens.find(({ value }) => value.includes("\ufffd"));
  if (garbled) throw malformed(file, garbled.loc.start.line, "this is not UTF-8 text", SAVE_AS_UTF8);
  // The parser builds plain objects, so a key such as __proto__ would write to every object in the process.
  for (const { path, line } of entriesOf(document.body[0].body, [])) {
    if (path.length > DEEPEST) throw malformed(file, line, TOO_DEEP, SEE_THE_MANUAL);
    if (path.some((part) => part in Object.prototype))
      throw malformed(file, line, `${keyOf(path)}: no such setting`, SEE_THE_MANUAL);
  }
  const topKeys = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  requireOneSpelling(file, document, topKeys);
  const checked = schema.safeParse(getStaticTOMLValue(document), IN_PLAIN_WORDS);
  if (checked.success) return checked.data;

  // A misspelt key is the cause of the one that is then missing.
  const { issues } = checked.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const unknownKey = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const path = [...(issue?.path ?? []), ...unknownKey];
  const cause = issue?.code === "invalid_key" ? issue.issues[0] : issue;
  const complaint = unknownKey.length > 0 ? "no such setting" : cause?.message.replace(/\.$/, "");
  const isOfTheTop = path.length > 1 && unknownKey.some((key) => topKeys.includes(key));
  const hint = isOfTheTop ? "Move it above the first table. " : issue ? keyMeant(issue) || shapeHint(issue) : "";
  throw malformed(file, lineOf(document, path), `${keyOf(path)}: ${complaint}`, hint + SEE_THE_MANUAL);
}

/** Names are read in any letter case, so one of two tables that differ only in that would be lost. */
function requireOneSpelling(file: string, document: AST.TOMLProgram, within: string[]): void {
  const spellings = new Map<string, string>();
  for (const { path, line } of entriesOf(document.body[0].body, [])) {
    const name = within.includes(String(path[0])) && typeof path[1] === "string" ? keyOf(path.slice(0, 2)) : "";
    const first = spellings.get(name.toLowerCase()) ?? name;
    if (first !== name) throw malformed(file, line, `${name} is written ${first} above`, "Spell it one way.");
    spellings.set(name.toLowerCase(), name);
  }
}

function shapeHint(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_type") return "";
  if (issue.expected === "array" && typeof issue.input === "object") return "Put double brackets round its heading. ";
  const isBare = ["boolean", "number", "int"].includes(issue.expected);
  return isBare && typeof issue.input === "string" ? "Write it without quotes. " : "";
}

/**
 * Reads one table. A mistake elsewhere in the file is not its concern, unless it looks like this table misspelt or one of
 * its keys astray: those would otherwise leave the defaults in force without a word.
 */
export function parseSettingsTable<Table extends z.ZodObject>(
  file: string,
  bytes: Uint8Array,
  name: string,
  table: Table,
): z.output<Table> {
  const whole = z
    .looseObject({ [name]: table.prefault({} as z.input<Table> & object) })
    .superRefine((found, context) => {
      for (const key of Object.keys(found).filter((each) => each !== name)) {
        const complain = (message: string) => context.addIssue({ code: "custom", path: [key], message });
        if (nearest(key, [name])) complain(`the table is called [${name}]`);
        else if (Object.hasOwn(table.shape, key)) complain(`belongs under [${name}]`);
      }
    });
  return parseSettingsFile(file, bytes, whole)[name] as z.output<Table>;
}

const keyOf = (path: KeyPath) => path.filter((part) => typeof part === "string").join(".");

export function unreadableSettings(file: string, error: unknown): Failure {
  const message = printable(`${file} cannot be read (${errnoOf(error) ?? messageOf(error)}).`);
  return new Failure({ code: "bad-settings", message, fix: "Make it a file that you may read, or remove it." });
}

function parseDocument(file: string, text: string): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    if (error instanceof RangeError) throw malformed(file, 1, TOO_DEEP, SEE_THE_MANUAL);
    if (!(error instanceof ParseError)) throw error;
    // Only the key is quoted back: the rest of the line could hold a secret.
    const line = text.split("\n")[error.lineNumber - 1] ?? "";
    const key = /^\s*([\w.-]+)\s*[=:]/.exec(line)?.[1];
    const complaint = `${key ? `${key}: ` : ""}${error.message}`;
    throw malformed(file, error.lineNumber, complaint, fixFor(line));
  }
}

/** What a word processor, a web page or a Windows path does to a line is hard to see in it. */
function fixFor(line: string): string {
  if (/[“”‘’]/.test(line)) return "It has curly quotes. Type straight ones instead.";
  if (/[^\S \t\r]|\p{Cf}/u.test(line)) return "It has a non-breaking or invisible space. Type the line again.";
  if (line.startsWith("```")) return "Remove the lines of backticks.";
  if (/"[^"]*\\/.test(line)) return "Put text that holds a backslash in single quotes.";
  if (/=\s*(True|False|TRUE|FALSE|yes|no)\b/.test(line)) return "Write true or false, in lower case.";
  return 'Write settings as key = "text" or key = ["a", "b"].';
}

function malformed(file: string, line: number, complaint: string, fix: string): Failure {
  return new Failure({ code: "bad-settings", message: printable(`${file}, line ${line}: ${complaint}.`), fix });
}

/** The line of the entry that shares the longest start with `wanted`. */
function lineOf(document: AST.TOMLProgram, wanted: KeyPath): number {
  let best = { shared: 0, line: 1 };
  for (const { path, line } of entriesOf(document.body[0].body, [])) {
    const differs = wanted.findIndex((part, index) => part !== path[index]);
    const shared = differs === -1 ? wanted.length : differs;
    if (shared > best.shared) best = { shared, line };
  }
  return best.line;
}

function* entriesOf(nodes: AST.TOMLNode[], base: KeyPath): Generator<{ path: KeyPath; line: number }> {
  for (const [index, node] of nodes.entries()) {
    let path = [...base, index];
    if (node.type === "TOMLTable") path = node.resolvedKey;
    if (node.type === "TOMLKeyValue") path = [...base, ...getStaticTOMLValue(node.key)];
    yield { path, line: node.loc.start.line };
    const value = node.type === "TOMLKeyValue" ? node.value : node;
    if (value.type === "TOMLArray") yield* entriesOf(value.elements, path);
    if (value.type === "TOMLTable" || value.type === "TOMLInlineTable") yield* entriesOf(value.body, path);
  }
}
