import { Failure } from "../platform/failure.ts";

const hasCode = (error: unknown, ...codes: string[]) => error instanceof Failure && codes.includes(error.problem.code);

/** The call did not arrive, or its answer did not. The node may be working on. */
export const isCutOff = (error: unknown) => hasCode(error, "link-lost", "node-unreachable");

export const cutOff = (message: string) => new Failure({ code: "node-unreachable", message, fix: "Try again." });

export function notAnswering(name: string): Failure {
  return new Failure({
    code: "node-unreachable",
    message: `The node that ${name} is on has not answered.`,
    fix: `Try again shortly, or forget the session with purser rm --force ${name}.`,
  });
}

export const isFull = (error: unknown) => hasCode(error, "node-full");

export function nodeFull(capacity: number): Failure {
  return new Failure({
    code: "node-full",
    message: `The node runs as many sessions as it has room for (${capacity}).`,
    fix: "Try again when one has ended.",
  });
}

export function notDriven(name: string): Failure {
  return new Failure({
    code: "not-driven",
    message: `Purser is not driving an agent in ${name}.`,
    fix: 'Start one with purser run --agent NAME --prompt "...".',
  });
}

export function noWorkspace(name: string): Failure {
  return new Failure({
    code: "no-workspace",
    message: `${name} changed nothing, so only its log was kept.`,
    fix: `See purser logs ${name}, or start a new session.`,
  });
}

export function sessionGone(): Failure {
  return new Failure({
    code: "no-such-session",
    message: "The session has just been removed.",
    fix: "purser sessions lists them. One that changed nothing is removed when it ends.",
  });
}

export function accessEnded(): Failure {
  return new Failure({ code: "session-ended", message: "This session's access has ended.", fix: "Start a new one." });
}

export function nothingToApply(name: string): Failure {
  const fix = `Remove its log with purser rm ${name}.`;
  return new Failure({ code: "nothing-to-apply", message: `${name} changed nothing.`, fix });
}
