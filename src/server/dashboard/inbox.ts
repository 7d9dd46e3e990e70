import { isAdmin, isRemote, SERVICE_OWNER } from "../../identity/principal.ts";
import type { Call } from "../api/context.ts";

/** Nobody is the service account, so on a server its admins answer for it. */
function ownersFor({ principal }: Call): string[] {
  return [...new Set([principal.owner, ...(isRemote(principal) && isAdmin(principal) ? [SERVICE_OWNER] : [])])];
}

async function approvalsOf({ broker }: Call, owner: string) {
  return (await broker.approvals.pending(owner)).map(({ id, action, summary, session, effects, askedAt }) => ({
    ...{ id, action, summary, session, askedAt },
    repositories: [...new Set(effects.flatMap(({ repository }) => repository || []))],
    path: broker.page.pathTo([id]),
    ofService: owner === SERVICE_OWNER,
  }));
}

export async function inboxOf(call: Call) {
  const approvals = (await Promise.all(ownersFor(call).map((owner) => approvalsOf(call, owner)))).flat();
  return { approvals, waiting: approvals.length };
}
