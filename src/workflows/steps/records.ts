import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../broker/effects.ts";
import { type RunTrace, runFolders } from "./scene.ts";

/** What part of a step has been done, for the try that follows a crash. */
export function journalOf<Entry>(run: RunTrace, key: unknown) {
  const { records } = runFolders(run);
  const file = join(records, digestOf(key));
  return {
    async read(): Promise<Entry[]> {
      const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
      // A crash may have cut an entry short. Each starts on a line of its own, so it spoils no other.
      return lines.flatMap((line) => {
        try {
          return [JSON.parse(line)];
        } catch {
          return [];
        }
      });
    },
    async add(entry: Entry): Promise<void> {
      mkdirSync(records, { recursive: true });
      appendFileSync(file, `\n${JSON.stringify(entry)}`);
    },
    clear: async () => rmSync(file, { force: true }),
  };
}
