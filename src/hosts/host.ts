import type { Duplex, Readable } from "node:stream";
import type { Outcome } from "../agents/acp/driven.ts";
import type { AgentPlan } from "../agents/acp/plan.ts";
import type { ConfiguredAgents } from "../agents/catalogue.ts";
import type { Standing as Budgeted } from "../agents/metering/account.ts";
import type { Offer } from "../agents/tools/offer.ts";
import type { Protection } from "../agents/watchdog/protection.ts";
import type { Principal } from "../identity/principal.ts";
import type { NetworkSettings } from "../platform/network-settings.ts";
import type { Environment } from "../platform/paths.ts";
import type { TurnLimitSettings } from "../policy/agent-settings.ts";
import type { Invocation } from "../sandbox/backend.ts";
import type { ClientRole, Notice } from "../sessions/console.ts";
import type { Ticket } from "../sessions/lasting-clients.ts";
import type { Ending } from "../sessions/live-session.ts";
import type { TalliedRefusal } from "../sessions/refusal-tally.ts";
import type { Remote } from "../sessions/remotes.ts";
import type { ResumeRequest } from "../sessions/runner.ts";
import type { Standing } from "../sessions/standings.ts";
import type { Staged, StartRequest } from "../sessions/starter.ts";
import type { SessionRecord } from "../store/sessions.ts";
import type { UsageLine } from "../store/usage.ts";
import type { WorkSummary } from "../workspace/changes.ts";
import type { DiffOptions } from "../workspace/diff.ts";
import type { State } from "../workspace/layout.ts";
import type { Pin } from "../workspace/pinned.ts";
import type { Manifest } from "../workspace/sending/manifest.ts";
import type { UploadRef } from "../workspace/sending/uploads.ts";

export interface Caller {
  principal: Principal;
  network: NetworkSettings;
}

/** As much of the configuration as it takes to find and start one agent. */
export interface AgentSetup {
  /** Holds it, unless it is built in. */
  configured: ConfiguredAgents;
  /** Further folders of programs. */
  tools: string[];
}

/** Makes an agent's work one turn of a run. */
export interface RunTurn {
  /** By which a step that is repeated knows the turn again. */
  key: string;
  /** The tools whose calls go to whoever `takeReports`. */
  offer: Offer;
}

/** The workspace starts from a commit, in a git folder of this host or in what it was given to `stock`. */
export interface Staging extends Omit<Staged, "pin"> {
  pin: Omit<Pin, "gitDir" | "withheld">;
  from: { gitDir: string } | { stock: string };
  /** The files that agents obey or run are kept out of the working tree. */
  unsteered: boolean;
}

export interface Start extends Omit<StartRequest, "resumes" | "steering" | "staged"> {
  staging?: Staging;
  /** For a laptop, the ticket under which it keeps the folder and variables. */
  here?: string;
  /** Without a prompt it is only set up, for a person to use. */
  agent?: AgentSetup & { plan: AgentPlan; prompt?: string };
  turn?: RunTurn;
  /** The command's outputs go to whoever calls `readPipes`, and not to its console. `files` are written first. */
  piped?: { takesInput: boolean; files?: Record<string, string> };
  /** It is refused, as `node-full`, if this many sessions run here already. */
  capacity?: number;
}

export interface Resume extends Omit<ResumeRequest, "steering">, Pick<Start, "turn" | "capacity"> {
  /** For a session that has an agent. One that is still running takes the prompt in its turn. */
  agent?: AgentSetup & { prompt?: string; limits?: TurnLimitSettings; choice?: AgentPlan["choice"] };
}

export interface Launch {
  record: SessionRecord;
  /** For the user to read at the start. */
  notes: string[];
  /** The last event of its transcript from before this prompt. */
  after: number;
  /** False when a running agent took the prompt. */
  started: boolean;
}

export interface Finish {
  ending: Ending;
  /** Of an agent that Purser drove. */
  outcome?: Outcome;
  turn?: string;
  /** Its node was stopping, so how it ended says nothing of its command. */
  interrupted: boolean;
}

export interface Live {
  /** With the grant as it is now. */
  record: SessionRecord;
  /** Its access has ended, and its command soon will. */
  ending: boolean;
  network: NetworkSettings;
  remotes: Remote[];
  refusals: TalliedRefusal[];
  /** The last event from before this start, if Purser drives an agent in it. */
  drivenAfter: number | undefined;
  turn: string | undefined;
}

export interface Glance extends Partial<Standing> {
  watchdog: Protection;
}

/** A call to one of a turn's tools. One that was never answered comes again, with the same id. */
export interface ReportCall {
  id: string;
  tool: string;
  input: unknown;
}

/** What a session has made. */
export interface Handover {
  /** The commit that is checked out. */
  head: string;
  /** Its files as they are. */
  tree: string;
  /** A git pack of all that those need, beyond what the session began with. */
  pack: Readable;
}

/** How work comes from a checkout on another machine, and goes back to it. */
export interface Transfers {
  /** For each of the owner's stores, the commits that need not be sent. */
  beginUpload(owner: string, stores: string[]): Promise<{ id: string; known: string[][] }>;
  writeUpload(upload: UploadRef, at: number, bytes: Buffer): Promise<void>;
  finishUpload(upload: UploadRef, manifest: Manifest): Promise<void>;
  /** With a git pack of its outermost repository, for a run. */
  readUpload(upload: UploadRef): Promise<{ manifest: Manifest; pack: Readable }>;
  /** All of a session's work, for a checkout that has the commits `known`. */
  parcel(id: string, known: string[]): Promise<Readable>;
  /** Records what its owner's checkout now has of it. Undefined is nothing. */
  markReceived(id: string, repositories: { path: string; state: State }[] | undefined): Promise<void>;
}

/**
 * All that the control half (routes, workflows, chat) may ask of a node half. Every call is asynchronous, and takes and
 * gives only what a link can carry, so the two can be on different machines. A session is named by its id.
 */
export interface Host extends Transfers {
  /** Throws unless the agent's program is installed here. A child has the PATH of its `parent`. */
  requireAgent(
    agent: string,
    wanted: AgentSetup & { driven: boolean; env: Environment; parent?: string },
  ): Promise<void>;
  start(caller: Caller, request: Start): Promise<Launch>;
  /** Without a command, it runs the one that it was started with. */
  resume(caller: Caller, id: string, request: Resume): Promise<Launch>;
  /** Access ends at once, for its children too. Undefined if it was not running. */
  stop(id: string): Promise<Ending | undefined>;
  /** Waits for its end. Undefined if that was long ago, or before this host last started. */
  finish(id: string): Promise<Finish | undefined>;
  /** Stops it. If it then holds no workspace it is removed, and this is false. */
  rest(id: string): Promise<boolean>;
  /** Without `force`, it refuses one that runs or holds work that exists nowhere else. */
  remove(id: string, force: boolean): Promise<void>;

  live(id: string): Promise<Live | undefined>;
  /** For lists. With `standing`, also each one's branch, work and disk use. By then their spending is in the store. */
  glance(records: SessionRecord[], standing: boolean): Promise<Glance[]>;
  /** A fresh look at all that an ended session holds. */
  survey(id: string): Promise<WorkSummary>;
  diff(id: string, style: DiffOptions): Promise<Readable>;
  log(id: string): Promise<Readable>;
  /** The branch that is checked out in its workspace. */
  branch(id: string): Promise<string | undefined>;

  /** Undefined if there is none to attach to. `shell` is an id from `openShell`. */
  console(id: string, shell: string | undefined): Promise<{ hasTerminal: boolean } | undefined>;
  /** `client` carries the frames of `platform/frames.ts`. With a ticket, it carries them in a `LastingStream`. */
  attach(id: string, as: { role: ClientRole; shell?: string; ticket?: Ticket }, client: Duplex): Promise<void>;
  /** Undefined unless the client that attached with this ticket is still expected. */
  client(ticket: Ticket): Promise<{ hasTerminal: boolean } | undefined>;
  /** Gives that client a new connection. */
  reattach(ticket: Ticket, wire: Duplex): Promise<void>;
  openShell(id: string, invocation: Invocation): Promise<string | undefined>;
  /** Tells whoever is attached of all that is pending. */
  announce(id: string, notices: Notice[]): Promise<void>;
  /** On the desktop of whoever started it, if there is one. */
  notify(id: string, text: string): Promise<void>;
  sign(id: string, payload: Buffer): Promise<string>;

  /** The name of the agent that it was started with. */
  agentOf(id: string): Promise<string | undefined>;
  /** Cancels its agent's turn, and waits for its end. Undefined if Purser drives none there. */
  cancel(id: string): Promise<Finish | undefined>;
  /** Gives a transcript that was cut short its end. Returns its last sequence number. */
  closeTranscript(id: string): Promise<number>;
  /** A stream of its `StoredEvent`s past a sequence number, until its agent ends. */
  follow(id: string, after: number): Promise<Readable>;
  /** For the session's own call to a tool of its turn. It waits for a taker, and returns that one's answer. */
  report(id: string, tool: string, input: unknown): Promise<string>;
  /** Takes the turn's calls, in place of any earlier taker, until the session ends. */
  takeReports(id: string, take: (call: ReportCall) => Promise<string>): Promise<void>;

  /** A piped command is held up while either output is full. They can be asked for once. */
  readPipes(id: string): Promise<{ output: Readable; errors: Readable }>;
  writePipe(id: string, text: string): Promise<void>;
  kill(id: string): Promise<void>;

  /** The commits that a stock holds, each with all its history. */
  stocked(stock: string): Promise<string[]>;
  /** Adds a git pack to a stock, which then holds `tips`. */
  stock(
    stock: string,
    commits: { objectFormat: string; tips: string[]; shallow?: string },
    pack: Readable,
  ): Promise<void>;
  dropStock(stock: string): Promise<void>;
  /** Undefined if it has no commit checked out. */
  handOver(id: string): Promise<Handover | undefined>;

  /** Brings every session that a stored event concerns up to date. */
  sync(): Promise<void>;
  /** Resolves once what has been audited and metered so far is in the store. */
  flush(): Promise<void>;
  /** Holds running sessions to a budget that has changed. */
  rebudget(month: Budgeted): Promise<void>;
  /** Holds running sessions to what was used elsewhere. */
  charge(month: string, line: UsageLine): Promise<void>;
}
