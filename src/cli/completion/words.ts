import { printable } from "../../platform/text.ts";
import { COMMANDS, loadCommand } from "../catalogue.ts";
import { apiIfRunning } from "../client.ts";
import { type Candidate, candidatesFor, isPlain } from "./candidates.ts";

/** A line for each way to finish the last of `words`: the word, and after a tab what it is for. */
export async function completions(words: string[]): Promise<string[]> {
  const current = words.at(-1)?.trim() ?? "";
  return (await complete(words.slice(0, -1), current))
    .filter((each) => isPlain(each) && each.text.startsWith(current))
    .map(({ text, about }) => (about ? `${text}\t${printable(about)}` : text));
}

async function complete([name, ...before]: string[], current: string): Promise<Candidate[]> {
  if (name === undefined || (name === "help" && before.length === 0))
    return Object.entries(COMMANDS).map(([text, { summary }]) => ({ text, about: summary }));
  const entry = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!entry) return [];
  const loaded = await loadCommand(entry);
  if (loaded.isPrefix) return complete(before, current);
  const found = candidatesFor(loaded, before, current);
  if (found !== "sessions") return found;
  // A key press starts no daemon.
  const sessions = await apiIfRunning("get /sessions", { search: current, limit: 200 });
  return (sessions?.items ?? []).map(({ name, state }) => ({ text: name, about: state }));
}
