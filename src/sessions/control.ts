import type { RequestLine } from "../broker/audit-entries.ts";
import type { Content } from "../broker/tool-writes.ts";
import type { Keyring } from "../identity/keyring.ts";
import type { Principal } from "../identity/principal.ts";
import type { Problem } from "../platform/failure.ts";
import type { NetworkSettings } from "../platform/network-settings.ts";
import type { Action } from "../policy/actions.ts";
import type { Budget, Grant } from "../policy/grant.ts";
import type { AskedLimits } from "../policy/limits.ts";
import type { Decision, Refusal } from "../policy/refusal.ts";
import type { RunSettings } from "../policy/settings.ts";
import type { Thresholds } from "../policy/watchdog.ts";
import type { ProviderSpec } from "../providers/registry.ts";
import type { MergeRequest } from "../roles/provider.ts";
import type { AuditEntry } from "../store/audit.ts";
import type { AccessEvent } from "../store/events.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { FoundRegistry } from "./dependencies/registries.ts";

export interface SessionRef {
  id: string;
  network: NetworkSettings;
}

export interface Opening {
  node: string;
  network: NetworkSettings;
  name: string | undefined;
  /** What a generated name starts with. */
  nameStem: string;
  command: string[];
  source: unknown;
  /** The user has git sign their work in this checkout. */
  signs: boolean;
  workbench: { url: string; branch: string | undefined } | undefined;
  flags: RunSettings;
  /** For a session that would otherwise have no budget. */
  defaultBudget?: Budget;
  /** The command implies no connector, because its agent has been given a router. */
  routed?: boolean;
  /** What the user agreed to on the repository's first run. */
  remembered?: RunSettings;
  /** Given once the control half has said which to look up. */
  registries?: FoundRegistry[];
  profile: string | undefined;
  /** In place of the profile's, for a workflow that has read the profile itself. */
  identity?: SessionRecord["identity"];
  /** The repository's purser.toml. */
  repositoryFile: { path: string; base64: string } | undefined;
  /** It runs on its owner's own machine, whose files it may therefore carry in. */
  onOwnMachine?: boolean;
  /** That came from another machine, so what it says of that machine's folders and ports is left out. */
  sent?: boolean;
  /** The hash of a purser.toml that the user has just accepted, or true to accept it unseen. */
  accept: string | boolean;
}

export interface Opened {
  record: SessionRecord;
  lease: Lease;
  /** `NAME` or `NAME=VALUE`. */
  variables: string[];
  /** Further folders of programs, from the user's configuration. */
  tools: string[];
  /** What of the user's own set-up comes in. */
  personal: { agents: boolean; dotfiles: string[] };
  limits: AskedLimits;
  watchdog: Thresholds;
  carry?: string[];
  setup?: string[];
  /** For the user to read at the start. */
  notes: string[];
}

/** What is new each time that a session starts. The rest of `Opened` is kept with the session, and used again. */
export type Reopened = Pick<Opened, "record" | "lease" | "notes">;

export interface HeldCredential {
  variable: string;
  connection: string;
  /** What gives a session the use of it. */
  flag: string;
}

export interface LeasedConnection {
  spec: ProviderSpec;
  login: string | undefined;
  /** Changes whenever the stored sign-in does. */
  revision: string | undefined;
  /** Why its credential cannot be used just now. */
  problem: Problem | undefined;
}

/** Permission to act on a grant for a short while without asking again. */
export interface Lease {
  grant: Grant;
  connections: LeasedConnection[];
  validForMs: number;
}

/** A tool's request that has an effect. */
export interface ToolWrite {
  connection: string;
  line: RequestLine;
  actions: Action[];
  /** Given only once it is known that a person must be asked. */
  content?: Content;
}

export type ToolMerge = Omit<MergeRequest, "reply">;

export type ToolMergeResult = { outcome: Parameters<MergeRequest["reply"]>[0] } | { refusal: Refusal };

export interface Authorization {
  /** Nothing is decided yet: ask again with the request's content. */
  wantsContent?: boolean;
  /** One for each action, and then one for each merge that those turn out to set off. */
  decisions: Decision[];
  /** Present when every action is allowed. */
  keyring: Keyring | undefined;
}

/**
 * All that the node half (sandbox, workspace, egress) may ask of the control half (store, vault, broker). Every call
 * is asynchronous, and every argument and result is plain data, so the two can be on different machines.
 */
export interface Control {
  open(principal: Principal, opening: Opening): Promise<Opened>;
  /** Records an ended session as running again. */
  reopen(session: SessionRef, command: string[]): Promise<Reopened>;
  /** The first of these variables whose value holds a credential of the session's owner. */
  heldAmong(id: string, variables: Record<string, string>): Promise<HeldCredential | undefined>;
  session(id: string): Promise<SessionRecord | undefined>;
  /** Undefined once the session, or any ancestor, has ended. */
  lease(id: string): Promise<Lease | undefined>;
  /** Tokens for reading. Told of one that the forge rejected, it renews it if it can. */
  keys(session: SessionRef, connection: string, rejected?: string): Promise<Keyring>;
  /** Decides a request that has an effect. Its audit entries are committed before this returns. */
  authorize(session: SessionRef, write: ToolWrite): Promise<Authorization>;
  /** Takes a tool's merge over. The driver audits it. */
  merge(session: SessionRef, connection: string, merge: ToolMerge): Promise<ToolMergeResult>;
  /** Reports the actions on refs that the forge carried out. */
  refsChanged(id: string, connection: string, done: Action[]): Promise<void>;
  audit(entries: AuditEntry[]): Promise<void>;
  eventsAfter(sequence: number): Promise<AccessEvent[]>;
  running(node: string): Promise<SessionRecord[]>;
  end(id: string, state: "ended" | "interrupted", exitCode: number | null): Promise<void>;
  forget(id: string): Promise<void>;
}
