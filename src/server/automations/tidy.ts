import type { RunRow } from "../../store/runs.ts";
import { tidyRun } from "../../workflows/steps/sessions.ts";
import type { Services } from "../api/context.ts";
import { traceTools } from "../session-tools.ts";
import { withdraw } from "./people.ts";
import { stopIdlePolls } from "./switches.ts";

const SESSIONS_KEPT_MS = 30 * 24 * 60 * 60_000;

/** The lane of the runs that a run has started. */
export const childrenOf = (run: string) => `within ${run}`;

export const parentOf = ({ lane }: RunRow) => /^within (\w+)$/.exec(lane ?? "")?.[1];

/** An automation's run that has ended leaves nothing going in its name. */
export async function tidyAfterAutomation(
  services: Services,
  { id, owner, lane }: RunRow,
  mayRetry: boolean,
): Promise<void> {
  const { runs, workstreams } = services.accounts.store;
  const [children, questions] = await Promise.all([runs.firstIn(childrenOf(id)), workstreams.questions({ run: id })]);
  // It may have ended by itself meanwhile.
  for (const child of children) await services.runs.cancel(owner, child).catch(() => {});
  for (const question of questions) await withdraw(services, question);
  if (mayRetry) return;
  await workstreams.forget(id, lane);
  await stopIdlePolls(services, id);
}

/** Clears away the sessions of workstreams that have gone quiet, except those that hold work. */
export async function tidyQuietWorkstreams(services: Services): Promise<void> {
  for (const { id, owner } of await services.accounts.store.workstreams.takeUnusedSince(Date.now() - SESSIONS_KEPT_MS))
    await tidyRun({ id, tools: traceTools(services, owner) }, { mayRetry: false });
}
