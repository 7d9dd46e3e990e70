import { type ChildProcess, execFile, spawn } from "node:child_process";
import type { Socket as DatagramSocket } from "node:dgram";
import { closeSync } from "node:fs";
import { type Server, Socket } from "node:net";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { json } from "node:stream/consumers";
import type { Binding, Launch, Layers, MainProcess, Sandbox, SandboxedProcess, TerminalSize } from "./backend.ts";
import { sandboxFailure } from "./diagnose.ts";
import { gaugeOf, imposeLimits } from "./gauge.ts";
import { hostProgram } from "./host-programs.ts";
import { Inbound } from "./inbound.ts";
import { layOut } from "./layout.ts";
import { type Listener, listenIn, type Namespace } from "./namespace.ts";
import { mountOverlay } from "./overlay.ts";
import { signalCommand } from "./processes.ts";
import { enterScope, type Scope } from "./scope.ts";
import { seccompFilter } from "./seccomp.ts";
import { startSecondShell } from "./second-shell.ts";
import { START_COMMAND, STARTED } from "./start-scripts.ts";
import { CONFINEMENT } from "./system-mounts.ts";

/** A session may not bind ports this low, so holding them on every address takes nothing from it. */
export const STANDING_BINDINGS: Binding[] = [22, 80, 443].map((port) => ({ address: "0.0.0.0", port }));

/**
 * A waiting bubblewrap is given half an option. If the daemon dies, it then stops at that. Otherwise it would set to work,
 * die on writing to the daemon, and leave the process that it had just started waiting for ever.
 */
const UNFINISHED = { option: "--unsetenv\0", operand: "NOTHING\0" };

const covers = (held: Binding, wanted: Binding) =>
  held.port === wanted.port && (held.address === wanted.address || held.address === "0.0.0.0");

/** A namespace with bubblewrap already waiting in it, for the arguments that say what to mount and run. */
export class BubblewrapSandbox implements Sandbox {
  readonly names: DatagramSocket;
  /** Every binding that has been asked for. */
  readonly wanted: Binding[] = [];
  readonly #namespace: Namespace;
  readonly #nameServer: string;
  readonly #child: ChildProcess;
  readonly #streams: Pick<SandboxedProcess, "input" | "output" | "errors">;
  readonly #exited: Promise<number>;
  readonly #complaint: Promise<string | undefined>;
  readonly #scope: Promise<Scope | undefined>;
  readonly #inbound: Inbound;
  /** Bound ahead of time, and not yet handed out. */
  #spare: Listener[];
  #disposed = false;

  constructor(namespace: Namespace, nameServer: string) {
    this.names = namespace.names;
    this.#namespace = namespace;
    this.#nameServer = nameServer;
    this.#spare = namespace.listeners;

    const [input, output, errors] = namespace.pipes;
    const filter = seccompFilter(process.arch);
    const [nsenter, ...enter] = namespace.enter;
    // The session's variables travel in the arguments' pipe: on the host they could preload a library, or be seen in ps.
    const bwrap = [
      hostProgram("bwrap"),
      ...CONFINEMENT,
      "--args",
      "3",
      "--info-fd",
      "4",
      ...(filter ? ["--seccomp", "5"] : []),
    ];
    this.#child = spawn(nsenter, [...enter, ...bwrap, "--", ...START_COMMAND], {
      stdio: [input.read, output.write, "pipe", "pipe", "pipe", filter ? "pipe" : "ignore", errors.write, "pipe"],
      env: {},
    });
    this.#scope = enterScope(this.#child.pid);
    this.#inbound = new Inbound(namespace);
    for (const descriptor of [input.read, output.write, errors.write]) closeSync(descriptor);
    this.#streams = {
      input: new Socket({ fd: input.write, readable: false }),
      output: new Socket({ fd: output.read, writable: false }),
      errors: new Socket({ fd: errors.read, writable: false }),
    };
    // A pipe that breaks means that the sandbox has gone, which its exit reports.
    for (const stream of [...this.#child.stdio, ...Object.values(this.#streams)]) stream?.on("error", () => {});
    (this.#child.stdio.at(5) as Writable | null)?.end(filter);
    (this.#child.stdio[3] as Writable | null)?.write(UNFINISHED.option);

    this.#exited = new Promise((resolve) => {
      this.#child.on("error", () => resolve(125));
      this.#child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
    });
    this.#complaint = new Promise((resolve) => {
      let said = "";
      this.#child.on("error", (error) => resolve(error.message));
      this.#child.stderr
        ?.on("close", () => resolve(said))
        .on("data", (chunk: Buffer) => {
          if (chunk.includes(STARTED)) resolve(undefined);
          else said = (said + chunk).slice(0, 4096);
        });
    });
  }

  async listen(bindings: Binding[]): Promise<Server[]> {
    const fresh: Binding[] = [];
    for (const binding of [...STANDING_BINDINGS, ...bindings]) {
      if (![...this.wanted, ...fresh].some((held) => covers(held, binding))) fresh.push(binding);
    }
    const same = (a: Binding) => (b: Binding) => a.port === b.port && a.address === b.address;
    const spare = this.#spare.splice(0);
    const ready = spare.filter((listener) => fresh.some(same(listener)));
    for (const listener of spare) if (!ready.includes(listener)) listener.server.close();

    const missing = fresh.filter((binding) => !ready.some(same(binding)));
    const made =
      missing.length === 0
        ? []
        : await listenIn(this.#namespace, missing).catch((error: unknown) => {
            this.#spare = ready;
            throw error;
          });
    this.wanted.push(...fresh);
    return [...ready, ...made].map(({ server }) => server);
  }

  overlay(layers: Layers): Promise<string | undefined> {
    return mountOverlay(this.#namespace, layers);
  }

  async start(launch: Launch): Promise<MainProcess> {
    const scope = await this.#scope;
    const heldBy = imposeLimits(this.#child.pid, scope, launch.limits);
    const { args, shell, ...layout } = layOut(launch, this.#nameServer);
    launch.beforeStart(layout);
    const info = json(this.#child.stdio[4] as Readable).catch(() => undefined) as Promise<
      { "child-pid": number } | undefined
    >;
    (this.#child.stdio[3] as Writable).end(`${UNFINISHED.operand}${args.join("\0")}\0`);
    const complaint = await this.#complaint;
    const init = complaint === undefined ? (await info)?.["child-pid"] : undefined;
    if (init === undefined) throw sandboxFailure(complaint ?? "bubblewrap did not say what it started");

    // Once it has exited, its number may be another process's.
    const running = () => this.#child.exitCode === null && this.#child.signalCode === null;
    let resizing = Promise.resolve();
    const orders = this.#child.stdio.at(7) as Writable;
    return {
      ...this.#streams,
      gauge: gaugeOf(init, scope, heldBy, running),
      startAnother: (invocation) =>
        startSecondShell({ orders, runFolder: launch.folders.run, shell, closed: this.#exited }, invocation),
      exited: this.#exited,
      resize(size) {
        if (launch.terminal) resizing = resizing.then(() => (running() ? resizeTerminal(init, size) : undefined));
      },
      signal: (name) => void (running() && signalCommand(init, name, launch.terminal !== undefined)),
      kill: () => void this.#child.kill("SIGKILL"),
    };
  }

  admit(client: Socket, port: number): void {
    this.#inbound.admit(client, port);
  }

  /** Sockets that were handed out are their taker's to close. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.#child.kill("SIGKILL");
    for (const stream of [...this.#child.stdio, ...Object.values(this.#streams)]) stream?.destroy();
    for (const { server } of this.#spare) server.close();
    this.#inbound.close();
    this.names.close();
    this.#namespace.close();
  }
}

/** script(1) made the sandbox's first terminal. */
function resizeTerminal(init: number, { columns, rows }: TerminalSize): Promise<void> {
  const args = ["-F", `/proc/${init}/root/dev/pts/0`, "columns", String(columns), "rows", String(rows)];
  return new Promise((resolve) => execFile(hostProgram("stty"), args, { timeout: 2000 }, () => resolve()));
}
