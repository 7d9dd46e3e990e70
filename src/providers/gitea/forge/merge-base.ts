import { z } from "zod";
import { awaitMergeability } from "../../../gate/gathering.ts";
import type { Numbered } from "../../../roles/forge.ts";
import type { RepositoryApi } from "../../forge/api.ts";

const Pull = z.object({ merge_base: z.string(), base: z.object({ sha: z.string() }) });
const Compared = z.object({ total_commits: z.number() });

export async function commitsBeyond(api: RepositoryApi, path: string, from: string, to: string) {
  return (await api.find(path, `compare/${from}...${to}`, Compared))?.total_commits;
}

/**
 * Gitea's diff of a change starts at a stored merge base, which follows a rebase only some moments later. Until then
 * the diff holds what the base has already. False if it has not followed after a short wait.
 */
export function awaitMergeBase(api: RepositoryApi, { path, number }: Numbered, head: string): Promise<boolean> {
  const since = (from: string) => commitsBeyond(api, path, from, head);
  async function isCurrent(): Promise<boolean> {
    const pull = await api.find(path, `pulls/${number}`, Pull);
    if (!pull || pull.merge_base === pull.base.sha) return pull !== undefined;
    const [shown, added] = await Promise.all([since(pull.merge_base), since(pull.base.sha)]);
    return shown !== undefined && shown === added;
  }
  return awaitMergeability(isCurrent, Boolean);
}
