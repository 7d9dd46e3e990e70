import { api, requireOutsideSession } from "../client.ts";
import { report } from "../output.ts";
import { describeOutcome } from "./describe.ts";
import { requireApproved, seekApproval, show } from "./seek.ts";

export const YES_OPTION = { yes: { help: "Approve without being asked", short: "y" } } as const;

export async function approve(ids: string[], { yes, json }: { yes?: boolean; json?: boolean }): Promise<undefined> {
  requireOutsideSession(
    "A session cannot approve anything.",
    "Ask the user to run it outside the session, and wait with purser approvals wait.",
  );
  const { approvals, ...how } = await api("post /approvals/show", { ids });
  const pending = approvals.filter(({ state }) => state === "pending");
  approvals.filter((approval) => !pending.includes(approval)).forEach(requireApproved);
  if (pending.length > 0 && !yes) await seekApproval(pending, how);
  else if (pending.length > 0) {
    if (!how.byPasskey) show(pending);
    await api("post /approvals/approve", { ids: pending.map(({ id }) => id) });
  }
  const answered = await api("post /approvals/show", { ids });
  return report(json, answered.approvals, (all) => all.map(describeOutcome));
}

export async function deny(ids: string[], { json }: { json?: boolean }): Promise<undefined> {
  return report(json, await api("post /approvals/deny", { ids }), (all) => all.map(describeOutcome));
}
