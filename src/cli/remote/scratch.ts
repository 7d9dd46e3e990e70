import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EXIT } from "../exit-codes.ts";

/** A folder for copies of the user's work, which goes even if they press Ctrl-C. */
export async function withScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "purser-"));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  const interrupt = () => process.exit(EXIT.interrupted);
  process.once("exit", remove).once("SIGINT", interrupt);
  try {
    return await use(folder);
  } finally {
    process.off("exit", remove).off("SIGINT", interrupt);
    remove();
  }
}
