import { z } from "zod";
import { auditEntry } from "../../broker/audit-entries.ts";
import type { Failure } from "../../platform/failure.ts";
import { isDiskFull } from "../../platform/full-disk.ts";
import type { AuditEntry } from "../../store/audit.ts";
import type { Addition, Store } from "../../store/open.ts";
import { usageAddition } from "../control/books.ts";
import * as sent from "./messages.ts";
import type { OwnSessions } from "./own-sessions.ts";
import { notAllowed } from "./permits.ts";
import type { Desk, Records } from "./protocol.ts";
import type { ControlHalf } from "./questions.ts";

/** A session, its three ancestors and a month. */
const LONGEST_LINEAGE = 5;

/** Each either does what is safe to repeat, or leaves its writes to be committed together with the entry's number. */
type Bookings = {
  [K in keyof Records]: (...args: Parameters<Records[K]>) => Promise<K extends "audit" | "record" ? Addition : void>;
};

/** What one node may have recorded, which is only ever about its own sessions. */
export function recordsOf({ control, transcripts }: ControlHalf, own: OwnSessions, store: Store): Bookings {
  return {
    async audit(entries) {
      const kept: AuditEntry[] = [];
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
      return ({ audit }) => audit.append(kept);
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
      return usageAddition(store, [id, ...above], sent.usage.parse(line));
    },
  };
}

export interface Ledger {
  store: Pick<Store, "nodes" | "atomically">;
  node: string;
  boot: string;
  /** What the node is told of an entry that cannot be stored. */
  explain(error: unknown): Failure;
}

/** Takes each entry once, however often and through whichever server it is sent. */
export function bookInto(records: Bookings, { store, node, boot, explain }: Ledger): Desk["book"] {
  const kinds = Object.keys(records) as (keyof Records)[];
  const batch = z.array(z.object({ number: sent.count, kind: z.enum(kinds), args: z.array(z.unknown()) }));
  return async (entries) => {
    const booked = await store.nodes.booked(node, boot);
    const refusals: (Failure | undefined)[] = [];
    for (const { number, kind, args } of batch.parse(entries)) {
      const take = async (): Promise<undefined> => {
        const addition: Addition | undefined = await Reflect.apply(records[kind], records, args);
        if (!addition) return void (await store.nodes.markBooked(node, boot, number));
        await store.atomically(async (tables) => {
          if (await tables.nodes.markBooked(node, boot, number)) await addition(tables);
        });
      };
      const refuse = async (error: unknown) => {
        // If the database is away or full this throws, and the entry comes again. Otherwise the fault is the entry's own.
        if (isDiskFull(error)) throw error;
        await store.nodes.markBooked(node, boot, number);
        return explain(error);
      };
      const again = () => store.nodes.booked(node, boot).then(() => take().catch(refuse));
      refusals.push(number > booked ? await take().catch(again) : undefined);
    }
    return refusals;
  };
}
