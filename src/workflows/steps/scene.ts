import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { StoredEvent } from "../../agents/acp/driven.ts";
import type { AgentSetup, Host, Start } from "../../hosts/host.ts";
import type { Hosts } from "../../hosts/hosts.ts";
import { isCutOff } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import type { RunFileStore } from "../../store/run-files.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import type { RunContext, RunIdentity, Step } from "../engine/workflow.ts";
import type { Allowance, Staffing } from "./grants.ts";
import type { RunRepository } from "./sessions.ts";

// The files of this folder are the work of steps: call them inside `inScene`. Each is safe to repeat after a crash,
// takes plain data and returns plain data.

/** What the shared steps need from the daemon, as the run's owner. */
export interface SessionTools {
  dataFolder: string;
  hosts: Hosts;
  files: RunFileStore;
  /** There is one if another server may take the run's next step. */
  shelf?: Shelf;
  allowance(staffing: Staffing, repository: RunRepository): Promise<Allowance>;
  sessionNamed(name: string): Promise<SessionRecord | undefined>;
  /** Who commits to this repository where git has no identity. */
  committer(url: string): Promise<{ name: string; email: string }>;
  /** Gives up a session whose node is lost, and frees its name by giving it another. */
  writeOff(id: string, name: string): Promise<void>;
  /** Turns a request whose settings name an agent into one that starts it on that host. */
  withAgent(host: Host, request: Start & { prompt: string }): Promise<Start>;
  setupOf(agent: string): AgentSetup;
  /** Given the events of each agent that the run has at work. */
  onTurn?(events: AsyncIterable<StoredEvent>): void;
}

export interface Shelf {
  /** Stores what the run's repository has gained. The end of each step does. */
  shelve(scene: Scene): Promise<void>;
  /** Gives this server's copy of the run's repository what steps on other servers have added. */
  unshelve(scene: Scene): Promise<void>;
}

/** A run, as far as the shared steps care. A `RunContext` is one. */
export type Run = RunIdentity & { tools: SessionTools; home?: string };

/** A run, in one of its steps. */
export interface Scene extends Run {
  step: Step;
  /** An agent of the run waits for what is done here. */
  awaited?: boolean;
}

/** A step of the run, whose work is given the scene that the shared steps take. */
export function inScene<Tools extends SessionTools, T>(
  context: RunContext<Tools>,
  name: string,
  work: (scene: Scene & { tools: Tools }) => Promise<T>,
): Promise<T> {
  const { id, home, owner, origin, tools } = context;
  return context.step(name, (step) => {
    const scene = { id, home, owner, origin, tools, step };
    return despiteCuts(scene, async () => {
      await tools.shelf?.unshelve(scene);
      // A step that fails may have noted commits in its journal, for its next try.
      return work(scene).finally(() => tools.shelf?.shelve(scene));
    });
  });
}

/** Enough to outlast the loss of several nodes, and no more, since the step may be what kills them. */
const MOST_CUTS = 60;

/** Repeats work that was cut off from a node. It finds its sessions again if that comes back, and else starts others. */
export async function despiteCuts<T>({ step, tools }: Scene, work: () => Promise<T>): Promise<T> {
  for (let cuts = 0; ; cuts++) {
    try {
      return await work();
    } catch (error) {
      if (!isCutOff(error)) throw error;
      if (cuts === MOST_CUTS) {
        const message = "The nodes that this step ran on were cut off again and again.";
        throw new Failure({ code: "nodes-keep-failing", message, fix: "See purser node list, then retry the run." });
      }
      if (cuts === 0)
        await step.note("A node cannot be reached. The step waits for it, or goes on elsewhere once it is lost.");
      await pause(2 * tools.hosts.lookEveryMs, undefined, { signal: step.signal });
    }
  }
}

/** As much of a run as it takes to find its files and sessions, even after it has ended. */
export interface RunTrace {
  id: string;
  home?: string;
  tools: Pick<SessionTools, "dataFolder" | "hosts" | "files" | "sessionNamed">;
}

export const runsFolder = (dataFolder: string) => join(dataFolder, "runs");

/** What a run keeps on its server's disk. No session can reach it. */
export function runFolders({ id, home = id, tools }: RunTrace) {
  const root = join(runsFolder(tools.dataFolder), home);
  return { root, gitDir: join(root, "git") };
}

export function existingGitDir(run: Scene): string {
  const { gitDir } = runFolders(run);
  if (existsSync(gitDir)) return gitDir;
  const message = "This machine no longer has the commits that the run was working on.";
  throw new Failure({ code: "run-expired", message, fix: "Start it again with the command that began it." });
}
