import type { Duplex } from "node:stream";
import manifest from "#package" with { type: "json" };
import type { Books } from "../../agents/metering/meter.ts";
import { type Failure, usageFailure } from "../../platform/failure.ts";
import type { Control } from "../../sessions/control.ts";
import type { TranscriptStore } from "../../store/transcripts.ts";
import { API_ROOT } from "../api/protocol.ts";

// What a node and its server agree on. The CLI loads this file, so it imports nothing heavy.

/** A node asks for an upgrade here. Its bearer token is its secret, and while it joins, a dot and the join token. */
export const LINK_PATH = `${API_ROOT}/nodes/link`;
export const LINK_PROTOCOL = "purser-link";

/** Holds a `Greeting` in the request and a `Welcome` in the reply, as percent-encoded JSON. */
export const GREETING_HEADER = "purser-greeting";

/** Secret scanners go by a prefix. */
export const SECRET_PREFIX = "purser_node_";
export const JOIN_TOKEN = /^purser_join_[\da-f]{48}$/;

export const NODE_NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;
export const LARGEST_CAPACITY = 100_000;

export const VERSION: string = manifest.version;

/** What is said over a link changes only between minor versions. */
export const seriesOf = (version: string) => version.split(".", 2).join(".");

export interface Greeting {
  name: string;
  capacity: number;
  version: string;
  /** New with each start of the process. */
  boot: string;
  /** A laptop's bearer token is its owner's key. It enrols only at their word, so one that is removed stays away. */
  laptop?: { machine: string; enrols: boolean };
}

export interface Welcome {
  id: string;
  name: string;
}

/** A node that is refused with one of these will never be let in as it is. */
export const FINAL_REFUSALS = ["node-unknown", "bad-join-token", "too-many-laptops", "no-key", "usage"];

export type Transcripts = Pick<TranscriptStore, "append" | "after" | "last">;

/** What a node has to tell the store. It is kept until a server has taken it, and is taken once. */
export type Records = Pick<Control, "audit" | "end" | "forget" | "refsChanged"> &
  Pick<Books, "record"> &
  Pick<Transcripts, "append">;

export type Questions = Omit<Control & Books & Transcripts, keyof Records>;

export interface Entry {
  /** Counts from 1 in each boot. */
  number: number;
  kind: keyof Records;
  args: unknown[];
}

/** All that a server answers on a node's link. */
export interface Desk {
  ask: Questions;
  /** Gives, for each entry, why it was refused. If it throws, they are all to be sent again. */
  book(entries: Entry[]): Promise<(Failure | undefined)[]>;
  /** Serves the API on a connection that the session has made. */
  converse(session: string, socket: Duplex): Promise<void>;
  /** The node now serves its `host`. */
  ready(): Promise<void>;
}

export function parseNodeName(typed: string): string {
  if (NODE_NAME.test(typed.trim())) return typed.trim();
  throw usageFailure("That cannot name a node.", "Use up to 63 letters, digits, dots and dashes.");
}

/** The machine's own name, in the letters that a node's may have. */
export function nameOfMachine(hostname: string): string {
  return (
    hostname
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[^A-Za-z0-9]+/, "")
      .slice(0, 63) || "node"
  );
}
