import { LRUCache } from "lru-cache";
import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from "yaml";
import type { z } from "zod";
import { IN_PLAIN_WORDS, keyMeant, mustBe } from "../../platform/complaints.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import { didYouMean, nearest } from "../../platform/slips.ts";
import { printable, SAVE_AS_UTF8, shorten } from "../../platform/text.ts";
import { BLOCKS } from "./blocks/registry.ts";
import { type Automation, DOCUMENT, FLOWS, type Step } from "./definition.ts";

export const LONGEST_SOURCE = 64_000;

const MOST_STEPS = 200;
const DEEPEST = 8;
const MOST_ALIASES = 50;

const SEE_THE_MANUAL = "docs/automations.md lists every field.";

type Path = PropertyKey[];

export function invalid(file: string, line: number, complaint: string, fix: string): Failure {
  const message = printable(`${file}, line ${line}: ${shorten(complaint.replace(/\.$/, ""), 400)}.`);
  return new Failure({ code: "bad-automation", message, fix: printable(fix), line });
}

const tooManySteps = (file: string, line: number) =>
  invalid(file, line, `an automation has at most ${MOST_STEPS} steps, ${DEEPEST} deep`, "Split it.");

/** An automation, and a way to place a complaint about any part of it. */
export interface Parsed {
  automation: Automation;
  lineOf(path: Path): number;
  /** Where each step is in the file. */
  pathOf: Map<Step, Path>;
}

/** Reads a file's shape. `validate` also checks what its steps refer to. */
export function parse(file: string, source: string): Parsed {
  if (source.length > LONGEST_SOURCE)
    throw invalid(file, 1, `it has ${source.length} characters, and the limit is ${LONGEST_SOURCE}`, "Split it.");
  const { value, lineOf } = readYaml(file, source);
  const pathOf = new Map<Step, Path>();

  function checked<T>(schema: z.ZodType<T>, written: unknown, within: Path): T {
    const result = schema.safeParse(written, IN_PLAIN_WORDS);
    if (result.success) return result.data;
    // A misspelt key is also a missing one, and is the better thing to say.
    const { issues } = result.error;
    const { path, complaint, fix } = explain(issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]);
    const key = [...within, ...path].findLast((part) => typeof part === "string");
    throw invalid(file, lineOf([...within, ...path]), key ? `${key}: ${complaint}` : `the file ${complaint}`, fix);
  }

  function stepAt(written: unknown, path: Path): Step {
    const line = lineOf(path);
    if (pathOf.size >= MOST_STEPS || path.length > 2 * DEEPEST) throw tooManySteps(file, line);
    const name = kindOf(written, (complaint, fix) => invalid(file, line, complaint, fix));
    const inner = (key: string, steps: unknown[] = []) => stepsAt(steps, [...path, key]);
    const block = BLOCKS[name];
    if (block) return { line, kind: "block", name, block, fields: { ...checked(block.schema, written, path) } };
    if (name === "filter") return { line, kind: name, test: checked(FLOWS.filter, written, path).filter };
    if (name === "if") {
      const { if: test, then: yes, else: no } = checked(FLOWS.if, written, path);
      return { line, kind: name, test, whenTrue: inner("then", yes), whenFalse: inner("else", no) };
    }
    if (name === "for_each") {
      const { for_each: items, steps } = checked(FLOWS.for_each, written, path);
      return { line, kind: name, items, steps: inner("steps", steps) };
    }
    const { repeat: times, until, steps } = checked(FLOWS.repeat, written, path);
    return { line, kind: "repeat", times, until, steps: inner("steps", steps) };
  }

  function stepsAt(written: unknown[], within: Path): Step[] {
    return written.map((each, index) => {
      const step = stepAt(each, [...within, index]);
      pathOf.set(step, [...within, index]);
      return step;
    });
  }

  const { steps, ...head } = checked(DOCUMENT, value, []);
  return { automation: { ...head, steps: stepsAt(steps, ["steps"]) }, lineOf, pathOf };
}

const recent = new LRUCache<string, Automation>({ max: 200 });

/** For a file that was valid when it was saved. */
export function automationIn(source: string): Automation {
  const automation = recent.get(source) ?? parse("The automation", source).automation;
  recent.set(source, automation);
  return automation;
}

const KINDS = [...Object.keys(FLOWS), ...Object.keys(BLOCKS)];

function kindOf(written: unknown, fault: (complaint: string, fix: string) => Failure): string {
  const keys = typeof written === "object" && written !== null ? Object.keys(written) : [];
  const [kind, another] = keys.filter((key) => KINDS.includes(key));
  if (kind === undefined)
    throw fault(
      "this step names no block",
      `${didYouMean(keys.find((key) => nearest(key, KINDS)) ?? "", KINDS)}Start it with one of ${KINDS.join(", ")}.`,
    );
  if (another === undefined) return kind;
  const fix = [kind, another].includes("if") ? "Put the step under then." : "Start each step with a dash of its own.";
  throw fault(`one step cannot be both ${kind} and ${another}`, fix);
}

function explain(issue: z.core.$ZodIssue | undefined): { path: Path; complaint: string; fix: string } {
  if (!issue) throw new Error("a schema refused a value and gave no reason");
  const said = (complaint: string, fix = SEE_THE_MANUAL) => ({ path: issue.path, complaint, fix });
  if (issue.code === "unrecognized_keys")
    return { ...said("no such field", keyMeant(issue) + SEE_THE_MANUAL), path: [...issue.path, issue.keys[0] ?? ""] };
  if (issue.code === "invalid_key") return said(issue.issues[0]?.message ?? issue.message);
  if (issue.code === "custom") return said(issue.message, issue.params?.fix);
  if (issue.path.length > 0 && (issue.input ?? null) === null) return said("is missing", `Add it. ${SEE_THE_MANUAL}`);
  return said(issue.message, issue.message === mustBe("string") ? QUOTE_IT : undefined);
}

const QUOTE_IT = "Put the text in quotes, or on the next lines after a |.";

const YAML_FIXES: Record<string, string> = {
  TAB_AS_INDENT: "Indent with spaces.",
  DUPLICATE_KEY: "Remove one of the two, or start the second step with a dash.",
  MULTIPLE_DOCS: "Give each automation a file of its own.",
  TAG_RESOLVE_FAILED: "Put an expression that starts with ! in quotes.",
};

function readYaml(file: string, source: string): { value: unknown; lineOf(path: Path): number } {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  const document = parseDocument(source, { lineCounter, prettyErrors: false, stringKeys: true, logLevel: "error" });
  const garbled = source.search(/[\0\ufffd]/);
  if (garbled >= 0) throw invalid(file, lineAt(garbled), "this is not UTF-8 text", SAVE_AS_UTF8);
  const spaced = /^[ -]*\u00a0|^[ -]*\w+:\u00a0/m.exec(source);
  if (spaced) throw invalid(file, lineAt(spaced.index), "it has a non-breaking space", "Type plain spaces instead.");
  const fence = /^```/m.exec(source);
  if (fence) throw invalid(file, lineAt(fence.index), "it has a Markdown fence", "Remove the lines of backticks.");
  if (document.contents === null) throw invalid(file, 1, "the file is empty", SEE_THE_MANUAL);
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    if (error.code === "RESOURCE_EXHAUSTION") throw tooManySteps(file, lineAt(error.pos[0]));
    const fix = YAML_FIXES[error.code] ?? `Check the indentation. If the value holds a colon or a quote: ${QUOTE_IT}`;
    throw invalid(
      file,
      lineAt(error.pos[0]),
      error.code === "MULTIPLE_DOCS" ? "a second document" : error.message,
      fix,
    );
  }
  visit(document, {
    Scalar(key, { value, type, range }) {
      const [start, end] = range ?? [0, 0];
      if (key === "key" && String(value) in Object.prototype)
        throw invalid(file, lineAt(start), `${value}: no such field`, SEE_THE_MANUAL);
      // YAML would take the rest of `Fixes #12` for a comment, and say nothing.
      if (type === "PLAIN" && /^ +#[^\s#]/.test(source.slice(end)))
        throw invalid(file, lineAt(end), "a # after a space starts a comment", `${QUOTE_IT} A comment starts "# ".`);
    },
  });
  try {
    return {
      value: document.toJS({ maxAliasCount: MOST_ALIASES }),
      lineOf: (path) => lineAt(offsetOf(document, path)),
    };
  } catch (failure) {
    const alias = /(?<=:\s+|-\s+)\*/.exec(source)?.index;
    if (messageOf(failure).startsWith("Excessive alias"))
      throw invalid(
        file,
        lineAt(alias),
        `an anchor can be used at most ${MOST_ALIASES} times`,
        "Use for_each instead.",
      );
    throw invalid(file, lineAt(alias), messageOf(failure), `If the value starts with a *: ${QUOTE_IT}`);
  }
}

/** Of the entry that shares the longest start with `path`. */
function offsetOf(document: Document, path: Path): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const part of path) {
    if (isAlias(node)) break;
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === part) : undefined;
    const item = isSeq(node) && typeof part === "number" ? node.items[part] : undefined;
    offset = ((pair?.key ?? item) as Node | undefined)?.range?.[0] ?? offset;
    node = pair?.value ?? item;
  }
  return offset;
}
