import type { Approvals } from "../../broker/approvals.ts";
import { auditEntry } from "../../broker/audit-entries.ts";
import { Failure } from "../../platform/failure.ts";
import { connectionsOf } from "../../policy/grant.ts";
import type { Reopened, SessionRef } from "../../sessions/control.ts";
import { stillRunning } from "../../sessions/still-running.ts";
import type { Accounts } from "./accounts.ts";
import { requireAllowance } from "./allowances.ts";
import { isLive, leaseFor } from "./leases.ts";
import { requireWithinLimits } from "./member-limits.ts";

/** Records an ended session as running again, with the grant that it had. */
export async function reopenSession(
  accounts: Accounts,
  approvals: Approvals,
  { id, network }: SessionRef,
  command: string[],
): Promise<Reopened> {
  const { store } = accounts;
  const [ended] = await store.sessions.where({ id });
  if (!ended) throw new Failure({ code: "no-such-session", message: "It has been removed.", fix: "Start a new one." });
  const { name, owner, grant, parent } = ended;
  const family = await store.sessions.where({ family: ended.family });
  if (parent && !isLive(parent, family)) {
    const parentName = family.find((member) => member.id === parent)?.name;
    throw new Failure({
      code: "parent-ended",
      message: `${name} is a child, and has access only while its parent runs.`,
      fix: `${parentName ? `Resume ${parentName} first, or bring` : "Bring"} its work here with purser apply ${name}.`,
    });
  }

  accounts.config.read();
  const directory = await accounts.directory(owner);
  await requireWithinLimits(store, owner, grant);
  if (ended.identity === "app") await accounts.requireKeys(ended, network);
  if (!parent) await requireAllowance(approvals, owner, grant, command);
  if (!(await store.sessions.revive(id))) throw stillRunning(name);
  await store.audit.append([auditEntry(ended, "resume", name, { decision: "allow", reason: "the user resumed it" })]);

  const record = { ...ended, state: "running" as const, endedAt: null, exitCode: null };
  // A sign-in that has gone must not keep someone from their work.
  const notes = directory.flatMap(({ connection, problem }) =>
    problem && connectionsOf(grant).includes(connection.id) ? [`${problem.message} ${problem.fix}`] : [],
  );
  return { record, lease: leaseFor(record, directory), notes };
}
