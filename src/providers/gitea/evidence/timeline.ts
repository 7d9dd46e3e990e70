import { z } from "zod";
import { reading, Timestamp } from "../../../gate/gathering.ts";
import type { Evidence } from "../../../roles/evidence.ts";
import type { Change, Numbered } from "../../../roles/forge.ts";
import { type RepositoryApi, resultOf } from "../../forge/api.ts";
import { isScheduled } from "../forge/scheduled-merge.ts";

const Event = z.object({
  id: z.number(),
  type: z.string(),
  body: z.string(),
  user: z.object({ login: z.string() }).nullish(),
  created_at: Timestamp,
});

/** Only the timeline shows when a push arrived, and whether a merge is scheduled. */
export async function readTimeline(
  api: RepositoryApi,
  { path, number }: Numbered,
  head: string,
  reviewComments: number,
): Promise<{ lastPush: Evidence["lastPush"]; pendingMerge: Change["pendingMerge"] }> {
  let latest: z.output<typeof Event> | undefined;
  const readPage = async (query: string) => {
    const events = resultOf(await api.get(path, `issues/${number}/timeline?${query}`), z.array(Event).nullable());
    for (const event of events ?? []) if (event.type === "pull_push" && event.id > (latest?.id ?? 0)) latest = event;
    return events;
  };
  const scheduled = await reading(isScheduled(readPage, reviewComments));
  if ("unreadable" in scheduled) return { lastPush: null, pendingMerge: "unknown" };
  // The body is JSON that lists the pushed commits, the new head last.
  const lastPush = latest?.body.includes(`"${head}"]`)
    ? { at: latest.created_at, by: latest.user?.login ?? null }
    : null;
  return { lastPush, pendingMerge: scheduled.value ? "auto-merge" : undefined };
}
