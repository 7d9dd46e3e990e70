import { globSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { COMMANDS, GROUPS, loadCommand } from "../../src/cli/catalogue.ts";
import { parseCommandLine } from "../../src/cli/command.ts";
import { verbsOf } from "../../src/cli/completion/candidates.ts";
import { readManual } from "./pages.ts";

const commands = new Map(
  await Promise.all(Object.entries(COMMANDS).map(async ([name, entry]) => [name, await loadCommand(entry)] as const)),
);

const SAID_IN_A_COMMENT = "dismiss";

/** The words after each `purser` in some lines of shell. */
function callsIn(script: string): string[][] {
  const calls = script
    .replaceAll("\\\n", " ")
    .matchAll(/(?:^|&& |\| |=\S+ )(?:\$ )?purser ((?:"[^"]*"|'[^']*'|[^\n#&|<>]|(?<=\S)#)+)/gm);
  return [...calls].map(([, line]) =>
    line.match(/"[^"]*"|'[^']*'|\S+/g).map((word) => word.replace(/^["']|["']$/g, "")),
  );
}

/** For a command named in a sentence, which may leave out what it needs. */
function misnamed([name, ...words]: string[]): string | undefined {
  if (/^[A-Z…-]/.test(name)) return undefined;
  const command = commands.get(name);
  if (!command) return name === SAID_IN_A_COMMENT ? undefined : "no such command";
  if (command.isPrefix) return words.length > 0 ? misnamed(words) : undefined;
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const flags = own.flatMap((word) => /^\[?--([a-z-]+)/.exec(word)?.[1] ?? []);
  const unknown = flags.find((flag) => flag !== "help" && !(flag in command.options));
  if (unknown) return `no --${unknown}`;
  const verbs = verbsOf(command.usage);
  const [verb = ""] = own;
  return verbs.length > 0 && /^[a-z][a-z-]*$/.test(verb) && !verbs.includes(verb) ? `no verb ${verb}` : undefined;
}

/** For a command that is there to be typed. */
function mistyped([name, ...words]: string[]): string | undefined {
  const command = commands.get(name);
  if (command?.isPrefix) return mistyped(words);
  try {
    return misnamed([name, ...words]) ?? void (command && parseCommandLine(name, command, words));
  } catch (error) {
    return error.message;
  }
}

const faults = (calls: string[][], check: typeof misnamed) =>
  calls.flatMap((words) => (check(words) ? [`purser ${words.join(" ")}: ${check(words)}`] : []));

describe.each(readManual())("$path", ({ fences, spans }) => {
  test("has only commands that Purser takes", () => {
    const scripts = fences.flatMap(({ language, content }) => {
      if (language === "console") return content.split("\n").filter((line) => line.startsWith("$ "));
      return language === "sh" ? [content] : [];
    });
    const unmarked = fences.filter(({ language, content }) => language === "" && /^purser [a-z]/m.test(content));
    expect(unmarked, "Mark a block of commands as sh, or other text as text.").toEqual([]);
    expect([...faults(scripts.flatMap(callsIn), mistyped), ...faults(spans.flatMap(callsIn), misnamed)]).toEqual([]);
  });
});

test("each example in the help is a command that Purser takes", () => {
  const examples = [...commands.values()].flatMap(({ examples = [] }) => examples.map((each) => `purser ${each}`));
  expect(examples.length).toBeGreaterThan(50);
  expect(faults(examples.flatMap(callsIn), mistyped)).toEqual([]);
});

test("each flag that a message tells people to use exists", () => {
  const advice = globSync("{src,web}/**/*.{ts,tsx,md}", { exclude: ["**/*.test.ts"] }).flatMap((path) => [
    ...readFileSync(path, "utf8").matchAll(/\bpurser ([a-z-]+)(?: (?:\$\{[^}]*\}|[A-Z]+))?((?: --[a-z-]+)+)/g),
  ]);
  expect(advice.length).toBeGreaterThan(50);
  expect(
    faults(
      advice.map(([, name, flags]) => `${name}${flags}`.split(" ")),
      misnamed,
    ),
  ).toEqual([]);
});

test.each([
  ["purser marge 42", "no such command"],
  ["GH_TOKEN=x purser gate a/b#4 --wach", "no --wach"],
  ["true && purser service runs shew 1", "no verb shew"],
  ["purser apply  # the name", "purser apply needs more arguments."],
  ['purser do "merge #12" --plan | cat', undefined],
])("the check reads %s", (script, fault) => {
  expect(callsIn(script).map(mistyped)).toEqual([fault]);
});

test("the list of commands is current (`npx vitest run test/manual -u` updates it)", async () => {
  const sections = Object.entries(GROUPS).map(([title, group]) => {
    const entries = Object.entries(group).map(
      ([name, { summary }]) => `# ${summary}\npurser ${commands.get(name).usage.replace(/\n\s+/g, "\n")}\n`,
    );
    return `### ${title}\n\n\`\`\`text\n${entries.join("\n")}\`\`\`\n`;
  });
  const [written] = readFileSync("docs/cli.md", "utf8").split(/^### /m);
  await expect(written + sections.join("\n")).toMatchFileSnapshot("../../docs/cli.md");
});
