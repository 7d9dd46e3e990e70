import type { Socket as DatagramSocket } from "node:dgram";
import type { Server, Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import type { Environment } from "../platform/paths.ts";
import type { Limits } from "../policy/limits.ts";
import type { Mount } from "../workspace/jail.ts";

/** Where a session finds the files that Purser writes for it. Read-only inside, and replaceable from outside. */
export const RUN_FOLDER = "/run/purser";

export interface Binding {
  address: string;
  port: number;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

/** Host folders. `merged` shows `lower` as changed by `upper`, which takes every write. */
export interface Layers {
  lower: string;
  upper: string;
  work: string;
  merged: string;
}

export interface Invocation {
  /** Empty for the user's shell. */
  command: string[];
  /** Without one, the command gets pipes. */
  terminal?: TerminalSize;
  /** Whether standard error is kept apart from standard output. */
  separateErrors: boolean;
}

export interface Launch extends Invocation {
  /** Host folders. `run` appears at RUN_FOLDER. */
  folders: { home: string; tmp: string; run: string };
  /** The environment of the person who started the session: where their tools are found. It is not passed in. */
  userEnv: Environment;
  /** Further folders of programs, beyond those on the user's PATH. */
  extraTools: string[];
  /** Host paths that must not be visible even if a tool's folder holds them. */
  hidden: string[];
  mounts: Mount[];
  cwd: string;
  env: Record<string, string>;
  /** Lines of shell to run before the command, with its streams. They may exit in its place. */
  prelude?: string[];
  limits: Limits;
  /** Told the in-sandbox paths of the home folder and of every mount, before anything runs. */
  beforeStart(layout: { home: string; mountPoints: string[] }): void;
}

export interface SandboxedProcess {
  input: Writable;
  output: Readable;
  errors: Readable;
  /** The exit code, or 128 plus the signal. By then every process in the sandbox has been told to die. */
  exited: Promise<number>;
  resize(size: TerminalSize): void;
  /** Signals every process of the command. */
  signal(name: NodeJS.Signals): void;
  kill(): void;
}

export interface Usage {
  /** Threads count. */
  processes: number;
  memory: number;
  /** The process with the most memory, by its number in the sandbox. */
  largest: { number: number; name: string; memory: number } | undefined;
}

export interface Gauge {
  /** A limit that is held by `watching` is the caller's to enforce. */
  heldBy: { processes: "cgroup" | "ulimit" | "watching"; memory: "cgroup" | "watching" };
  /** Memory above `memoryLimit` is exact. Below it, the figure may be too high. */
  read(memoryLimit: number): Promise<Usage>;
  /** True when it cannot have reached these limits since it was last read. This costs far less than reading. */
  staysBelow(limits: Limits): boolean;
  /** How often a cgroup's limits have been hit. */
  hits(): { processes: number; memory: number };
  kill(number: number): void;
}

/** The command that a sandbox was made for, and lasts as long as. */
export interface MainProcess extends SandboxedProcess {
  gauge: Gauge;
  /** Runs a further command beside it, under the same confinement. */
  startAnother(invocation: Invocation): Promise<SandboxedProcess>;
}

/** An empty sandbox, whose only network is the sockets that it hands out. */
export interface Sandbox {
  names: DatagramSocket;
  /** Listeners for the bindings that no earlier call covered. The first call adds ports 22, 80 and 443 on every address. */
  listen(bindings: Binding[]): Promise<Server[]>;
  /** Fills `merged`, for this sandbox's mounts alone. Resolves to the reason if this machine cannot. */
  overlay(layers: Layers): Promise<string | undefined>;
  /** Resolves once the sandbox stands. Throws a `Failure` if it cannot be made: nothing ever runs without one. */
  start(launch: Launch): Promise<MainProcess>;
  /** Takes over a connection from outside, and joins it to whatever listens on this port of the sandbox's loopback. */
  admit(client: Socket, port: number): void;
  dispose(): void;
}

export interface SandboxBackend {
  take(): Promise<Sandbox>;
  close(): Promise<void>;
}
