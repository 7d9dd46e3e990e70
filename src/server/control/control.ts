import { recordRefChanges } from "../../broker/writes.ts";
import { Failure } from "../../platform/failure.ts";
import type { Control } from "../../sessions/control.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { type Accounts, FOR_READING } from "./accounts.ts";
import { actingAs } from "./actors.ts";
import { authorize } from "./authorize.ts";
import type { Broker } from "./broker.ts";
import { heldAmong } from "./held-credentials.ts";
import { rememberPushes } from "./known-changes.ts";
import { isLive, leaseFor } from "./leases.ts";
import { underLimits } from "./member-limits.ts";
import { openSession } from "./opening.ts";
import { reopenSession } from "./reopening.ts";
import { mergeForTool } from "./tool-merges.ts";

/** The control half, in the same process as the node. */
export function createControl(accounts: Accounts, broker: Broker): Control {
  const { store } = accounts;
  const find = async (id: string) => (await store.sessions.where({ id }))[0];

  async function findLive(id: string): Promise<SessionRecord | undefined> {
    const record = await find(id);
    const family = record?.parent ? await store.sessions.where({ family: record.family }) : record ? [record] : [];
    return isLive(id, family) ? record : undefined;
  }

  async function requireLive(id: string): Promise<SessionRecord> {
    const record = await findLive(id);
    if (record) return record;
    throw new Failure({ code: "session-ended", message: "This session's access has ended.", fix: "Start a new one." });
  }

  return {
    open: (principal, opening) => openSession(accounts, broker.approvals, principal, opening),
    reopen: (session, command) => reopenSession(accounts, broker.approvals, session, command),
    heldAmong: async (id, variables) => heldAmong(accounts, (await requireLive(id)).owner, variables),

    session: find,

    async lease(id) {
      const record = await findLive(id);
      return record && leaseFor(await underLimits(store, record), await accounts.directory(record.owner));
    },

    async keys({ id, network }, connection, rejected) {
      const record = await underLimits(store, await requireLive(id));
      return accounts.keys(record, await accounts.link(record.owner, connection, network), {
        ...FOR_READING,
        rejected,
      });
    },

    authorize: async ({ id, network }, write) =>
      authorize(accounts, broker, actingAs(await requireLive(id), write.connection, network), write),

    merge: async ({ id, network }, connection, merge) =>
      mergeForTool(broker, actingAs(await requireLive(id), connection, network), merge),

    async refsChanged(id, connection, done) {
      const record = await find(id);
      if (!record) return;
      await recordRefChanges(store.branches, record.family, connection, done);
      await rememberPushes(store.changes, record, connection, done);
    },

    audit: (entries) => store.audit.append(entries),
    eventsAfter: (sequence) => store.events.after(sequence),
    running: (node) => store.sessions.where({ node, state: "running" }),
    end: (id, state, exitCode) => store.sessions.end(id, state, exitCode),

    async forget(id) {
      const record = await find(id);
      if (record) await store.sessions.remove(record);
    },
  };
}
