import { isWaiting, type MergeReport, refusalIn } from "../../broker/merge/report.ts";
import { awaitingApproval } from "../../broker/tool-writes.ts";
import { shortId } from "../../git/object-id.ts";
import { refOf } from "../../roles/numbering.ts";
import type { ToolMerge, ToolMergeResult } from "../../sessions/control.ts";
import type { Acting } from "./actors.ts";
import type { Broker } from "./broker.ts";

/** Takes a tool's merge through the driver, and waits until there is something true to tell the tool. */
export async function mergeForTool(
  { actors, driver, merges, linkTo }: Broker,
  acting: Acting,
  ask: ToolMerge,
): Promise<ToolMergeResult> {
  const started = await merges.request(await actors.actor(acting), ask);
  const leftToWait = (report: MergeReport) => ask.whenReady === true && isWaiting(report);
  const merging = (report: MergeReport) => report.outcome === "merging" && !leftToWait(report);
  const report = started.id && merging(started) ? await driver.follow(acting, started.id, merging) : started;
  const { outcome: state, head, mergeCommit, approval } = report;

  if (state === "merged" || state === "queued") return { outcome: { state, head, mergeCommit } };
  if (leftToWait(report)) return { outcome: { state: "waiting", head } };
  if (!approval) return { refusal: refusalIn(report) };
  const why = `It takes a person's approval to merge ${refOf(ask.change)} at ${shortId(head)}.`;
  return { refusal: awaitingApproval(why, approval, await linkTo(approval.id)) };
}
