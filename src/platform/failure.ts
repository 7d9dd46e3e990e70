/** What went wrong and what to do about it. People and agents both read these, so they never hold a secret. */
export interface Problem {
  /** Stable and kebab-case, for scripts and tests. */
  code: string;
  message: string;
  fix: string;
  /** The host or connector to sign in to, where that is the fix. */
  signInTo?: string;
  /** What to send back once the user has accepted what the message shows. */
  acceptWith?: string;
  /** The pending approval after which the same call will succeed. */
  approval?: string;
  /** The line of an automation's file that it is about. */
  line?: number;
  /** The id of the laptop that was not linked, and so was not asked. */
  laptop?: string;
  /** Values of `--allow` that the caller must look up in the user's package tools before it calls again. */
  findRegistries?: string[];
}

/** `usage` is a mistake in the command itself; `failed` is everything else that Purser can explain. */
export type FailureKind = "usage" | "failed";

/** An error that is expected and explained, as opposed to a bug. */
export class Failure extends Error {
  readonly problem: Problem;
  readonly kind: FailureKind;

  constructor(problem: Problem, kind: FailureKind = "failed") {
    super(problem.message);
    this.problem = problem;
    this.kind = kind;
  }
}

export function usageFailure(message: string, fix: string): Failure {
  return new Failure({ code: "usage", message, fix }, "usage");
}

export function sentenceOf(problem: Problem): string {
  return `${problem.message} ${problem.fix}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
