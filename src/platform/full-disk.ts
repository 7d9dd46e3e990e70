import { errnoOf, Failure, messageOf, type Problem } from "./failure.ts";
import { printable } from "./text.ts";

export const MAKE_ROOM =
  "Make room, then try again. purser sessions shows what each session takes, and purser prune --caches empties the caches.";

/** Whether the system, git, SQLite or PostgreSQL says that there is no room. Then nothing of that write was committed. */
export function isDiskFull(error: unknown): boolean {
  return (
    ["ENOSPC", "EDQUOT"].includes(errnoOf(error) ?? "") ||
    /no space left on device|disk is full|disk quota exceeded|out of diskspace/i.test(messageOf(error))
  );
}

/** What to tell the user of an error, unless it is a bug. Any write can meet a full disk, so that is explained here, once. */
export function knownProblem(error: unknown): Problem | undefined {
  if (error instanceof Failure) return error.problem;
  if (!isDiskFull(error)) return undefined;
  const { path, dest = path } = Object(error) as { path?: unknown; dest?: unknown };
  const where = dest ? `, so ${printable(String(dest))} could not be written` : "";
  return { code: "disk-full", message: `The disk is full${where}.`, fix: MAKE_ROOM };
}
