import { Failure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";

export const MB = 1024 * 1024;

export const LIMITS = {
  /** Of one push, and of all that is fetched in order to inspect it. */
  bytes: 2048 * MB,
  refs: 256,
  /** That one ref gains or loses, other than the default branch's. */
  commits: 50_000,
  /** Files and folders among the CI definitions, over all of their versions in one push. */
  ciEntries: 200_000,
  /** Symbolic links and submodules among the CI definitions of one commit. */
  ciLinks: 2000,
  pathLength: 4096,
  treeBytes: 16 * MB,
  /** Of each git process. Git makes deltas of files of up to 512 MB, and needs two such in memory to undo one. */
  memory: 1280 * MB,
};

export function timeAllowedMs(pushBytes: number): number {
  return 120_000 + Math.ceil(pushBytes / (4 * MB)) * 1000;
}

const PUSH_LESS = "Push less at a time, or ask the user to push it from outside the session.";

export function uninspectable(cause: string, fix = PUSH_LESS): Failure {
  return new Failure({
    code: "push-uninspectable",
    message: `The push cannot be inspected: ${shorten(printable(cause), 400)}.`,
    fix,
  });
}
