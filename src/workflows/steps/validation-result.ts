import { troubleIn } from "../../agents/tools/log-excerpt.ts";
import { shortId } from "../../git/object-id.ts";
import { printable, shorten } from "../../platform/text.ts";
import { outcomeOfRun } from "../../review/decide.ts";
import type { CommandRecord } from "./command.ts";

// Pure: what the runs of the repository's commands say about a commit.

/** The worst first. `failed` is a failure that the change brings. */
const OUTCOMES = ["failed", "could-not-run", "fails-on-base", "passed"] as const;

export interface Checked extends CommandRecord {
  outcome: (typeof OUTCOMES)[number];
  /** The same command where the change left the base. It is run only when something failed. */
  onBase?: CommandRecord;
}

export interface Validation {
  commit: string;
  outcome: Checked["outcome"] | "none";
  commands: Checked[];
  /** What else a reader of the result must know, a sentence each. */
  notes: string[];
}

const neverRan = (record: CommandRecord) => outcomeOfRun(record) === "unknown";

/** Times, counts, line numbers and addresses differ between two runs of the same failure. */
const troubles = ({ output }: CommandRecord) =>
  troubleIn(output).map((line) => line.replace(/\/tmp\/[^\s/]+|\b[0-9a-f]{7,}\b|[\d.]+ ?(m?s\b)?/g, "").trim());

function failsAlike(own: CommandRecord, onBase: CommandRecord): boolean {
  const spare = Map.groupBy(troubles(onBase), (line) => line);
  return own.exitCode === onBase.exitCode && troubles(own).every((line) => spare.get(line)?.pop() !== undefined);
}

export function checked(own: CommandRecord, onBase?: CommandRecord): Checked {
  if (own.exitCode === 0) return { ...own, outcome: "passed" };
  if (onBase && neverRan(own) && neverRan(onBase)) return { ...own, onBase, outcome: "could-not-run" };
  return { ...own, onBase, outcome: onBase && failsAlike(own, onBase) ? "fails-on-base" : "failed" };
}

export function worstOf(commands: Checked[]): Validation["outcome"] {
  return OUTCOMES.find((outcome) => commands.some((each) => each.outcome === outcome)) ?? "none";
}

export function describeValidation({ commit, outcome, commands }: Validation): string {
  if (outcome === "none") return "No validation ran: the base branch names no commands, and none was found.";
  const names = commands.filter((each) => each.outcome === outcome).map(({ command }) => printable(command));
  const on = shortId(commit);
  const said = {
    passed: `passed on ${on}`,
    failed: `failed on ${on}`,
    "fails-on-base": `failed on ${on}, as it does on the base`,
    "could-not-run": `could not run on ${on} or on the base`,
  };
  return `Validation ${said[outcome]}: ${names.join(", ")}.`;
}

/** The last thing that was said by the first command that could not run. */
export function whyItCouldNotRun({ outcome, commands }: Validation): string | undefined {
  const first = commands.find((each) => each.outcome === "could-not-run");
  const last = outcome === "could-not-run" && first?.output.trim().split("\n").at(-1);
  return last ? `It ended with "${printable(shorten(last, 200))}".` : undefined;
}
