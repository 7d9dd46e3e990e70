import { z } from "zod";
import { IN_PLAIN_WORDS } from "../../platform/complaints.ts";
import { Failure, messageOf } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { withQuotes } from "../steps/quoting.ts";
import { Expression, type Scope } from "./expression.ts";

// The kinds of field that an automation's file has. A value is put in once, and is never read as a template itself.

/** A field whose value is known only when its step is reached. */
export class Deferred<T> {
  readonly expressions: Expression[];
  readonly valueIn: (scope: Scope) => T;
  /** For a dry run: as much of it as is known. */
  readonly previewIn: (scope: Scope) => string;

  constructor(expressions: Expression[], valueIn: Deferred<T>["valueIn"], previewIn: Deferred<T>["previewIn"]) {
    this.expressions = expressions;
    this.valueIn = valueIn;
    this.previewIn = previewIn;
  }

  isKnownIn(scope: Scope): boolean {
    return this.expressions.every((expression) => expression.isKnownIn(scope));
  }
}

type Settled<Field> = Field extends Deferred<infer T> ? T : Field;

export type Resolved<Fields> = { [Name in keyof Fields]: Settled<Fields[Name]> };

export function resolved<Fields extends object>(fields: Fields, scope: Scope): Resolved<Fields> {
  const entries = Object.entries(fields).map(([name, field]) => [
    name,
    field instanceof Deferred ? field.valueIn(scope) : field,
  ]);
  return Object.fromEntries(entries);
}

export const OPENING = "${{";

const LONGEST_VALUE = 200_000;

type Part = string | Expression;

function partsOf(text: string): Part[] {
  const [first = "", ...rest] = text.split(OPENING);
  const parts = rest.flatMap((piece) => {
    const end = piece.indexOf("}}");
    if (end < 0) throw new Error(`${OPENING} has no }} after it`);
    return [new Expression(piece.slice(0, end)), piece.slice(end + 2)];
  });
  return [first, ...parts].filter((part) => part !== "");
}

export const asText = (value: unknown) =>
  typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);

/** Text with `${{ }}` in it, or lists and maps of such text. */
class Template {
  readonly expressions: Expression[] = [];
  readonly #parts = new Map<string, Part[]>();
  readonly #written: unknown;

  constructor(written: unknown) {
    this.#written = written;
    mapText(written, (text) => {
      const parts = partsOf(text);
      this.#parts.set(text, parts);
      this.expressions.push(...parts.filter((part) => part instanceof Expression));
    });
  }

  /** With `native`, text that is one expression and nothing else has that expression's type. */
  fill(put: (expression: Expression) => unknown, native: boolean): unknown {
    return mapText(this.#written, (text) => {
      const parts = this.#parts.get(text) ?? [];
      const values = parts.map((part) => (part instanceof Expression ? put(part) : part));
      return native && values.length === 1 ? values[0] : values.map(asText).join("");
    });
  }

  previewIn = (scope: Scope): string =>
    asText(this.fill((each) => (each.isKnownIn(scope) ? each.valueIn(scope) : `‹${each.text}›`), true));
}

function mapText(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((each) => mapText(each, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapText(each, change)]));
}

function compiling<Input, Output>(compile: (written: Input, context: z.RefinementCtx) => Output) {
  return (written: Input, context: z.RefinementCtx): Output => {
    try {
      return compile(written, context);
    } catch (error) {
      const fix = 'An expression reads like: event.change.draft == false && "bug" in event.change.labels';
      context.addIssue({ code: "custom", message: messageOf(error), params: { fix } });
      return z.NEVER;
    }
  };
}

function unfit(what: string, why: string): Failure {
  const message = printable(`${what} does not give what its field takes: ${why}.`);
  return new Failure({ code: "bad-expression", message, fix: "Correct it, or filter out the events that lack it." });
}

/** A value of `schema`, any text of which may hold `${{ }}`. Without one it is checked now, and otherwise when filled. */
export function filled<T>(schema: z.ZodType<T>) {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
  const compile = compiling((written: unknown, context) => {
    const template = new Template(written);
    const issues = schema.safeParse(written, IN_PLAIN_WORDS).error?.issues ?? [];
    for (const issue of issues)
      if (template.expressions.length === 0 || issue.code === "invalid_key") context.addIssue({ ...issue });
    const valueIn = (scope: Scope) => {
      const [native, text] = [true, false].map((each) => () => template.fill((one) => one.valueIn(scope), each));
      const value = native?.();
      if (asText(value).length > LONGEST_VALUE) throw unfit(asText(written), `over ${LONGEST_VALUE} characters`);
      const checked = schema.safeParse(value, IN_PLAIN_WORDS);
      const second = checked.success ? checked : schema.safeParse(text?.());
      if (second.success) return second.data;
      throw unfit(asText(written), checked.error?.issues[0]?.message ?? "");
    };
    return new Deferred(template.expressions, valueIn, template.previewIn);
  });
  return z
    .unknown()
    .meta({ anyOf: [described, { type: "string" }] })
    .transform(compile);
}

export const words = (longest: number) => z.string().trim().min(1, "must not be empty").max(longest);

/** Text for a model. Whatever text an expression brings is set apart as data. */
export const prompt = words(50_000).transform(
  compiling((written: string) => {
    const template = new Template(written);
    const valueIn = (scope: Scope) =>
      withQuotes((quote) => {
        const put = (expression: Expression) => {
          const value = expression.valueIn(scope);
          const isPlain = typeof value === "number" || typeof value === "boolean";
          return isPlain ? value : quote(asText(value).slice(0, LONGEST_VALUE));
        };
        return asText(template.fill(put, false));
      });
    return new Deferred(template.expressions, valueIn, template.previewIn);
  }),
);

/** One expression, with or without `${{ }}` around it. */
function expression<T>(isFit: (value: unknown) => value is T, wanted: string) {
  return compiling((written: string | boolean) => {
    const text = String(written);
    const one = new Expression(/^\s*\$\{\{((?:(?!\$\{\{).)*)\}\}\s*$/s.exec(text)?.[1] ?? text);
    const valueIn = (scope: Scope) => {
      const value = one.valueIn(scope);
      if (isFit(value)) return value;
      throw unfit(one.text, `it is not ${wanted}`);
    };
    return new Deferred([one], valueIn, () => one.text);
  });
}

export const condition = z
  .union([z.string(), z.boolean()], "must be an expression")
  .transform(expression((value) => typeof value === "boolean", "true or false"));

export const list = z
  .union([z.string(), z.array(z.unknown())], "must be a list, or an expression that gives one")
  .transform(
    compiling((written: string | unknown[], context) => {
      if (typeof written === "string") return expression(Array.isArray, "a list")(written, context);
      const template = new Template(written);
      const valueIn = (scope: Scope) => template.fill((one) => one.valueIn(scope), true) as unknown[];
      return new Deferred(template.expressions, valueIn, template.previewIn);
    }),
  );

/** Text that gives authority or is run, and so takes nothing from an event. */
export const fixed = (longest: number, fix: string) =>
  words(longest).refine((text) => !text.includes(OPENING), { message: `cannot hold ${OPENING} }}`, params: { fix } });

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_WAIT_MS = 90 * UNIT_MS.d;
const A_DURATION = "must be a time with its unit, such as 30s, 10m, 2h or 7d";

export const duration = z
  .string(A_DURATION)
  .trim()
  .regex(/^\d+(\.\d+)? ?[smhd]$/, { message: A_DURATION, abort: true })
  .refine((text) => millisecondsOf(text) <= LONGEST_WAIT_MS, "must be at most 90d");

export const millisecondsOf = (text: string) =>
  Math.round(Number.parseFloat(text) * UNIT_MS[text.at(-1) as keyof typeof UNIT_MS]);

/** What an expression can name after a dot. */
export const identifier = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,29}$/, "must be up to 30 lower-case letters, digits and underscores");
