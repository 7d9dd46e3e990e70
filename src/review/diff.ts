import { Writable } from "node:stream";
import { LINES_ABOVE } from "./diff-hunks.ts";
import { DiffParser } from "./diff-parser.ts";
import type { Diff } from "./diff-types.ts";

export type { Diff, DiffFile } from "./diff-types.ts";

/**
 * Plumbing reads few settings, and these flags overrule the rest: nothing in a repository can name a program or hide a
 * line. `--text` defeats `-diff` and `binary` attributes, so the parser tells binary files by their bytes. Paths come
 * from the raw records, where they are not quoted.
 */
const FLAGS =
  `--raw -z --patch --unified=${LINES_ABOVE} --text --no-ext-diff --no-textconv --no-color --find-renames -l1000
  --ignore-submodules=dirty --submodule=short --src-prefix=a/ --dst-prefix=b/`.split(/\s+/);

/**
 * The arguments of the git command whose output `parseDiff` reads. It compares the two as they are, so give the merge
 * base as `base`. With no `head`, the other side is the working tree. Run it at the top of the repository.
 */
export function diffArguments(base: string, head?: string): string[] {
  const command = head === undefined ? ["diff-index"] : ["diff-tree", "-r"];
  return [...command, ...FLAGS, "--end-of-options", base, ...(head === undefined ? [] : [head]), "--"];
}

export function parseDiff(output: Buffer | string): Diff {
  const parser = new DiffParser();
  parser.push(Buffer.from(output));
  return parser.finish();
}

/** Runs git, on the host or in a jail, with its standard output sent to `output`. Rejects if git fails. */
export type DiffRunner = (args: string[], output: Writable) => Promise<unknown>;

/** Parses as git prints, so that a large binary file is never held in memory. */
export async function readDiff(git: DiffRunner, base: string, head?: string): Promise<Diff> {
  const parser = new DiffParser();
  const output = new Writable({
    write(chunk: Buffer, _encoding, done) {
      try {
        parser.push(chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
  await git(diffArguments(base, head), output);
  return parser.finish();
}
