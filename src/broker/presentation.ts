import { reveal, revealLines } from "../platform/reveal.ts";
import { counted } from "../platform/text.ts";
import type { Approval } from "./approvals.ts";
import type { Effect } from "./effects.ts";

// What the terminal and the page both show of an approval. The CLI loads this file, so it imports nothing heavy.

export function fieldsOf({ action, repository, target, base, heads = [], method }: Effect): [string, string][] {
  return Object.entries({ action, repository, target, into: base, method, head: heads.join(", ") }).flatMap(
    ([name, value]): [string, string][] => (value ? [[name, reveal(value)]] : []),
  );
}

export type LineKind = "added" | "removed" | "heading" | "plain";

export function linesOfDetail(detail: string): { kind: LineKind; text: string }[] {
  return revealLines(detail).map((text, at, all) => ({ kind: namesFiles(all, at) ? "plain" : kindOf(text), text }));
}

/** The pair of lines before a file's first hunk. Inside a hunk, the same pair is a removal and an addition. */
function namesFiles(lines: string[], at: number): boolean {
  const first = lines[at]?.startsWith("+++ ") ? at - 1 : at;
  const [before = "", from = "", to = ""] = lines.slice(Math.max(first - 1, 0), first + 2);
  return /^(index|diff --git) /.test(before) && from.startsWith("--- ") && to.startsWith("+++ ");
}

function kindOf(line: string): LineKind {
  if (/^(diff --git |@@ )/.test(line)) return "heading";
  return line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "plain";
}

/** Who asked, and how far a yes reaches. */
export function termsOf({ session, effects, lastsMs, state }: Approval): string {
  const asker = session ? `For the session ${session}.` : "For a command outside any session.";
  if (state !== "pending") return `${asker} It is ${state}.`;
  const often = effects.some(({ action }) => action === "lease") ? "any number of pushes" : "one use";
  return `${asker} A yes is good for ${often}, within ${spanOf(lastsMs)}.`;
}

export function spanOf(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  return minutes > 48 * 60 ? `${Math.round(minutes / 1440)} days` : counted(minutes, "minute");
}
