import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isUnfinished, type RunRow } from "../store/runs.ts";
import { automation } from "../workflows/automations/workflow.ts";
import { runsFolder } from "../workflows/steps/scene.ts";
import { tidyRun } from "../workflows/steps/sessions.ts";
import { ifPresent, removeFolder } from "../workspace/files.ts";
import type { Services } from "./api/context.ts";
import { tidyAfterAutomation } from "./automations/tidy.ts";
import { withdrawRequests } from "./delivery/waiting.ts";
import { traceTools } from "./session-tools.ts";

/** How long the commits of a run that failed or was cancelled are kept, for a retry. */
const RETRY_WITHIN_MS = 7 * 24 * 60 * 60 * 1000;

export async function tidyAfter(services: Services, run: RunRow, mayRetry: boolean): Promise<string[]> {
  const { id, owner } = run;
  if (run.workflow === automation.name) await tidyAfterAutomation(services, run, mayRetry);
  await withdrawRequests(services, owner, id);
  const kept = await tidyRun({ id, tools: traceTools(services, owner) }, { mayRetry });
  return kept.map((name) => `${name} holds work, so it is kept. See it with purser diff ${name}.`);
}

/** What a daemon had no time to clear away, what nobody came back to retry, and copies of runs that ended on other servers. */
export async function tidyEndedRuns(services: Services): Promise<void> {
  const { runs, runFiles } = services.accounts.store;
  const folders = (await ifPresent(readdir(runsFolder(services.paths.data)))) ?? [];
  const homes = await runFiles.homes();
  for (const id of new Set([...folders, ...homes])) {
    const run = await runs.find(id);
    const folder = join(runsFolder(services.paths.data), id);
    // A new one is in the store by the end of its first step.
    if (
      services.replicas.shared &&
      !run &&
      !homes.includes(id) &&
      Date.now() - statSync(folder).mtimeMs > RETRY_WITHIN_MS
    )
      await removeFolder(folder);
    if (!run || isUnfinished(run) || run.state === "paused") continue;
    const isRecent = Date.now() - (run.ended_at ?? 0) < RETRY_WITHIN_MS;
    await tidyAfter(services, run, isRecent && (run.state === "failed" || run.state === "cancelled"));
  }
}
