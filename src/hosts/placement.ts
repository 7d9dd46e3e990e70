import type { Problem } from "../platform/failure.ts";
import { printable } from "../platform/text.ts";
import type { NodeRecord } from "../store/nodes.ts";

export interface Candidate<Host> extends Pick<NodeRecord, "id" | "name" | "kind" | "owner" | "capacity" | "drained"> {
  /** Undefined if it cannot be reached. */
  host: Host | undefined;
  /** The sessions that it runs, and those that are on their way to it. */
  load: number;
}

export interface Wish {
  owner: string;
  /** The id of the only node that will do. A laptop is never chosen without being named here. */
  node?: string;
  /** A node that holds the commits already. */
  near?: string;
  /**
   * `continuing`: it carries on with what a run began on `node`, which may since have been drained.
   * `awaited`: a running agent waits for it. It needs no room, since every place could be held by such an agent.
   */
  claim?: "continuing" | "awaited";
}

/** `mayClear` says that waiting can help. */
export type Placement<Host> = { node: Candidate<Host> & { host: Host } } | { problem: Problem; mayClear: boolean };

const share = ({ load, capacity }: Candidate<unknown>) => load / capacity;

/** The node for a new session: the emptiest for its size, unless the one that is near has room. */
export function choose<Host>(nodes: Candidate<Host>[], { owner, node: asked, near, claim }: Wish): Placement<Host> {
  const suited = nodes.filter((node) =>
    asked === undefined
      ? node.kind !== "laptop" && node.capacity > 0
      : node.id === asked && (node.kind !== "laptop" || node.owner === owner),
  );
  const online = suited.flatMap(({ host, ...node }) => (host === undefined ? [] : [{ ...node, host }]));
  const open = online.filter(({ drained }) => !drained || claim === "continuing");
  const roomy = open.filter(({ load, capacity }) => load < capacity);
  const tiers = claim === "awaited" ? [roomy, open, online] : [roomy];
  const usable = tiers.find((tier) => tier.length > 0) ?? [];
  const node =
    usable.find(({ id }) => id === near) ?? usable.toSorted((a, b) => share(a) - share(b) || a.load - b.load)[0];
  if (node) return { node };

  if (suited.length === 0)
    return { problem: asked === undefined ? NO_NODES : NO_SUCH_NODE, mayClear: asked === undefined };
  const states = suited.map((each) => `${printable(each.name)} ${stateOf(each)}`);
  const told = states.length > MOST_NAMED ? [...states.slice(0, MOST_NAMED), "and others"] : states;
  const message = `There is no room for a session: ${told.join(", ")}.`;
  const fix =
    open.length > 0
      ? "Try again when a session has ended. An admin can add a machine with purser node token."
      : "Ask an admin: purser node list shows each node, and purser node drain --undo opens one again.";
  return { problem: { code: "no-room", message, fix }, mayClear: true };
}

const MOST_NAMED = 5;

const NO_NODES: Problem = {
  code: "no-room",
  message: "This server runs no sessions itself, and no node has joined it.",
  fix: "An admin can add one with purser node token.",
};

const NO_SUCH_NODE: Problem = {
  code: "no-such-node",
  message: "That node is not there, or is somebody else's.",
  fix: "Start a new session, which goes where there is room.",
};

function stateOf({ host, drained, capacity }: Candidate<unknown>): string {
  if (host === undefined) return "cannot be reached";
  return drained ? "is drained" : `is full (${capacity})`;
}
