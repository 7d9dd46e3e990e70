import { relativeTime } from "./format.ts";
import { createSignal } from "./signal.ts";

const TICK_MS = 15_000;

const ticks = createSignal(0);
setInterval(() => ticks.set(ticks.get() + 1), TICK_MS);

/** How long ago, kept current, with the exact time on hover. */
export function Time({ at }: { at: string | number | null | undefined }) {
  ticks.useValue();
  if (at === null || at === undefined) return null;
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {relativeTime(date.getTime(), Date.now())}
    </time>
  );
}
