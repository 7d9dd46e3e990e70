import { digestOf } from "../../broker/effects.ts";
import type { RunTrace } from "./scene.ts";

/** What part of a step has been done, for the try that follows a crash, on whichever server. */
export function journalOf<Entry>({ id, home = id, tools: { files } }: RunTrace, key: unknown) {
  const journal = digestOf(key);
  return {
    read: () => files.notes(home, journal) as Promise<Entry[]>,
    add: (entry: Entry) => files.note(home, journal, entry),
    clear: () => files.clear(home, journal),
  };
}
