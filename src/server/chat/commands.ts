import { asksToStop, MANNERS } from "../../routing/stopping.ts";

/** What a mention can say to Purser itself, and not to the agent. `id` is an approval's. */
export interface Command {
  verb: "help" | "stop" | "approve" | "deny";
  id?: string;
}

const FILLERS = new Set([...MANNERS, "it", "that", "this"]);

/** People paste an answer with its backticks, and phones add a capital and a full stop. */
export const bare = (text: string) =>
  text
    .replace(/^[\s`*]+/, "")
    .replace(/(?<![\s`*.!])[\s`*.!]+$/, "")
    .toLowerCase();

export function commandIn(text: string): Command | undefined {
  const said = bare(text);
  if (said === "" || said === "help") return { verb: "help" };
  if (asksToStop(said)) return { verb: "stop" };
  const [verb, id, ...more] = said.split(/[\s`*,.!]+/).filter((word) => word && !FILLERS.has(word));
  const isDecision = (verb === "approve" || verb === "deny") && more.length === 0;
  // "Wait, approve ID" is no yes.
  if (verb === "approve" && said.includes("wait")) return undefined;
  return isDecision && (id === undefined || /^[\da-f]{8}$/.test(id)) ? { verb, id } : undefined;
}
