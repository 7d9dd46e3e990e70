import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { LRUCache } from "lru-cache";
import { isEmptyPlace } from "../../hosts/for-others.ts";
import type { Finish, Host, Launch, Start } from "../../hosts/host.ts";
import { cutOff, isCutOff } from "../../hosts/problems.ts";
import type { Problem } from "../../platform/failure.ts";
import { type Environment, isWithin } from "../../platform/paths.ts";
import type { RunSettings } from "../../policy/settings.ts";
import type { Staged } from "../../sessions/starter.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { mapFew, removeFolder } from "../../workspace/files.ts";
import { HandedOver } from "../engine/failures.ts";
import { pastOf } from "./past.ts";
import { journalOf } from "./records.ts";
import { existingGitDir, type Run, type RunTrace, runFolders, type Scene } from "./scene.ts";
import { sendCommits, stockOf } from "./shipping.ts";

/** Where a run's sessions appear to be. `openRepository` makes it. */
export interface RunRepository {
  source: Staged["source"];
  /** `source` is the user's checkout, from which dependencies can be carried in and to which work can be applied. */
  local: boolean;
  /** Where missing commits are fetched from. */
  url?: string;
}

export interface SessionSpec {
  /** Unique in the run, in letters, digits and dashes. A name that is used again means that session, as it was left. */
  name: string;
  repository: RunRepository;
  /** It must be in the run's repository. */
  commit: string | undefined;
  /** The branch to be on. Without one, HEAD is detached. */
  branch?: string;
  /** Further refs to have, by their full names. */
  refs?: Record<string, string>;
  /** Further commits to have, under no name. */
  needs?: string[];
  /** From `agentGrant` or `commandGrant`. Nothing is added to it, least of all by the commit's purser.toml. */
  grant: RunSettings;
  identity?: SessionRecord["identity"];
  /**
   * `working`: what it makes is wanted, so it outlasts the run while it holds work that exists nowhere else.
   * `running`: it is thrown away with whatever it made.
   * `judging`: thrown away too, and the commit has no say in how its agent behaves. The files that agents obey or run are
   * kept out of its working tree, and so is the user's own set-up, whose hooks could run the commit's code.
   */
  role: "working" | "running" | "judging";
}

export const fullName = ({ id, home = id }: Pick<Run, "id" | "home">, name: string) =>
  `run-${home.slice(0, 8)}-${name}`;

export const callerOf = ({ owner, origin }: Run) => ({
  principal: { kind: "person", owner } as const,
  network: origin.network,
});

/** The run's session of that name, with its host. This waits for a node that is away, and gives up on one that is lost. */
export async function findSession(scene: Scene, name: string) {
  const { tools, step } = scene;
  const record = await tools.sessionNamed(fullName(scene, name));
  if (!record) return undefined;
  const host = await tools.hosts.awaited(record, step.signal);
  if (host) return { record, host };
  const aside = `${name}-lost-${record.id.slice(0, 4)}`;
  await rosterOf(scene).add({ name: aside, role: (await sessionsOf(scene)).get(name) ?? "working" });
  await tools.writeOff(record.id, fullName(scene, aside));
  await step.note(`The node of ${record.name} is lost. If it comes back, that session is ${fullName(scene, aside)}.`);
  return undefined;
}

/** The run's session of that name, once it has stopped. Undefined if there is none, or nothing is left in it. */
export async function restingSession(scene: Scene, name: string) {
  const found = await findSession(scene, name);
  return found && (await found.host.rest(found.record.id)) ? found : undefined;
}

export async function discardSession(scene: Scene, name: string): Promise<void> {
  const found = await findSession(scene, name);
  await found?.host.remove(found.record.id, true);
  await pastOf(scene, name).clear();
}

/** Programs in the checkout are the commit's to replace, so they come before the user's own only in its own work. */
export function environmentFor({ origin: { env } }: Run, { role, repository }: SessionSpec): Environment {
  if (role !== "judging") return env;
  const folders = (env.PATH ?? "").split(":");
  return {
    ...env,
    PATH: folders.filter((each) => isAbsolute(each) && !isWithin(repository.source.root, each)).join(":"),
  };
}

/** Whether any node will do for the run's sessions. Otherwise they need the files of the machine where it was asked for. */
export const isPortable = ({ origin }: Run, { local }: RunRepository) => !local && isEmptyPlace(origin);

/** A node that has had one of a run's sessions has its commits, and so is preferred for the next. */
const lastNodes = new LRUCache<string, string>({ max: 1000 });

/** Calls `launch` with a host that has room for the session, and waits until there is one. `node` is where it already is. */
export function withRoom(
  scene: Scene,
  { repository }: SessionSpec,
  node: string | undefined,
  launch: (host: Host, node: string) => Promise<Launch>,
): Promise<Launch & { host: Host }> {
  const { id, home = id, owner, step, tools } = scene;
  const use = async (host: Host, chosen: string) => {
    lastNodes.set(home, chosen);
    return { ...(await launch(host, chosen)), host };
  };
  if (!isPortable(scene, repository)) return use(tools.hosts.own.host, tools.hosts.own.node);
  const claim = scene.awaited ? "awaited" : node === undefined ? undefined : "continuing";
  const wait = {
    signal: step.signal,
    told: ({ message }: Problem) => step.note(`${message} The step waits for room.`),
  };
  return tools.hosts.place({ owner, node, near: lastNodes.get(home), claim, wait }, use);
}

const rosterOf = (run: RunTrace) => journalOf<Pick<SessionSpec, "name" | "role">>(run, "sessions");

/** The role of each session that the run has started. */
const sessionsOf = async (run: RunTrace) => new Map((await rosterOf(run).read()).map(({ name, role }) => [name, role]));

/** Notes the session as the run's, gives its host the commits, and makes the request that starts it, less its command. */
export async function stageSession(run: Scene, spec: SessionSpec, host: Host, node: string): Promise<Start> {
  const { name, repository, commit, branch, refs, role, needs = [], identity = "developer" } = spec;
  const gitDir = existingGitDir(run);
  if ((await sessionsOf(run)).get(name) !== role) await rosterOf(run).add({ name, role });
  const isHere = node === run.tools.hosts.own.node;
  if (!isHere) await sendCommits(run, host, [...(commit ? [commit] : []), ...Object.values(refs ?? {}), ...needs]);
  const { carry: _nothingToCarryFrom, ...remote } = spec.grant;
  return {
    ...{ name: fullName(run, name), cwd: repository.source.root, env: environmentFor(run, spec) },
    ...{ command: [], accept: false, separateErrors: true, detach: true },
    settings: repository.local ? spec.grant : remote,
    staging: {
      source: { ...repository.source, branch },
      pin: { commit, branch, refs },
      from: isHere ? { gitDir } : { stock: stockOf(run) },
      unsteered: role === "judging",
      identity,
      personal: role === "working",
    },
  };
}

/**
 * Waits for a session that has just started to end. If the step is aborted this throws, having stopped the session unless
 * the run goes on elsewhere. One that is only cut off goes on too, to be found again.
 */
export async function seeThrough({ step }: Scene, host: Host, record: SessionRecord): Promise<Finish> {
  const { signal } = step;
  const aborted = Promise.withResolvers<undefined>();
  const abort = () => aborted.resolve(undefined);
  signal.addEventListener("abort", abort);
  try {
    await step.adopt(record);
    signal.throwIfAborted();
    const finish = await Promise.race([host.finish(record.id), aborted.promise]);
    signal.throwIfAborted();
    if (finish && !finish.interrupted) return finish;
    throw cutOff(`The node of ${record.name} was stopped.`);
  } catch (error) {
    if (!isCutOff(error) && !(signal.reason instanceof HandedOver)) await host.stop(record.id).catch(() => {});
    throw error;
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

/**
 * Removes a run's sessions, except those that hold work, and returns the names of those. Its commits and records go too,
 * unless it may yet be retried. A session whose node cannot be reached is left to retention.
 */
export async function tidyRun(run: RunTrace, { mayRetry }: { mayRetry: boolean }): Promise<string[]> {
  const { id, home = id, tools } = run;
  const sessions = [...(await sessionsOf(run))];
  const kept = await mapFew(sessions, async ([name, role]) => {
    const record = await tools.sessionNamed(fullName(run, name));
    if (!record) return [];
    const fate = await removeIfSpare(run, record, role).catch((error) =>
      isCutOff(error) ? "unreached" : Promise.reject(error),
    );
    if (fate === "removed") await pastOf(run, name).clear();
    return fate === "kept" ? [record.name] : [];
  });
  if (sessions.length > 0) await tools.hosts.everywhere(undefined, (host) => host.dropStock(stockOf(run)));
  if (!mayRetry) {
    const { root } = runFolders(run);
    if (existsSync(root)) await removeFolder(root);
    await tools.files.forget(home);
  }
  return kept.flat();
}

async function removeIfSpare({ tools }: RunTrace, record: SessionRecord, role: SessionSpec["role"]) {
  const host = await tools.hosts.of(record);
  if (!(await host.rest(record.id))) return "removed";
  if (role === "working" && (await host.survey(record.id)).unsaved) return "kept";
  await host.remove(record.id, true);
  return "removed";
}
