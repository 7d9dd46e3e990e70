import type { Books } from "../../agents/metering/meter.ts";
import { isLinkLost } from "../../platform/link/link.ts";
import type { Control, Reopened } from "../../sessions/control.ts";
import type { Questions, Transcripts } from "../nodes/protocol.ts";
import { Outbox } from "./outbox.ts";
import type { Uplink } from "./uplink.ts";

/** The control half, as a node that is on another machine has it. `dropped` hears of audit that no server will take. */
export function farControl(uplink: Pick<Uplink, "desk">, dropped: (error: unknown) => void) {
  const outbox = new Outbox(() => uplink.desk(Infinity));
  /** For what has an effect, which a dropped link leaves unknown. */
  const once = async <T>(question: (ask: Questions) => Promise<T>) => question((await uplink.desk()).ask);
  const twice = <T>(question: (ask: Questions) => Promise<T>) =>
    once(question).catch((error: unknown) => (isLinkLost(error) ? once(question) : Promise.reject(error)));

  /** The sessions that this process has been given, and has not yet seen recorded as ended. */
  const held = new Set<string>();
  const openings = { begun: 0, done: 0 };
  async function hold<T extends Reopened>(question: (ask: Questions) => Promise<T>): Promise<T> {
    openings.begun++;
    try {
      const opened = await once(question);
      held.add(opened.record.id);
      return opened;
    } finally {
      openings.done++;
    }
  }

  // A node's way out is its own business, and a proxy's address can hold a password.
  const bare = <T extends { network: object }>(given: T): T => ({ ...given, network: {} });

  const control: Control = {
    open: (principal, opening) => hold((ask) => ask.open(principal, bare(opening))),
    reopen: (session, command) => hold((ask) => ask.reopen(bare(session), command)),
    session: (id) => twice((ask) => ask.session(id)),
    heldAmong: (id, variables) => twice((ask) => ask.heldAmong(id, variables)),
    lease: (id) => twice((ask) => ask.lease(id)),
    keys: (session, connection, rejected) => twice((ask) => ask.keys(bare(session), connection, rejected)),
    authorize: (session, write) => once((ask) => ask.authorize(bare(session), write)),
    merge: (session, connection, merge) => once((ask) => ask.merge(bare(session), connection, merge)),
    eventsAfter: (sequence) => twice((ask) => ask.eventsAfter(sequence)),
    running: (node) => twice((ask) => ask.running(node)),
    refsChanged: (...args) => outbox.send("refsChanged", ...args),
    audit: (entries) => outbox.send("audit", entries).catch(dropped),
    end: (id, ...rest) => outbox.send("end", id, ...rest).finally(() => held.delete(id)),
    forget: (id) => outbox.send("forget", id).finally(() => held.delete(id)),
  };

  const books: Books = {
    standings: (id) => twice((ask) => ask.standings(id)),
    hold: (...args) => twice((ask) => ask.hold(...args)),
    describe: (session, connection, model) => twice((ask) => ask.describe(bare(session), connection, model)),
    spending: (id) => twice((ask) => ask.spending(id)),
    prompted: (session, prompt) => once((ask) => ask.prompted(bare(session), prompt)),
    record: (...args) => outbox.send("record", ...args),
  };

  const transcripts: Transcripts = {
    append: (...args) => outbox.send("append", ...args),
    after: (...args) => twice((ask) => ask.after(...args)),
    last: (id) => twice((ask) => ask.last(id)),
  };

  /** Ends what the store has as running here, but whose opening never arrived. */
  async function endStrays(node: string): Promise<void> {
    const { begun, done } = openings;
    if (begun !== done) return;
    const running = await control.running(node);
    if (openings.begun !== begun) return;
    await Promise.all(running.flatMap(({ id }) => (held.has(id) ? [] : control.end(id, "interrupted", null))));
  }

  return { control, books, transcripts, endStrays };
}
