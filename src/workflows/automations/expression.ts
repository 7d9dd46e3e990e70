import { createContext, Script } from "node:vm";
import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { Failure, messageOf } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";

// Expressions are CEL, which has no clock and no way out of the values that it is given. It always ends, but loops
// inside loops can take hours, and thirty doublings of a list all the memory.

const LONGEST_MS = 1000;
const MOST_BUILT = 10_000_000;

export const VARIABLES = ["event", "inputs", "steps", "item", "repository", "number"] as const;

export type Variables = Partial<Record<(typeof VARIABLES)[number], unknown>>;

export interface Scope {
  values: Variables;
  /** In a dry run, what only a real one could tell, such as `item` or `steps.test`. */
  unknown?: ReadonlySet<string> | "all";
}

const cel = VARIABLES.reduce(
  (environment, name) => environment.registerVariable(name, "dyn"),
  new Environment({ enableOptionalTypes: true, homogeneousAggregateLiterals: false, limits: { maxAstNodes: 1000 } }),
);

/** CEL's `matches` is RE2's. The library's is JavaScript's, on which a stranger's comment could stall the server. */
const LINEAR_MATCHES = "matchesInRe2";
cel.registerFunction(`string.${LINEAR_MATCHES}(string): bool`, (text: string, pattern: string) =>
  RE2JS.compile(pattern).matcher(text).find(),
);

/** What makes a larger value of a smaller one, as `+` does. */
const GROWING_METHODS = ["split", "join", "hex", "base64", "json"];

class OverLimit extends Error {}

/** The characters and items that the expression under way has built from. */
let built = 0;

cel.registerFunction("counted(dyn): dyn", (value: { length?: number } | null) => {
  built += value?.length ?? 0;
  if (built > MOST_BUILT)
    throw new OverLimit(`it joins or splits more than ${MOST_BUILT.toLocaleString("en")} characters and items`);
  return value;
});

function counted(node: ASTNode): ASTNode {
  const call = cel.parse("counted(0)").ast;
  if (call.op === "call") call.args[1][0] = node;
  return call;
}

const timed = { script: new Script("work()"), context: createContext() };

function withinTimeLimit(work: () => unknown): unknown {
  try {
    return timed.script.runInContext(Object.assign(timed.context, { work }), { timeout: LONGEST_MS });
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw isLate ? new OverLimit(`it takes more than ${LONGEST_MS / 1000} s to work out`) : error;
  }
}

function bound(part: unknown): void {
  if (Array.isArray(part)) for (const each of part) bound(each);
  if (typeof part !== "object" || part === null || !("op" in part)) return;
  const node = part as ASTNode;
  if (node.op === "rcall" && node.args[0] === "matches") {
    node.args[0] = LINEAR_MATCHES;
    const [pattern] = node.args[2];
    if (pattern?.op === "value") RE2JS.compile(String(pattern.args));
  }
  bound(node.args);
  if (node.op === "+") [node.args[0], node.args[1]] = [counted(node.args[0]), counted(node.args[1])];
  if (node.op === "rcall" && GROWING_METHODS.includes(node.args[0])) node.args[1] = counted(node.args[1]);
}

/** The library's first line. The rest draws the expression. */
const complaintOf = (error: unknown) => (messageOf(error).split("\n")[0] ?? "").replace(/\.$/, "");

export class Expression {
  readonly text: string;
  /** Each variable that it reads, with the fields that follow it: `["steps", "test", "ok"]`. */
  readonly references: string[][];
  readonly #evaluate: (values: object) => unknown;

  /** Throws an `Error` that says what is wrong with it. */
  constructor(text: string) {
    this.text = text.trim();
    const { valid, error } = cel.check(this.text);
    if (!valid) throw new Error(complaintOf(error));
    const parsed = cel.parse(this.text);
    this.references = referencesIn(parsed.ast);
    bound(parsed.ast);
    this.#evaluate = parsed;
  }

  isKnownIn({ unknown = new Set() }: Scope): boolean {
    if (unknown === "all") return false;
    return !this.references.some(([root, field]) =>
      [...unknown].some((name) => name === root || (field ? name === `${root}.${field}` : name.startsWith(`${root}.`))),
    );
  }

  valueIn({ values }: Scope): unknown {
    try {
      const given = Object.fromEntries(VARIABLES.map((name) => [name, toCel(values[name])]));
      const work = () => fromCel(this.#evaluate(given));
      built = 0;
      // Keeping time takes a thread, and every loop and pattern is a call.
      return this.text.includes("(") ? withinTimeLimit(work) : work();
    } catch (error) {
      throw new Failure({
        code: "bad-expression",
        message: printable(`${shorten(this.text, 200)} has no value here: ${shorten(complaintOf(error), 200)}.`),
        fix:
          error instanceof OverLimit
            ? "Give it less to go through, or do that work in a run step."
            : "Test for a field that may be absent with has(), as in has(event.text).",
      });
    }
  }
}

function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== ".?") return undefined;
  const start = pathOf(node.args[0]);
  return start && [...start, node.args[1]];
}

function referencesIn(part: unknown): string[][] {
  if (Array.isArray(part)) return part.flatMap(referencesIn);
  if (typeof part !== "object" || part === null || !("op" in part)) return [];
  const node = part as ASTNode;
  return [pathOf(node) ?? []].flatMap((path) => (path.length > 0 ? [path] : referencesIn(node.args)));
}

const converted = new WeakMap<object, unknown>();

/** Whole numbers are CEL's integers. Objects become maps, in which a key such as `constructor` means nothing. */
function toCel(value: unknown): unknown {
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (typeof value !== "object" || value === null) return value ?? null;
  if (!converted.has(value)) {
    const entries = Object.entries(value).flatMap(([key, each]) => (each === undefined ? [] : [[key, each] as const]));
    converted.set(
      value,
      Array.isArray(value) ? value.map(toCel) : new Map(entries.map(([key, each]) => [key, toCel(each)])),
    );
  }
  return converted.get(value);
}

function fromCel(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(fromCel);
  if (value instanceof Date) return value.toISOString();
  if (!(value instanceof Map) && ![Object.prototype, null].includes(Object.getPrototypeOf(value)))
    throw new Error("it is not text, a number, true or false, a list or a map");
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, each]) => [String(key), fromCel(each)]));
}
