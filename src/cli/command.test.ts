import { expect, test } from "vitest";
import { type Command, helpFor, misuse, numberIn, parseCommandLine } from "./command.ts";

const options = {
  allow: { value: "HOST", repeatable: true, help: "Reach it" },
  name: { value: "NAME", help: "Call it this" },
  detach: { short: "d", help: "Leave it" },
} as const;

const taking = (operands: Command["operands"]): Command => ({ usage: "try", options, operands, run: async () => 0 });
const parse = (operands: Command["operands"], line: string) =>
  parseCommandLine("try", taking(operands), line.split(" "));

test.each([
  ["--allow a --allow=b -d -- ls -l", { allow: ["a", "b"], detach: true }, ["ls", "-l"]],
  ["--name n claude --name m --help", { name: "n" }, ["claude", "--name", "m", "--help"]],
  ["-- --detach -- x", {}, ["--detach", "--", "x"]],
  ["git log -- file", {}, ["git", "log", "--", "file"]],
  ["--name=-n --", { name: "-n" }, []],
])("%s is split where the command begins", (line, values, operands) => {
  expect(parse("command", line)).toEqual({ values, operands });
});

test("flags may follow an operand, and help needs none", () => {
  expect(parse([1, 1], "job -d")).toEqual({ values: { detach: true }, operands: ["job"] });
  expect(parse([1, 1], "-h").values).toEqual({ help: true });
});

test.each([
  ["job --nmae x", "has no option --nmae"],
  ["job --constructor", "has no option --constructor"],
  ["job -dx", "has no option -x"],
  ["job --\x1b[2J", "has no option --\ufffd[2J"],
  ["job --detach=yes", "--detach takes no value"],
  ["job --name", "--name needs a value: NAME"],
  ["job --name --detach", "--name needs a value: NAME"],
  ["-d", "needs more arguments"],
  ["job other", "too many arguments"],
])("%j is wrong usage", (line, said) => {
  expect(() => parse([1, 1], line)).toThrow(
    expect.objectContaining({ kind: "usage", message: expect.stringContaining(said) }),
  );
});

const fixing = (hint: string) =>
  expect.objectContaining({ kind: "usage", problem: expect.objectContaining({ fix: expect.stringMatching(hint) }) });

test.each(["--alow a", "-allow a", "--Allow a", "--allow-host a", "—allow a"])("%s is taken for --allow", (line) => {
  expect(() => parse("command", line)).toThrow(fixing("^Did you mean --allow\\? "));
});

test("nothing is guessed for a word that resembles none, and a command keeps its own dashes", () => {
  expect(() => parse("command", "--zebra")).toThrow(fixing("^Usage"));
  expect(parse("command", "echo —allow").operands).toEqual(["echo", "—allow"]);
});

test.each([
  [["job", "--name", "- a list"], "--name=NAME"],
  [["- a list"], "Put -- before it"],
])("%j is told how to give a text that starts with a hyphen", (args, hint) => {
  expect(() => parseCommandLine("try", taking([1, 1]), args)).toThrow(fixing(hint));
  expect(parseCommandLine("try", taking([1, 1]), ["--name=- a", "--", "- b"])).toEqual({
    values: { name: "- a" },
    operands: ["- b"],
  });
});

test.each(["lots", "", "0", "1,000", "5m", "Infinity"])("%j is no number for a flag", (days) => {
  expect(() => numberIn({ days }, "days")).toThrow("--days: must be a number above 0.");
});

test("a verb is matched against the usage", () => {
  expect(misuse("runs [show ID | retry ID]", "shwo")).toEqual(fixing("^Did you mean purser runs show\\? "));
  expect(misuse("runs [show ID | retry ID]", "show")).toEqual(fixing("^Usage"));
});

test("help lines its options up", () => {
  expect(helpFor("Try it", { ...taking([0, 0]), examples: ["try -d"] })).toBe(`Try it

Usage: purser try

      --allow HOST  Reach it (repeatable)
      --name NAME   Call it this
  -d, --detach      Leave it
  -h, --help        Show this help

Examples:
  purser try -d`);
});
