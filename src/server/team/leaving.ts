import { isUnderWay } from "../../broker/merge/report.ts";
import { Failure } from "../../platform/failure.ts";
import type { Services } from "../api/context.ts";
import { BELONGING_LASTS_MS } from "./team.ts";

/** A run or a merge may end by itself at the same moment. */
function unlessEnded(error: unknown): void {
  if (!(error instanceof Failure)) throw error;
}

/** Ends all that somebody who is no longer a member has, but their sessions' work and the audit. Safe to repeat. */
export async function endAccess({ accounts, broker, hosts, runs, team }: Services, owner: string): Promise<void> {
  const { store } = accounts;
  await store.memberKeys.remove({ owner });
  team.emit("changed");
  // Credentials go first, so that nothing can act in their name while the rest is stopped.
  for (const row of await store.credentials.ownedBy(owner)) await store.credentials.remove(row);
  await store.events.announce(owner, null);
  await hosts.sync();
  await store.members.unlinkChat({ owner });
  for (const { id } of await store.people.passkeys(owner)) await store.people.removePasskey(owner, id);
  for (const { id } of await store.runs.unfinished({ owner })) await runs.cancel(owner, id).catch(unlessEnded);
  for (const merge of await broker.driver.underWay(owner))
    if (merge.id && isUnderWay(merge)) await broker.driver.cancel({ owner }, merge.id).catch(unlessEnded);
  for (const state of ["pending", "approved"] as const)
    for (const { id } of await store.approvals.current({ owner, state }, Date.now()))
      await broker.approvals.deny(owner, id).catch(unlessEnded);
  await Promise.all((await store.sessions.where({ owner, state: "running" })).map(({ id }) => hosts.stop(id)));
}

/** Finishes what a crash cut short, and from then on ends the access of those who leave their organisation. */
export async function watchMembership(services: Services): Promise<void> {
  const { accounts, team, log } = services;
  const { store } = accounts;
  const complain = (err: unknown) => log.error({ err }, "a membership could not be checked or ended");
  team.on("lapsed", (owner) => void endAccess(services, owner).catch(complain));
  for (const { owner, state } of await store.members.where({}))
    if (state !== "active") await endAccess(services, owner).catch(complain);

  // Anybody else is checked when they next call.
  async function checkThoseAtWork(): Promise<void> {
    const atWork = new Set((await store.sessions.where({ state: "running" })).map(({ owner }) => owner));
    for (const owner of atWork) await team.member(owner).catch(complain);
  }
  setInterval(() => checkThoseAtWork().catch(complain), BELONGING_LASTS_MS).unref();
}
