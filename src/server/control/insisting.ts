import { setTimeout as pause } from "node:timers/promises";

const AGAIN_AFTER_MS = 1000;

/**
 * For recording what has happened, whether or not the store can take it just now. The caller hears of the first failure.
 * While that is one that `passes`, the write is tried again in the background, for as long as the process lives.
 */
export function insisting<Args extends unknown[]>(
  write: (...args: Args) => Promise<void>,
  passes: (error: unknown) => boolean,
): (...args: Args) => Promise<void> {
  const owed: Args[] = [];
  async function catchUp(): Promise<void> {
    for (let next = owed[0]; next; next = owed[0]) {
      const isOver = await write(...next).then(
        () => true,
        (error: unknown) => !passes(error),
      );
      if (isOver) owed.shift();
      else await pause(AGAIN_AFTER_MS, undefined, { ref: false });
    }
  }
  return (...args) =>
    write(...args).catch((error: unknown) => {
      if (passes(error) && owed.push(args) === 1) void catchUp();
      throw error;
    });
}
