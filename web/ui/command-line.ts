import { shellQuote } from "../../src/platform/text.ts";

/** A command to paste. Without `server`, a member's terminal would ask its own machine, where a name means something else. */
export function commandLine(words: string[], server: string | null): string {
  return ["purser", ...words, ...(server ? ["--server", server] : [])].map(shellQuote).join(" ");
}
