import { parseArgs } from "node:util";
import { type Failure, usageFailure } from "../platform/failure.ts";
import { didYouMean } from "../platform/slips.ts";
import { printable } from "../platform/text.ts";

export interface Option {
  help: string;
  /** What the help calls its value. A switch has none. */
  value?: string;
  /** What a shell offers for its value. */
  choices?: readonly string[];
  repeatable?: true;
  short?: string;
  /** For a switch that people give a value to: what to say when there is then a word too many. */
  surplus?: string;
}

export type Options = Record<string, Option>;

type ValueOf<O extends Option> = O extends { repeatable: true }
  ? string[]
  : O extends { value: string }
    ? string
    : boolean;

export type Values<O extends Options> = { [Name in keyof O]?: ValueOf<O[Name]> };

export interface Command<O extends Options = Options> {
  /** What follows `purser`. */
  usage: string;
  options: O;
  /**
   * The least and the most operands. With `command`, everything from the first operand on is one, flags included. With
   * `name and command`, everything from the second.
   */
  operands?: [least: number, most: number] | "command" | "name and command";
  /** Once it has run, its operands are run as a command of their own. */
  isPrefix?: true;
  examples?: string[];
  /** The exit code for a failure, where that is not 1. */
  failsWith?: number;
  /** Resolves to the exit code, or to nothing for 0. */
  run(values: Values<O>, operands: string[]): Promise<number | undefined>;
}

export function command<const O extends Options>(definition: Command<O>): Command {
  return definition as unknown as Command;
}

export const JSON_OPTION = { json: { help: "Print JSON" } } as const;

const HELP = { help: { help: "Show this help", short: "h" } };

export const SERVER_OPTION = {
  server: {
    value: "URL",
    help: "Ask this team server, or none. The default is PURSER_SERVER, or server in config.toml",
  },
};

export function parseCommandLine(name: string, { options, operands = [0, 0], usage }: Command, args: string[]) {
  const known: Options = { ...options, ...HELP };
  const config = Object.fromEntries(
    Object.entries(known).map(([flag, { value, repeatable = false, short }]) => [
      flag,
      { type: value ? ("string" as const) : ("boolean" as const), multiple: repeatable, ...(short && { short }) },
    ]),
  );
  const { tokens } = parseArgs({ args, options: config, strict: false, tokens: true });
  const [first, second] = tokens.filter(({ kind }) => kind !== "option");
  const named = operands === "name and command" && first?.kind === "positional";
  const boundary = typeof operands === "string" ? (named ? second : first) : undefined;
  const own = tokens.filter(({ index }) => !boundary || index < boundary.index);
  const mistake = (message: string, hint = "") =>
    usageFailure(printable(message), `${hint}Usage: purser ${usage}. See purser ${name} --help.`);
  const optionLike = (word: string) => didYouMean(word, Object.keys(known), "--");

  // Chat and word processors turn two hyphens into a dash.
  const dashed = tokens.find(
    (token) =>
      token.kind === "positional" &&
      token.index <= (boundary?.index ?? args.length) &&
      /^[–—][a-z][a-z-]+(=|$)/.test(token.value),
  );
  if (dashed)
    throw mistake(
      "An option starts with a dash, where two hyphens belong.",
      optionLike(args[dashed.index]?.slice(1) ?? ""),
    );
  for (const token of own) {
    if (token.kind !== "option") continue;
    const option = Object.hasOwn(known, token.name) ? known[token.name] : undefined;
    // The whole word, since -mode is read as four letters.
    const word = args[token.index]?.split("=")[0] ?? "";
    if (!option && /\s/.test(word))
      throw mistake("A text that starts with a hyphen is read as an option.", "Put -- before it, after all options. ");
    if (!option) throw mistake(`purser ${name} has no option ${token.rawName}.`, optionLike(word));
    if (!option.value && token.value !== undefined) throw mistake(`${token.rawName} takes no value.`);
    const isDashed = !token.inlineValue && token.value?.startsWith("-");
    if (option.value && (token.value === undefined || isDashed))
      throw mistake(
        `${token.rawName} needs a value: ${option.value}.`,
        isDashed ? `Write one that starts with a hyphen as --${token.name}=${option.value}. ` : "",
      );
  }
  const { values, positionals } = parseArgs({
    args: args.slice(0, boundary?.index),
    options: config,
    allowPositionals: true,
  });
  if (typeof operands === "string") {
    if (operands === "name and command" && !named && !values.help)
      throw mistake(`purser ${name} needs a session's name.`);
    const words = boundary ? args.slice(boundary.index + (boundary.kind === "positional" ? 0 : 1)) : [];
    return { values, operands: [...positionals, ...words] };
  }
  if (!values.help && positionals.length < operands[0]) throw mistake(`purser ${name} needs more arguments.`);
  if (positionals.length > operands[1])
    throw mistake(
      "There are too many arguments.",
      Object.keys(values)
        .map((flag) => known[flag]?.surplus ?? "")
        .join(""),
    );
  return { values, operands: positionals };
}

/** The value of a flag that takes a count or an amount. The daemon holds it to its range. */
export function numberIn<Flag extends string>(values: { [Name in NoInfer<Flag>]?: string }, flag: Flag) {
  if (values[flag] === undefined) return undefined;
  const value = Number(values[flag]);
  if (value > 0 && Number.isFinite(value)) return value;
  throw usageFailure(`--${flag}: must be a number above 0.`, "Write digits only, with no unit or separator.");
}

/** For a command whose first operand is one of the words that its usage spells in lower case. */
export function misuse(usage: string, verb = ""): Failure {
  const [name, ...verbs] = usage.match(/(?<![\w-])[a-z][a-z-]+/g) ?? [];
  const hint = verbs.includes(verb) ? "" : didYouMean(verb, verbs, `purser ${name} `);
  return usageFailure(`purser ${name} does not take these arguments.`, `${hint}Usage: purser ${usage}`);
}

export function helpFor(summary: string, { usage, options, examples = [] }: Command): string {
  const rows = Object.entries<Option>({ ...options, ...HELP }).map(([flag, { help, value, short, repeatable }]) => ({
    left: `${short ? `-${short}, ` : "    "}--${flag}${value ? ` ${value}` : ""}`,
    help: repeatable ? `${help} (repeatable)` : help,
  }));
  const width = Math.max(...rows.map(({ left }) => left.length));
  return [
    `${summary}\n\nUsage: purser ${usage}`,
    rows.map(({ left, help }) => `  ${left.padEnd(width)}  ${help}`).join("\n"),
    ...(examples.length > 0 ? [`Examples:\n${examples.map((example) => `  purser ${example}`).join("\n")}`] : []),
  ].join("\n\n");
}
