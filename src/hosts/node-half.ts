import { copyFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AgentRuns } from "../agents/acp/runs.ts";
import type { EventStore } from "../agents/acp/transcript.ts";
import { type Books, Meter } from "../agents/metering/meter.ts";
import { GATEWAY_ADDRESS } from "../egress/address-book.ts";
import { AS_NEW_FILE } from "../platform/disk.ts";
import type { Environment } from "../platform/paths.ts";
import type { SandboxBackend } from "../sandbox/backend.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import { AuditBuffer } from "../sessions/audit-buffer.ts";
import { SessionRunner } from "../sessions/runner.ts";
import type { NodeParts } from "../sessions/starter.ts";
import { forOthers } from "./for-others.ts";
import type { Host } from "./host.ts";
import { createLocalHost } from "./local-host.ts";
import { createMachine, type Machine } from "./machine.ts";
import { Watchdogs } from "./watchdogs.ts";

/** `control`, `books`, `transcripts` and `serveApi` are all that a node half asks of the control half. */
export interface HalfParts extends Pick<NodeParts, "node" | "paths" | "control" | "upstreams" | "log" | "serveApi"> {
  env: Environment;
  books: Books;
  transcripts: EventStore;
}

export interface NodeHalf {
  node: string;
  /** For callers whose folders and variables are this machine's. */
  host: Host;
  forOthers: Host;
  machine: Machine;
  backend: SandboxBackend;
  /** Sessions that are running or on their way. */
  readonly busy: number;
  /** Records what was running when this node last stopped as interrupted. Returns what then tidies up after those. */
  recover(): Promise<() => Promise<void>>;
  /** As the host's `sync`, but trusts nothing that it had heard before. */
  syncAfresh(): Promise<void>;
  /** Ends every session, and keeps its work. */
  close(): Promise<void>;
}

/** Sandboxes, their proxy, the meter, the agents' client and the watchdog. It needs no store, vault or master key. */
export function createNodeHalf({ env, books, transcripts, ...given }: HalfParts): NodeHalf {
  const { node, paths, control, log } = given;
  const audit = new AuditBuffer(
    (entries) => control.audit(entries),
    (err) => log.error({ err }, "the audit could not be written"),
  );
  const meter = new Meter(books, (err) => log.error({ err }, "metering failed"));
  const backend = new SandboxPool(GATEWAY_ADDRESS);
  const agents = new AgentRuns({ store: transcripts, endSession: (id) => void runner.stop(id) });
  const cliFolder = copyCli(join(paths.data, "cli"));
  const runner = new SessionRunner({ ...given, backend, audit, models: meter, cliFolder });
  const closing = new AbortController();
  const parts = { paths, control, runner, agents, meter, audit, log, closing: closing.signal };
  const watchdogs = new Watchdogs(parts);
  meter.observe(watchdogs);
  meter.observe(agents);
  agents.onStart((agent) => void watchdogs.follow(agent));
  const host = createLocalHost(parts);
  return {
    ...{ node, host, backend },
    forOthers: forOthers(host, paths.data, env),
    machine: createMachine(parts),
    get busy() {
      return runner.busy;
    },
    recover: () => runner.recover(),
    syncAfresh: () => runner.syncAfresh(),
    close() {
      closing.abort();
      return runner.close();
    },
  };
}

function copyCli(folder: string): string {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  for (const name of readdirSync(import.meta.dirname).filter((each) => /^cli.*\.cjs$/.test(each))) {
    copyFileSync(join(import.meta.dirname, name), join(folder, name), AS_NEW_FILE);
  }
  return folder;
}
