import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { resolveFrom } from "./places.ts";

/** A program that a script would run, with whatever merely starts it (`env`, `sudo`, `bash -c`) taken off. */
export interface Invocation {
  /** Without its folder or extension. Empty for a redirection that stands alone. */
  program: string;
  args: string[];
  cwd: string;
  /** What it is given on standard input, as far as the script spells it out. */
  input: string;
  /** The files that its output is sent to. */
  outputs: string[];
}

interface Scope {
  cwd: string;
  /** Where `cd -` goes back to. */
  previous: string;
  /** Where each `popd` does, the next one first. */
  pushed: readonly string[];
  variables: Map<string, string>;
  /** How many scripts within scripts this is. */
  depth: number;
}

const DEEPEST = 8;
const LONGEST_VARIABLE = 10_000;

const SHELLS = /^((ba|z|da|k|a|fi)?sh|pwsh|powershell|script|su)$/;

/** Programs that run the rest of their arguments: their options that take a value, and how many operands come first. */
const WRAPPERS = new Map<string, [valued: string, operands?: number]>([
  ...["command", "builtin", "nohup", "setsid", "unbuffer", "caffeinate", "time", "bunx", "pnpx", "node"].map(
    (name): [string, [string]] => [name, [""]],
  ),
  ["env", ["-u --unset -C --chdir"]],
  ["sudo", ["-u --user -g --group -D --chdir -p -h"]],
  ["doas", ["-u"]],
  ["exec", ["-a"]],
  ["nice", ["-n"]],
  ["stdbuf", ["-i -o -e"]],
  ["timeout", ["-s --signal -k --kill-after", 1]],
  ["flock", ["-w --timeout", 1]],
  ["xargs", ["-I -n -P -L -d -a -E -s"]],
  ["watch", ["-n --interval"]],
  ["npx", ["-p --package"]],
  ["direnv", ["", 2]],
]);

/** Package managers, version managers and secret stores, which run what follows `--`, or else one of these verbs. */
const RUNNERS = /^(npm|pnpm|yarn|bun|mise|asdf|op|doppler|infisical|dotenv|aws-vault|uv|pixi)$/;
const RUN_VERBS = /^(exec|dlx|x)$/;

/** Every program in a shell script, in order, whichever branch or substitution it is in. Nothing is run. */
export function invocationsIn(script: string, cwd: string, home: string): Invocation[] {
  const found: Invocation[] = [];

  function read(text: string, scope: Scope): void {
    if (scope.depth < DEEPEST) visit(parse(text), { ...scope, depth: scope.depth + 1 });
  }

  function visit(node: SyntaxNode, outer: Scope, piped = ""): void {
    const scope = node.type === "Subshell" || node.type === "CommandExpansion" ? { ...outer } : outer;
    if (node.type === "Pipeline") {
      const fed = (command?: SyntaxNode) => (command?.type === "Command" ? printedBy(command, scope) : "");
      for (const [index, command] of node.commands.entries()) visit(command, scope, fed(node.commands[index - 1]));
      return;
    }
    if (node.type === "Assignment" && node.value.type === "Word")
      scope.variables.set(node.name, expand(node.value.value, scope).slice(0, LONGEST_VARIABLE));
    forEachChild(node, (child) => visit(child, scope));
    if (node.type !== "Command" && node.type !== "Redirected") return;
    const outputs = node.redirects.flatMap((redirect) =>
      redirect.type === "Redirect" && redirect.operator.includes(">")
        ? expand(redirect.target?.value ?? "", scope)
        : [],
    );
    const words = node.type === "Command" ? wordsOf(node, scope) : [];
    run(words, { input: piped + givenBy(node.redirects), outputs }, scope);
  }

  function run(words: string[], streams: Pick<Invocation, "input" | "outputs">, scope: Scope): void {
    const [path = "", ...args] = unwrapped(words);
    const program = programOf(path);
    found.push({ program, args, cwd: scope.cwd, ...streams });
    if (/^(cd|pushd|popd)$/.test(program)) changeFolder(scope, home, program, args);
    else if (program === "eval") read(pastDashes(args).join(" "), scope);
    else if (program === "trap") read(pastDashes(args)[0] ?? "", scope);
    else if (SHELLS.test(program)) read(scriptGiven(args) ?? streams.input, scope);
    else if (program === "find" && args.includes("-exec")) run(args.slice(args.indexOf("-exec") + 1), streams, scope);
    // As in `watch "gh pr checks"`, or `$COMMAND` where that holds several words.
    else if (/^[\w.-]+\s/.test(path)) read([path, ...args].join(" "), scope);
  }

  read(script, { cwd, previous: cwd, pushed: [], variables: new Map([["HOME", home]]), depth: 0 });
  return found;
}

function changeFolder(scope: Scope, home: string, program: string, args: string[]): void {
  const { cwd, previous, pushed } = scope;
  const named = args.includes("-") ? previous : (args.find((arg) => !arg.startsWith("-")) ?? home);
  scope.cwd = program === "popd" ? (pushed[0] ?? cwd) : resolveFrom(cwd, home, named);
  scope.previous = cwd;
  if (program === "pushd") scope.pushed = [cwd, ...pushed.slice(0, DEEPEST)];
  if (program === "popd") scope.pushed = pushed.slice(1);
}

/** Fills in the variables that the script itself has set. Any other stays as it was written. */
function expand(text: string, { variables }: Scope): string {
  return text.replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, braced, bare) => variables.get(braced ?? bare) ?? whole);
}

function wordsOf({ name, args }: Command, scope: Scope): string[] {
  return (name ? [name, ...args] : []).map((word) => expand(word.type === "Word" ? word.value : word.text, scope));
}

function givenBy(redirects: readonly Redirection[]): string {
  const textOf = (redirect: Redirection) =>
    redirect.type === "HereDoc" ? redirect.body.text : redirect.type === "HereString" ? redirect.target?.value : "";
  return redirects.map(textOf).join("");
}

function printedBy(command: Command, scope: Scope): string {
  const [path = "", ...args] = unwrapped(wordsOf(command, scope));
  const program = programOf(path);
  if (program === "cat") return givenBy(command.redirects);
  return program === "echo" || program === "printf" ? args.filter((arg) => !/^(-\w+$|%s)/.test(arg)).join(" ") : "";
}

/** `npx purser@latest`, `gh.exe` and `bin/purser.cjs` are the programs that they sound like. */
function programOf(path: string): string {
  return (path.split(/[\\/]/).at(-1) ?? "").replace(/\.(exe|cmd|[cm]?js)$|(?<=.)@[\w.^~-]+$/i, "");
}

const pastDashes = (args: string[]) => (args[0] === "--" ? args.slice(1) : args);

function scriptGiven(args: string[]): string | undefined {
  const flag = args.findIndex((arg) => /^(-[a-z]*c[a-z]*|--?command)$/i.test(arg));
  return flag === -1 ? undefined : args.slice(flag + 1).find((arg) => !arg.startsWith("-"));
}

function unwrapped(words: string[]): string[] {
  let at = 0;
  for (;;) {
    const program = programOf(words[at] ?? "");
    const wrapper = WRAPPERS.get(program);
    if (wrapper) {
      const [valued, operands = 0] = wrapper;
      for (at++; /^(-|\w+=)/.test(words[at] ?? ""); at++) if (valued.split(" ").includes(words[at] ?? "")) at++;
      at += operands;
    } else if (RUNNERS.test(program) && words.includes("--", at) && !/^(run|test)$/.test(scriptVerb(words, at))) {
      at = words.indexOf("--", at) + 1;
    } else if (RUNNERS.test(program) && RUN_VERBS.test(words[at + 1] ?? "")) at += 2;
    else return words.slice(at);
  }
}

/** After `npm run NAME --` come a script's arguments, where after `op run --` comes a program. */
function scriptVerb(words: string[], at: number): string {
  return /^(npm|pnpm|yarn|bun)$/.test(programOf(words[at] ?? "")) ? (words[at + 1] ?? "") : "";
}
