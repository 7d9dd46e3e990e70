import type { Problem } from "../../platform/failure.ts";
import { LAUNCHER } from "../../sessions/personal/own-server.ts";
import { readArguments } from "./arguments.ts";
import { approvesOnForge, requestOf } from "./merges.ts";
import { ASSUMED_YES, SELF_APPROVAL, UNDOES_SETUP, usersOwn } from "./objections.ts";
import type { Invocation } from "./shell.ts";

/** Purser's commands that are the user's word in themselves, by how they start. */
const RESERVED: [words: RegExp, objection: Problem][] = [
  [/^(approvals )?approve /, SELF_APPROVAL],
  [/^runs answer /, usersOwn("answer a run's question")],
  [/^lease /, usersOwn("give a lease")],
  [/^allow /, usersOwn("widen a session's grant")],
  [/^passkey (add|remove) /, usersOwn("add or remove a passkey")],
  [/^ui /, usersOwn("sign in to the dashboard, which can approve")],
  [/^authority lower /, usersOwn("lower `authority`")],
];

/** Why a program would be speaking for the user, if it would. */
export function oversteps(invocation: Invocation): Problem | undefined {
  const { program, args } = invocation;
  if (program === "purser" || program === LAUNCHER) return purserOversteps(args);
  if (approvesOnForge(invocation)) return usersOwn("approve a change in their name");
  if (/^(claude|codex) mcp remove .*\bpurser\b/.test([program, ...args].join(" "))) return UNDOES_SETUP;
  const targets = requestOf(invocation)?.targets ?? [];
  return targets.some((target) => target.endsWith("/api/v1/approvals/approve")) ? SELF_APPROVAL : undefined;
}

function purserOversteps([name = "", ...args]: string[]): Problem | undefined {
  const line = readArguments(/^(run|resume|shell)$/.test(name) ? beforeCommand(args) : args);
  if (line.has("--help -h")) return undefined;
  const reserved = RESERVED.find(([start]) => start.test(`${[name, ...line.operands].join(" ")} `));
  if (reserved) return reserved[1];
  if (name === "setup" && line.has("--remove")) return UNDOES_SETUP;
  return line.has("--yes -y") && !line.has("--dry-run --plan") ? ASSUMED_YES : undefined;
}

/** The flags of `purser run npm init -y` end at the first word that is neither one of them nor its value. */
function beforeCommand(args: string[]): string[] {
  const end = args.findIndex((arg, index) => !arg.startsWith("-") && !args[index - 1]?.startsWith("-"));
  return end === -1 ? args : args.slice(0, end);
}
