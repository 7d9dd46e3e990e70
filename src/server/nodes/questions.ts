import { z } from "zod";
import type { Books } from "../../agents/metering/meter.ts";
import type { NetworkSettings } from "../../platform/network-settings.ts";
import type { Environment } from "../../platform/paths.ts";
import type { Control, Lease, Opening, Reopened } from "../../sessions/control.ts";
import { withRegistries } from "../../sessions/dependencies/registries.ts";
import { remotesOf, workbenchOf } from "../../sessions/remotes.ts";
import type { NodeRecord } from "../../store/nodes.ts";
import * as sent from "./messages.ts";
import type { OwnSessions } from "./own-sessions.ts";
import type { Permit, Permits } from "./permits.ts";
import type { Questions, Transcripts } from "./protocol.ts";

/** The control half, as this server's own node half has it. */
export interface ControlHalf {
  control: Control;
  books: Books;
  transcripts: Transcripts;
  /** This server's way out, and what stands in for a caller's folder on it. */
  network: NetworkSettings;
  place: { cwd: string; env: Environment };
  /** The longest that a node may go on without asking again. */
  leaseMs: number;
}

const LONGEST_PAGE = 1000;

/** What one node may ask. Each value is checked, and what gives authority comes from the server's own knowledge. */
export function questionsOf(half: ControlHalf, node: NodeRecord, own: OwnSessions, permits: Permits): Questions {
  const { control, books, transcripts, network, place } = half;
  const idOf = async (named: unknown) => (await own.require(named)).id;
  const refOf = async (given: unknown) => ({ ...(await own.require(sent.session.parse(given).id)), network });
  const short = (lease: Lease) => ({ ...lease, validForMs: Math.min(lease.validForMs, half.leaseMs) });
  const leased = <T extends Reopened>(opened: T): T => ({ ...opened, lease: short(opened.lease) });

  async function openingOf({ principal, terms, request }: Permit, given: Opening): Promise<Opening> {
    const { flags, repositoryFile, workbench, ...found } = sent.findings.parse(given);
    // A command that is not routed gets the sign-in that it implies.
    const routed = request.agent ? request.agent.plan.choice !== undefined : request.piped !== undefined;
    const opening = { ...found, ...terms, routed, workbench, repositoryFile: undefined, node: node.id, network };
    if (principal.kind === "session") return opening;
    // Its owner could ask for any repository and any file of settings, so nothing is lost by believing a laptop.
    if (node.kind === "laptop")
      return { ...opening, flags: { ...terms.flags, ...flags }, repositoryFile, onOwnMachine: true };
    const source = request.staging?.source;
    if (source) return { ...opening, workbench: workbenchOf(source, await remotesOf(source, place.env)) };
    const upload = request.sent;
    return { ...opening, workbench: upload?.workbench, repositoryFile: upload?.repositoryFile, sent: true };
  }

  return {
    async open(principal, given) {
      const permit = permits.takeStart(principal, given);
      const opening = await openingOf(permit, given);
      // The server calls a registry to learn where its files are, so no node says where one is.
      const open = (registries?: Opening["registries"]) => control.open(permit.principal, { ...opening, registries });
      return leased(await withRegistries(place.env, place.cwd, open));
    },
    async reopen(session, command) {
      const ref = await refOf(session);
      permits.takeResume(ref.id);
      return leased(await control.reopen(ref, z.array(sent.text).parse(command)));
    },
    session: async (id) => (await own.find(id)) && control.session(id),
    running: () => control.running(node.id),
    async lease(id) {
      const lease = (await own.find(id)) && (await control.lease(id));
      return lease && short(lease);
    },
    async eventsAfter(sequence) {
      const events = await control.eventsAfter(sent.count.parse(sequence));
      if (node.owner === null) return events;
      const last = events.slice(-1).map(({ sequence }) => ({ sequence, owner: "", session: null }));
      return [...events.filter(({ owner }) => owner === node.owner), ...last];
    },

    heldAmong: async (id, variables) =>
      control.heldAmong(await idOf(id), z.record(sent.word, sent.text).parse(variables)),
    keys: async (session, connection, rejected) =>
      control.keys(await refOf(session), sent.word.parse(connection), sent.text.optional().parse(rejected)),
    authorize: async (session, write) => control.authorize(await refOf(session), sent.write.parse(write)),
    merge: async (session, connection, merge) =>
      control.merge(await refOf(session), sent.word.parse(connection), sent.merge.parse(merge)),

    standings: async (id) => books.standings(await idOf(id)),
    hold: async (id, month, held) => books.hold(await idOf(id), sent.word.parse(month), sent.amount.parse(held)),
    spending: async (id) => (await own.find(id)) && books.spending(id),
    describe: async (session, connection, model) =>
      books.describe(await refOf(session), sent.word.parse(connection), sent.word.parse(model)),
    prompted: async (session, prompt) => books.prompted(await refOf(session), sent.word.parse(prompt)),

    after: async (id, sequence, limit) =>
      transcripts.after(await idOf(id), sent.count.parse(sequence), sent.count.max(LONGEST_PAGE).parse(limit)),
    last: async (id) => transcripts.last(await idOf(id)),
  };
}
