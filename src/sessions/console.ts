import type { Duplex, Readable } from "node:stream";
import { z } from "zod";
import { whenClosed } from "../platform/closed.ts";
import { type FrameKind, readFrames, writeFrame } from "../platform/frames.ts";
import { LastingStream } from "../platform/lasting-stream.ts";
import type { SandboxedProcess, TerminalSize } from "../sandbox/backend.ts";
import { OutputLog, readOutputLog } from "./output-log.ts";
import { redraw } from "./screen.ts";

/** How long output is held for the client that started the session. */
const FIRST_CLIENT_WAIT_MS = 10_000;

const WARNINGS_KEPT = 10;

const REPLAY_FRAME_BYTES = 1024 * 1024;

/** Someone who only reads along never holds the session up. This far behind, they miss output instead. */
const FOLLOWER_BACKLOG_BYTES = 32 * 1024 * 1024;

export const terminalSizeSchema = z.object({ columns: z.int().min(1).max(2000), rows: z.int().min(1).max(2000) });

const signalSchema = z.enum(["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]);

/** `first` is the client that started the session. `join` comes later, and `follow` only reads. */
export type ClientRole = "first" | "join" | "follow";

/** An approval that the session, or one of its descendants, is waiting for. */
export interface Notice {
  id: string;
  summary: string;
  session: string | null;
  link: string | undefined;
}

export interface ConsoleOptions {
  logFile: string | undefined;
  terminal: TerminalSize | undefined;
  awaitsClient: boolean;
  /** Nobody can come back to it, so even with a terminal it is abandoned when its client goes. */
  endsWithClient?: boolean;
  /** The command was part of a pipeline, and the rest of the pipeline has gone. */
  abandoned(): void;
}

/** Joins a session's input and output to its log and to whoever is attached. */
export class SessionConsole {
  /** Resolves once all output has been passed on, and the client that started the session has come or is overdue. */
  readonly drained: Promise<unknown>;
  /** The latest that a full-screen program may have kept from view, or that nobody was attached to see. */
  readonly warnings: string[] = [];
  #unseen = false;
  #abandoned = false;
  #size: TerminalSize | undefined;
  readonly #process: SandboxedProcess;
  readonly #options: ConsoleOptions;
  readonly #log: OutputLog | undefined;
  readonly #clients = new Set<Duplex>();
  readonly #followers = new WeakSet<Duplex>();
  /** Output flows only while nothing is in here. */
  readonly #holds = new Set<unknown>();
  readonly #firstClient = Promise.withResolvers<boolean>();
  #ending: string | undefined;
  #notices: Notice[] = [];

  constructor(process: SandboxedProcess, options: ConsoleOptions) {
    this.#process = process;
    this.#options = options;
    this.#size = options.terminal;
    this.#log = options.logFile === undefined ? undefined : new OutputLog(options.logFile);
    const outputs = [this.#pump(process.output, "output"), this.#pump(process.errors, "error-output")];
    this.drained = Promise.all([...outputs, options.awaitsClient && this.#holdForFirstClient()]);
  }

  async #holdForFirstClient(): Promise<void> {
    this.#hold("first");
    const overdue = setTimeout(() => this.#firstClient.resolve(false), FIRST_CLIENT_WAIT_MS);
    const came = await this.#firstClient.promise;
    clearTimeout(overdue);
    this.#release("first");
    if (!came) this.#abandon();
  }

  #abandon(): void {
    this.#abandoned = true;
    this.#options.abandoned();
  }

  /** Whether the log holds output that somebody may still want. */
  get unseen(): boolean {
    return (this.#unseen || [...this.#clients].some(isAway)) && !this.#abandoned;
  }

  /** Whether anybody is there to be told how the session ends. */
  get watched(): boolean {
    return ![...this.#clients].every(isAway);
  }

  get hasTerminal(): boolean {
    return this.#size !== undefined;
  }

  async attach(client: Duplex, role: ClientRole): Promise<void> {
    client.on("error", () => client.destroy()).on("end", () => client.destroy());
    client.on("drain", () => this.#release(client));
    client.on("close", () => {
      this.#clients.delete(client);
      this.#release(client);
      // A client from afar can outlast the command, and by then the session may have been resumed.
      if (this.#ending !== undefined) return;
      if (role === "first" && (!this.hasTerminal || this.#options.endsWithClient)) this.#abandon();
    });
    if (role === "join") this.#tellSize(client);
    if (role !== "first") await this.#catchUp(client, role);
    if (client.destroyed) return;
    if (this.#ending !== undefined) return this.#sendEnd(client, this.#ending);
    this.#clients.add(client);
    if (role === "follow") this.#followers.add(client);
    if (this.#notices.length > 0) writeFrame(client, "notices", JSON.stringify(this.#notices));
    readFrames(client, (kind, payload) => role === "follow" || this.#receive(client, kind, payload));
    if (role === "first") this.#firstClient.resolve(true);
  }

  /** Tells whoever is attached, now or later, of all that is pending. */
  announce(notices: Notice[]): void {
    this.#notices = notices;
    if (this.#ending !== undefined) return;
    for (const client of this.#clients) writeFrame(client, "notices", JSON.stringify(notices));
  }

  /** Puts a line of Purser's own among the session's output. */
  say(text: string): void {
    const end = this.hasTerminal ? "\r\n" : "\n";
    this.#pass("error-output", Buffer.from(`${end}purser: ${text}${end}`));
  }

  /** Goes beside the output and not into it, so that each client can show it where it does no harm. */
  warn(text: string): void {
    if (this.#ending !== undefined) return;
    if ((this.hasTerminal || !this.watched) && this.warnings.push(text) > WARNINGS_KEPT) this.warnings.shift();
    for (const client of this.#clients) writeFrame(client, "warning", text);
  }

  /** For a session that is being ended, whose first client may never come. */
  expectNobody(): void {
    this.#firstClient.resolve(false);
  }

  /** For a session that is being ended: a client that does not read must not keep it from finishing. */
  stopWaiting(): void {
    for (const client of this.#clients) if (this.#holds.has(client)) client.destroy();
  }

  finish(ending: string): void {
    this.#ending = ending;
    this.#log?.close();
    for (const client of this.#clients) this.#sendEnd(client, ending);
  }

  /** A browser lays the screen out at the session's size, where a terminal imposes its own. */
  #tellSize(client: Duplex): void {
    if (this.#size) writeFrame(client, "resize", JSON.stringify(this.#size));
  }

  #sendEnd(client: Duplex, ending: string): void {
    writeFrame(client, "end", ending);
    client.end().resume();
  }

  async #catchUp(client: Duplex, role: ClientRole): Promise<void> {
    const hold = {};
    this.#hold(hold);
    try {
      const logged = this.#options.logFile ? readOutputLog(this.#options.logFile) : Buffer.alloc(0);
      const shown = role === "join" && this.#size ? Buffer.from(await redraw(logged, this.#size)) : logged;
      for (let at = 0; at < shown.length; at += REPLAY_FRAME_BYTES)
        writeFrame(client, "output", shown.subarray(at, at + REPLAY_FRAME_BYTES));
      this.#unseen = false;
    } finally {
      // Not before the caller has added the client, or it would miss what comes next.
      setImmediate(() => this.#release(hold));
    }
  }

  #receive(client: Duplex, kind: FrameKind, payload: Buffer): void {
    const { input } = this.#process;
    if (kind === "signal") this.#process.signal(signalSchema.parse(payload.toString()));
    if (kind === "input-end" && !this.hasTerminal) input.end();
    // The command's next write then fails, as in any pipeline.
    if (kind === "output-unwanted" && !this.hasTerminal) this.#process.output.destroy();
    if (kind === "resize" && this.hasTerminal) {
      this.#size = terminalSizeSchema.parse(JSON.parse(payload.toString()));
      this.#process.resize(this.#size);
      if (this.#ending === undefined) for (const each of this.#clients) this.#tellSize(each);
    }
    if (kind === "input" && input.writable) {
      // Each piece is acknowledged once taken, so the client can hold back without its signals being stuck behind it.
      input.write(payload, () => client.writable && writeFrame(client, "input-taken"));
      if (input.writableLength > 16 * REPLAY_FRAME_BYTES) client.destroy();
    }
  }

  #pump(stream: Readable, kind: FrameKind): Promise<unknown> {
    stream.on("data", (chunk: Buffer) => this.#pass(kind, chunk));
    return whenClosed(stream);
  }

  #pass(kind: FrameKind, chunk: Buffer): void {
    for (const client of this.#clients) {
      if (this.#followers.has(client)) sendToFollower(client, kind, chunk);
      else if (!writeFrame(client, kind, chunk)) this.#hold(client);
    }
    this.#unseen ||= this.#clients.size === 0;
    this.#log?.append(chunk);
  }

  #hold(reason: unknown): void {
    this.#holds.add(reason);
    this.#process.output.pause();
    this.#process.errors.pause();
  }

  #release(reason: unknown): void {
    if (!this.#holds.delete(reason) || this.#holds.size > 0) return;
    this.#process.output.resume();
    this.#process.errors.resume();
  }
}

const isAway = (client: Duplex) => client instanceof LastingStream && client.away;

function sendToFollower(client: Duplex, kind: FrameKind, chunk: Buffer): void {
  if (client.writableLength >= FOLLOWER_BACKLOG_BYTES) return;
  writeFrame(client, kind, chunk);
  if (client.writableLength >= FOLLOWER_BACKLOG_BYTES)
    writeFrame(client, "error-output", "\npurser: output is being skipped, because it is not read fast enough.\n");
}
