import { type GitOptions, tryGit } from "../../git/run.ts";
import { Failure } from "../../platform/failure.ts";
import { spellSize } from "../../platform/text.ts";
import { LARGEST_CHECKOUT } from "./limits.ts";

/** What a file or a folder may take on a disk, beyond its content. */
const ENTRY_BYTES = 4096;

/**
 * What a tree takes once it is checked out. A few small objects can stand for any number of files, so those are counted
 * before any is written.
 */
export async function measureFiles(tree: string, git: GitOptions, refusal: (why: string) => Error): Promise<number> {
  const listed = await tryGit(["ls-tree", "-r", "-t", "-l", "-z", tree], git).catch((error: unknown) => {
    throw error instanceof Failure ? error : refusal("it has too many files");
  });
  if (!listed.ok) throw refusal(`its files cannot be listed (${listed.stderr})`);
  let [bytes, entries] = [0, 0];
  for (const [, size] of listed.stdout.toString("latin1").matchAll(/(?:^|\0)\d+ \w+ \w+ +(\d*)/g))
    [bytes, entries] = [bytes + Number(size), entries + 1];
  if (bytes > LARGEST_CHECKOUT) throw refusal(`its files take more than ${spellSize(LARGEST_CHECKOUT)}`);
  return bytes + entries * ENTRY_BYTES;
}
