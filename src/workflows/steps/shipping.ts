import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { digestOf } from "../../broker/effects.ts";
import { WHOLE_ID } from "../../git/object-id.ts";
import { type GitOptions, gitText, runGit } from "../../git/run.ts";
import type { Host } from "../../hosts/host.ts";
import { ifPresent } from "../../workspace/files.ts";
import { runGitOptions } from "./repository.ts";
import type { RunTrace, Scene } from "./scene.ts";

/** The name under which nodes keep their copy of a run's commits. */
export const stockOf = ({ id, home = id }: RunTrace) => digestOf(home).slice(0, 24);

export async function lackingAmong(ids: string[], git: GitOptions): Promise<string[]> {
  const input = ids.map((id) => `${id}\n`).join("");
  const types = (await gitText(["cat-file", "--batch-check=%(objecttype)"], { ...git, input })).split("\n");
  return ids.filter((_, index) => types[index] !== "commit");
}

/** Gives a host elsewhere what it lacks of these commits, and of all that the run has fetched. */
export async function sendCommits(run: Scene, host: Host, commits: string[]): Promise<void> {
  const [git, stock] = [runGitOptions(run), stockOf(run)];
  const known = (await gitText(["for-each-ref", "--format=%(objectname)"], git)).split("\n").filter(Boolean);
  const held = (await host.stocked(stock)).filter((id) => WHOLE_ID.test(id));
  const tips = [...new Set([...known, ...commits])].filter((id) => !held.includes(id));
  if (tips.length === 0) return;

  const unknownHere = await lackingAmong(held, git);
  const shared = held.filter((id) => !unknownHere.includes(id));
  const input = [...tips, ...shared.map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
  const objectFormat = await gitText(["rev-parse", "--show-object-format"], git);
  const shallow = await ifPresent(readFile(join(git.cwd, "shallow"), "utf8"));
  const pack = new PassThrough();
  const over = new AbortController();
  const packing = runGit(["pack-objects", "-q", "--revs", "--stdout", "--delta-base-offset", "--missing=allow-any"], {
    ...{ ...git, input, output: pack },
    signal: over.signal,
  });
  try {
    await Promise.all([packing, host.stock(stock, { objectFormat, tips, shallow }, pack)]);
  } finally {
    over.abort();
    pack.destroy();
  }
}
