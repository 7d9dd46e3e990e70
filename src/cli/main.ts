import manifest from "#package" with { type: "json" };
import { Failure, type Problem, usageFailure } from "../platform/failure.ts";
import { knownProblem } from "../platform/full-disk.ts";
import { didYouMean } from "../platform/slips.ts";
import { printable } from "../platform/text.ts";
import { COMMANDS, GROUPS, loadCommand } from "./catalogue.ts";
import { helpFor, parseCommandLine } from "./command.ts";
import { EXIT } from "./exit-codes.ts";
import { complain, print, printJson, watchOutput } from "./output.ts";
import { chosen, serverFlag } from "./remote/choice.ts";
import { serverFor } from "./remote/default-server.ts";

export async function main(argv: string[]): Promise<void> {
  watchOutput();
  process.exitCode = await dispatch(argv[0] === "help" ? [...argv.slice(1, 2), "--help"] : argv);
}

async function dispatch([name = "--help", ...args]: string[]): Promise<number> {
  let failsWith: number = EXIT.failed;
  let json = false;
  try {
    if (["--version", "-v", "-V", "version"].includes(name)) return say(manifest.version);
    if (name === "--help" || name === "-h") return say(overview());
    if (name === "--complete") return say((await (await import("./completion/words.ts")).completions(args)).join("\n"));
    const entry = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
    if (!entry) throw unknownCommand(name);

    const command = await loadCommand(entry);
    failsWith = command.failsWith ?? failsWith;
    const { values, operands } = parseCommandLine(name, command, args);
    if (values.help) return say(helpFor(entry.summary, command));
    if (entry.here && chosen.asService)
      throw usageFailure(`purser ${name} is not for the service account.`, "Leave out service.");
    // Inside a session there is one Purser to ask, whatever variables were passed in.
    if (values.server !== undefined)
      Object.assign(chosen, { server: await serverFor(String(values.server)), byFlag: true });
    else if (!entry.here && !process.env.PURSER_SESSION && !chosen.byFlag) chosen.server = await serverFor(undefined);
    json = values.json === true && typeof command.operands !== "string";
    const code = await command.run(values as never, operands);
    return command.isPrefix ? await dispatch(operands) : (code ?? EXIT.done);
  } catch (error) {
    const problem = knownProblem(error) ?? {
      code: "internal",
      message: (error as Error).stack ?? String(error),
      fix: "This is a bug in Purser.",
    };
    complain({ ...problem, fix: problem.fix + reminder(problem) });
    if (json) printJson({ error: problem });
    return error instanceof Failure && error.kind === "usage" ? EXIT.usage : failsWith;
  }
}

/** What other tools call the same thing. */
const ELSEWHERE = new Map(
  Object.entries({
    ls: "sessions",
    ps: "sessions",
    list: "sessions",
    auth: "login",
    kill: "stop",
    exec: "shell",
    start: "run",
    remove: "rm",
    delete: "rm",
    upgrade: "update",
    dashboard: "ui",
  }),
);

function unknownCommand(name: string): Failure {
  if (name.startsWith("-"))
    return usageFailure("Options go after the command.", "Usage: purser COMMAND [options]. purser --help lists them.");
  const hint = didYouMean(ELSEWHERE.get(name) ?? name, Object.keys(COMMANDS), "purser ");
  return usageFailure(`There is no command called ${printable(name)}.`, `${hint}purser --help lists them.`);
}

/** A fix names commands as they are typed for one's own Purser. */
function reminder({ fix }: Problem): string {
  if (!/\bpurser \w/.test(fix) || /--server|purser serv/.test(fix)) return "";
  const needed = [
    ...(chosen.asService ? ["put service before the command"] : []),
    ...(chosen.byFlag ? [`add ${serverFlag()}`] : []),
  ];
  return needed.length > 0 ? `\nHere, ${needed.join(", and ")}.` : "";
}

function say(text: string): number {
  print(text);
  return EXIT.done;
}

function overview(): string {
  const width = Math.max(...Object.keys(COMMANDS).map((name) => name.length));
  const groups = Object.entries(GROUPS).flatMap(([title, commands]) => [
    `${title}:`,
    ...Object.entries(commands).map(([name, { summary }]) => `  ${name.padEnd(width)}  ${summary}`),
    "",
  ]);
  return [
    manifest.description,
    "",
    "Usage: purser COMMAND [options]",
    "",
    ...groups,
    "purser COMMAND --help says more.",
  ].join("\n");
}
