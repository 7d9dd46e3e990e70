import { isatty } from "node:tty";
import { Failure } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";

/** Questions are asked on standard error, so that they never mix with a result. */
export const canAsk = () => isatty(0) && isatty(2);

export const cancelled = () => new Failure({ code: "cancelled", message: "Cancelled.", fix: "Nothing was changed." });

const library = () => import("@clack/prompts");

async function answered<T>(asking: Promise<T | symbol>): Promise<T> {
  const answer = await asking;
  if (typeof answer !== "symbol") return answer;
  throw cancelled();
}

export async function confirm(message: string, initialValue = false, signal?: AbortSignal): Promise<boolean> {
  return answered<boolean>((await library()).confirm({ message, initialValue, signal, output: process.stderr }));
}

export async function choose(
  message: string,
  options: { value: string; label: string; hint?: string }[],
  signal?: AbortSignal,
): Promise<string> {
  // A run's choices can be a model's or a repository's words.
  const shown = options.map((option) => ({ ...option, label: printable(option.label) }));
  return answered<string>((await library()).select({ message, options: shown, signal, output: process.stderr }));
}

/** Asks for it on a terminal, and otherwise reads standard input. */
export async function readSecret(message: string): Promise<string> {
  if (!canAsk()) return (await import("node:stream/consumers")).text(process.stdin);
  return answered<string>((await library()).password({ message, output: process.stderr }));
}

export async function askText(message: string, signal?: AbortSignal): Promise<string> {
  return answered<string>((await library()).text({ message, signal, output: process.stderr }));
}
