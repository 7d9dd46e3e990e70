import { z } from "zod";
import { auditEntry } from "../../broker/audit-entries.ts";
import type { Failure } from "../../platform/failure.ts";
import type { NodeStore } from "../../store/nodes.ts";
import * as sent from "./messages.ts";
import type { OwnSessions } from "./own-sessions.ts";
import { notAllowed } from "./permits.ts";
import type { Desk, Records } from "./protocol.ts";
import type { ControlHalf } from "./questions.ts";

/** A session, its three ancestors and a month. */
const LONGEST_LINEAGE = 5;

/** What one node may have recorded, which is only ever about its own sessions. */
export function recordsOf({ control, books, transcripts }: ControlHalf, own: OwnSessions): Records {
  return {
    async audit(entries) {
      const kept = [];
      for (const given of z.array(z.unknown()).parse(entries)) {
        // Refusing the batch for one entry would have it sent again for ever.
        const { data: entry } = sent.auditEntry.safeParse(given);
        const session = entry && (await own.find(entry.session_id));
        if (!entry || !session) continue;
        const { action, target, decision, reason, flag, actor } = entry;
        const verdict = { decision, reason, flag: flag ?? undefined, actor: actor ?? undefined };
        const time = Math.max(session.startedAt, Math.min(entry.time, Date.now()));
        kept.push({ ...auditEntry(session, action, target, verdict), time });
      }
      await control.audit(kept);
    },
    async end(id, state, exitCode) {
      if (await own.find(id))
        await control.end(id, z.enum(["ended", "interrupted"]).parse(state), z.int32().nullable().parse(exitCode));
    },
    async forget(id) {
      if (await own.find(id)) await control.forget(id);
    },
    refsChanged: async (id, connection, done) =>
      control.refsChanged((await own.require(id)).id, sent.word.parse(connection), sent.actions.parse(done)),
    append: async (id, events) => transcripts.append((await own.require(id)).id, sent.events.parse(events)),
    async record(lineage, line) {
      const [first, ...above] = new Set(z.array(sent.word).max(LONGEST_LINEAGE).parse(lineage));
      const { id, owner, family } = await own.require(first);
      for (const other of above) {
        const isMonth = other.replace(/^\d{4}-\d\d /, "") === owner && other !== owner;
        if (!isMonth && (await own.find(other))?.family !== family) throw notAllowed("charge anybody else");
      }
      await books.record([id, ...above], sent.usage.parse(line));
    },
  };
}

export interface Ledger {
  nodes: Pick<NodeStore, "booked" | "markBooked">;
  node: string;
  boot: string;
  /** What the node is told of an entry that cannot be stored. */
  explain(error: unknown): Failure;
}

/** Takes each entry once, however often and through whichever server it is sent. */
export function bookInto(records: Records, { nodes, node, boot, explain }: Ledger): Desk["book"] {
  const kinds = Object.keys(records) as (keyof Records)[];
  const batch = z.array(z.object({ number: sent.count, kind: z.enum(kinds), args: z.array(z.unknown()) }));
  return async (entries) => {
    let booked = await nodes.booked(node, boot);
    const refusals: (Failure | undefined)[] = [];
    for (const { number, kind, args } of batch.parse(entries)) {
      const store = async (): Promise<undefined> => void (await Reflect.apply(records[kind], records, args));
      // If the database is away this throws, and the entry comes again. Otherwise the fault may be the entry's own.
      const again = () => nodes.markBooked(node, boot, booked).then(() => store().catch(explain));
      refusals.push(number > booked ? await store().catch(again) : undefined);
      if (number <= booked) continue;
      booked = number;
      await nodes.markBooked(node, boot, booked);
    }
    return refusals;
  };
}
