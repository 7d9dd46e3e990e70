import type { Command } from "../command.ts";

export interface Candidate {
  text: string;
  about?: string;
}

/** What a shell can put on a command line as it is. */
export const isPlain = ({ text }: Candidate) => /^[\w.-]+$/.test(text);

/** The words that may follow a command's name, as its usage lists them: `runs [show ID | cancel ID]` has two. */
export function verbsOf(usage: string): string[] {
  const forms = usage.split(/\n\s*purser /).map((form) => form.replace(/^\S+/, ""));
  const verbs = forms.flatMap((form) =>
    [...form.matchAll(/(?:^ \[?|\| )([a-z][a-z-]*)/g)].map(([, verb = ""]) => verb),
  );
  return [...new Set(verbs)].filter((verb) => verb !== "options");
}

/** What may stand in place of `current`, after the words `before` it. `sessions` asks for the names of sessions. */
export function candidatesFor(
  { usage, options, operands }: Command,
  before: string[],
  current: string,
): Candidate[] | "sessions" {
  const optionOf = (word = "") =>
    Object.entries(options).find(([flag, { short }]) => word === `--${flag}` || (short && word === `-${short}`));
  const given = before.filter((word, at) => !word.startsWith("-") && !optionOf(before[at - 1])?.[1].value);
  const ownOperands = operands === "command" ? 0 : operands === "name and command" ? 1 : Infinity;
  if (before.includes("--") || given.length > ownOperands) return [];

  const [flag, option] = optionOf(before.at(-1)) ?? [];
  if (option?.value) return flag === "session" ? "sessions" : (option.choices ?? []).map((text) => ({ text }));
  if (current.startsWith("-"))
    return Object.entries(options).map(([name, { help }]) => ({ text: `--${name}`, about: help }));
  const [, takesSession, several] = /^\S+ (NAME)(\.\.\.)?/.exec(usage) ?? [];
  if (takesSession && (several || given.length === 0)) return "sessions";
  return given.length === 0 ? verbsOf(usage).map((text) => ({ text })) : [];
}
