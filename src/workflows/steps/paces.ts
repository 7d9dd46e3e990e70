import type { RunContext, Waiting } from "../engine/workflow.ts";

type Waiter = Pick<RunContext<unknown>, "waitUntil">;

/** How often to look: at each of `first` for as long as it says, and then every `thenEveryMs`. */
export interface Paces {
  first: { everyMs: number; timeoutMs: number }[];
  thenEveryMs: number;
}

/** `waitUntil`, with looks that grow rarer. */
export async function waitAtPaces<T>(
  run: Waiter,
  name: string,
  look: () => Promise<T | undefined>,
  { first, thenEveryMs, topic, timeoutMs: longestMs = Infinity }: Paces & Omit<Waiting, "everyMs">,
): Promise<T | undefined> {
  let leftMs = longestMs;
  for (const pace of [...first, { everyMs: thenEveryMs, timeoutMs: Infinity }]) {
    const timeoutMs = Math.min(pace.timeoutMs, leftMs);
    const found = await run.waitUntil(name, look, {
      topic,
      everyMs: pace.everyMs,
      ...(timeoutMs < Infinity && { timeoutMs }),
    });
    if (found !== undefined || timeoutMs === leftMs) return found;
    leftMs -= timeoutMs;
  }
  return undefined;
}

/** With no limit, there is always a result. */
export async function waitForever<T>(
  run: Waiter,
  name: string,
  look: () => Promise<T | undefined>,
  paces: Paces & { topic: string },
): Promise<T> {
  return (await waitAtPaces(run, name, look, paces)) as T;
}
