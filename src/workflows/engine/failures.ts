import { errnoOf, Failure, messageOf, type Problem } from "../../platform/failure.ts";
import { knownProblem } from "../../platform/full-disk.ts";
import { printable } from "../../platform/text.ts";
import { ForgeFailure } from "../../roles/forge.ts";

/** Throw it from a step for trouble that may be gone in a few seconds. */
export class PassingFailure extends Failure {}

/** Why a step was aborted: its run was ended, or is handed over. */
export class Interrupted extends Error {}

/** The run goes on in another process, so the step leaves its sessions running for that one to find. */
export class HandedOver extends Interrupted {}

const PASSING_CODES = ["unreachable", "store-failed", "no-room"];

const PASSING_ERRNOS = ["ECONNRESET", "ECONNREFUSED", "ETIMEDOUT", "EPIPE", "EAI_AGAIN", "EAGAIN", "EMFILE", "ENFILE"];

/** What is not known to pass is taken as permanent, since a step may cost money. A write that may have happened is too. */
export function isPassing(error: unknown): boolean {
  if (error instanceof ForgeFailure) return error.persistence === "passing";
  if (error instanceof Failure) return error instanceof PassingFailure || PASSING_CODES.includes(error.problem.code);
  return PASSING_ERRNOS.includes(errnoOf(error) ?? "");
}

export function problemOf(error: unknown): Problem {
  const message = `Purser failed: ${printable(messageOf(error))}`;
  return knownProblem(error) ?? { code: "internal", message, fix: "Details are in the daemon's log." };
}

const OF_THE_MACHINE = ["internal", "disk-full", "store-failed"];

/** For a channel or a comment, which anybody may read. The words of these problems can name the server's files. */
export function forOnlookers(problem: Problem): Problem {
  const { code } = problem;
  return OF_THE_MACHINE.includes(code)
    ? { code, message: "Purser failed.", fix: "Its operator can tell why." }
    : problem;
}

/** A step's failure as its workflow sees it, the first time and every time after. */
export class StepFailure extends Failure {
  readonly step: string;

  constructor(problem: Problem, step: string) {
    super(problem);
    this.step = step;
  }
}

const resultsSoFar = new WeakMap<object, unknown>();

/** For a workflow to throw: should the error fail the run, `result` is stored beside its problem. */
export function withResultSoFar(error: unknown, result: unknown): unknown {
  if (error instanceof Error) resultsSoFar.set(error, result);
  return error;
}

export const resultSoFar = (error: unknown) => (error instanceof Error ? resultsSoFar.get(error) : undefined);

/** The run is for another server to take. */
export class PassedOn extends Interrupted {}

/** For how long a run that was passed on is left alone, so that the server which hears of it is the first to ask. */
export const PASS_MS = 500;
