import type { Problem } from "../../platform/failure.ts";
import { shellQuote } from "../../platform/text.ts";
import { oversteps } from "./authority.ts";
import { type HookCall, textOf } from "./dialects.ts";
import { merges, toolMerges, wordsOfMcpTool } from "./merges.ts";
import { BLIND_WRITE, DEFAULT_BRANCH_PUSH, DIRECT_MERGE, UNDOES_SETUP } from "./objections.ts";
import type { Places } from "./places.ts";
import { defaultBranchesOf, pushesToDefault } from "./pushes.ts";
import { editsReservedText, writesGuardedFile } from "./tampering.ts";

/**
 * Why a tool call should not run. This turns an agent back from the usual routes. It is no boundary: the agent holds the
 * user's credentials, and a script that it has written to a file is not read.
 */
export async function objectionTo(call: HookCall, places: Places): Promise<Problem | undefined> {
  if (editsReservedText(call, places)) return UNDOES_SETUP;
  const words = wordsOfMcpTool(call.name);
  if (toolMerges(words, call.input)) return DIRECT_MERGE;
  if (await commitsToDefault(words, call)) return DEFAULT_BRANCH_PUSH;

  const script = scriptOf(call);
  if (!script) return undefined;
  const invocations = (await import("./shell.ts")).invocationsIn(script, call.cwd, places.home);
  if (invocations.some(merges)) return DIRECT_MERGE;
  if (invocations.some((invocation) => writesGuardedFile(invocation, places))) return BLIND_WRITE;
  const overstep = invocations.map(oversteps).find(Boolean);
  return overstep ?? ((await pushesToDefault(invocations, places.home)) ? DEFAULT_BRANCH_PUSH : undefined);
}

/** Any tool that takes a command may be a shell, but Codex calls a patch a command too. */
function scriptOf({ name, input }: HookCall): string {
  const given = /patch/i.test(name) ? "" : (input.command ?? input.cmd);
  return Array.isArray(given) ? given.map((word) => shellQuote(String(word))).join(" ") : textOf(given);
}

/** A forge's MCP server commits files straight to the branch that it is given. */
async function commitsToDefault(words: string[], { input, cwd }: HookCall): Promise<boolean> {
  const branch = textOf(input.branch, input.branch_name);
  const commits = /\b(push|create|update|delete)\b.*\bfiles?\b/.test(words.join(" "));
  return commits && branch !== "" && (await defaultBranchesOf(cwd, "origin")).includes(branch);
}
