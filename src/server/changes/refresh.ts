import { changeKey } from "../../broker/merge/driver.ts";
import { Failure, type Problem } from "../../platform/failure.ts";
import type { Repository } from "../../policy/grant.ts";
import type { KnownChange, Push } from "../../store/changes.ts";
import { mapFew } from "../../workspace/files.ts";
import type { Call } from "../api/context.ts";
import { actingInPerson } from "../control/actors.ts";
import { requireAllowedRepository } from "../control/member-limits.ts";

/** Of open changes, and again of branches. It bounds what one look at the list costs in a forge's rate limit. */
const MOST_LOOKS = 25;
const RECENT_PUSHES = 500;
const SOONEST_MS = 10_000;
const LATEST_MS = 60 * 60_000;

/** What has been quiet for longer is looked at less often. */
function isDue(activeAt: number, lookedAt: number): boolean {
  const now = Date.now();
  return now - lookedAt >= Math.min(LATEST_MS, Math.max(SOONEST_MS, (now - activeAt) / 10));
}

/** The caller in person, on one repository. */
export async function actorOn({ accounts, broker, principal, network }: Call, { connection, path }: Repository) {
  await requireAllowedRepository(accounts.store, principal.owner, { connection, path });
  return broker.actors.actor(actingInPerson(principal.owner, connection, [path], network));
}

/** Asks the forges what became of the caller's open changes, and which changes their pushes went into. */
export async function refreshChanges(call: Call, evenIfRecent: boolean): Promise<{ problems: Problem[] }> {
  const { changes } = call.accounts.store;
  const { owner } = call.principal;
  const problems = new Map<string, Problem>();
  const despiteFailure = (look: Promise<void>) =>
    look.catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      // A plain git server has branches and no changes, and nothing is wrong with that.
      if (error.problem.code !== "no-forge") problems.set(error.problem.message, error.problem);
    });

  const open = await changes.stalest(owner, RECENT_PUSHES);
  const stale = open.filter(({ activeAt, seenAt }) => evenIfRecent || isDue(activeAt, seenAt));
  await mapFew(stale.slice(0, MOST_LOOKS), (known) => despiteFailure(lookAgain(call, known)));

  const unclaimed = await changes.pushes({ owner, change: null }, RECENT_PUSHES);
  const byBranch = Map.groupBy(unclaimed, ({ connection, path, branch }) => `${connection} ${path} ${branch}`);
  const latest = [...byBranch.values()].flatMap((pushes) => pushes.slice(0, 1));
  const due = latest.filter(({ time, looked_at }) => evenIfRecent || isDue(time, looked_at));
  await mapFew(due.slice(0, MOST_LOOKS), (push) => despiteFailure(findChangeOf(call, push)));
  return { problems: [...problems.values()] };
}

async function lookAgain(call: Call, { key, connection, change }: KnownChange): Promise<void> {
  await call.accounts.store.changes.missed(call.principal.owner, key, Date.now());
  await (await actorOn(call, { connection, path: change.path })).forge.change(change);
}

async function findChangeOf(call: Call, push: Push): Promise<void> {
  const { owner, connection, path, branch, commit } = push;
  const { changes } = call.accounts.store;
  await changes.lookedFor(push, Date.now());
  await requireAllowedRepository(call.accounts.store, owner, { connection, path });
  const { host, client } = await call.broker.actors.inquiry(actingInPerson(owner, connection, [path], call.network));
  const { parent, defaultBranch } = await host.describeRepository(client, path);
  if (branch === defaultBranch && !parent) return;

  for (const into of parent ? [path, parent] : [path]) {
    const { forge } = await actorOn(call, { connection, path: into });
    const open = await forge.openChanges(into, { head: { path, branch } });
    for (const change of open)
      await changes.saw(owner, { key: changeKey(connection, change), connection, change, judged: null }, Date.now());
    if (open.length > 0) return;
    const merged = commit && into === path ? await forge.mergedFrom(path, branch, commit) : undefined;
    if (merged) return void (await forge.change({ path, number: merged.number }));
  }
}
