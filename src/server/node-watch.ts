import { SEEN_EVERY_MS } from "../store/nodes.ts";
import type { Services } from "./api/context.ts";
import { tidyEndedRuns } from "./run-leftovers.ts";

const TIDY_EVERY_MS = 6 * 60 * 60_000;

/** A server's chores for the machines around it: sessions whose node is lost, and runs that have ended elsewhere. */
export function watchNodes(services: Services): void {
  const { hosts, log } = services;
  const every = (ms: number, chore: () => Promise<void>, failed: string) => {
    const again = () =>
      setTimeout(
        () =>
          chore()
            .catch((err) => log.warn({ err }, failed))
            .then(again),
        ms,
      ).unref();
    again();
  };
  every(SEEN_EVERY_MS, () => hosts.sweep(), "lost nodes were not looked for");
  every(TIDY_EVERY_MS, () => tidyEndedRuns(services), "ended runs were not tidied");
}
