import { BUILT_IN_AGENT_NAMES } from "../agents/catalogue.ts";
import { parseRemoteUrl } from "../git/remote-url.ts";
import { isEmptyPlace } from "../hosts/for-others.ts";
import { Failure } from "../platform/failure.ts";
import { layerSettings, type RunSettings } from "../policy/settings.ts";
import { projectFolder } from "../sessions/dependencies/project.ts";
import { recall } from "../sessions/first-run/memory.ts";
import { readRepositoryFile } from "../sessions/repository-file.ts";
import type { Origin, RunIdentity } from "../workflows/engine/workflow.ts";
import { agentGrant, type Staffing } from "../workflows/steps/grants.ts";
import type { RunTrace, SessionTools } from "../workflows/steps/scene.ts";
import type { RunRepository } from "../workflows/steps/sessions.ts";
import { shelf } from "../workflows/steps/shelf.ts";
import { setupOf, withAgent } from "./api/agent-start.ts";
import type { Call, Services } from "./api/context.ts";
import type { Accounts } from "./control/accounts.ts";
import { repositoryAt } from "./control/repository-names.ts";
import { layeredSettings } from "./control/settings-layers.ts";

export function traceTools({ paths, hosts, accounts }: Services, owner: string): RunTrace["tools"] {
  const { sessions, runFiles } = accounts.store;
  return {
    ...{ dataFolder: paths.data, hosts, files: runFiles },
    sessionNamed: async (name) => (await sessions.where({ owner, name }))[0],
  };
}

/** A run starts sessions as its owner would have from the command line. */
export function sessionToolsFor(services: Services, { owner, origin }: Omit<RunIdentity, "id">): SessionTools {
  const call: Call = { ...services, principal: { kind: "person", owner }, network: origin.network };
  return {
    ...traceTools(services, owner),
    shelf: services.replicas.shared && isEmptyPlace(origin) ? shelf : undefined,
    allowance: async (staffing, repository) => ({
      ...(await ownSettings(call, staffing)),
      project: await acceptedFor(call, repository),
    }),
    committer: (url) => committerAt(services, owner, url),
    async writeOff(id, name) {
      await services.accounts.store.sessions.end(id, "interrupted", null);
      await services.accounts.store.sessions.rename(id, name);
    },
    withAgent: (host, request) => withAgent(call, host, request),
    setupOf: (agent) => setupOf(call, agent),
  };
}

export async function ownSettings({ accounts, principal }: Call, { profile, secretless, ...given }: Staffing) {
  const opening = { repositoryFile: undefined, profile, flags: {}, accept: false };
  const own = await layeredSettings(principal.owner, opening, accounts.config.read(), accounts.store.trust);
  // A profile's model is for the profile's agent.
  const { model: _forAnother, ...modelless } = own.settings;
  const otherAgent = given.agent !== undefined && given.agent !== (own.settings.agent ?? given.agent);
  const flags = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const settings = layerSettings(otherAgent ? modelless : own.settings, flags);
  return {
    settings: secretless ? await withoutSecrets(accounts, principal.owner, settings) : settings,
    identity: own.identity,
  };
}

/** Its agent still needs a model, whose key stays sealed and metered. */
async function withoutSecrets(accounts: Accounts, owner: string, settings: RunSettings): Promise<RunSettings> {
  const {
    env: _env,
    allow: _allow,
    carry: _carry,
    host_port: _ports,
    model_feature: _features,
    use,
    ...rest
  } = settings;
  const routers = (await accounts.directory(owner)).filter(({ provider }) => provider.models);
  const models = use?.filter((id) => routers.some(({ connection }) => connection.id === id));
  return models?.length ? { ...rest, use: models } : rest;
}

/** With no checkout there may be no git identity either, as on a server. The account's name then signs for the work. */
async function committerAt({ accounts }: Services, owner: string, url: string) {
  const [directory, remote] = [await accounts.directory(owner), parseRemoteUrl(url)];
  const connection = remote && repositoryAt(remote, directory)?.connection;
  const name = directory.find((each) => each.connection.id === connection)?.signIn?.value?.login ?? "Purser";
  return { name, email: name.includes("@") ? name : `${name}@users.noreply.${remote?.host ?? "localhost"}` };
}

/** A purser.toml that the user has not accepted, or that cannot be read, adds nothing. */
async function acceptedFor(
  { accounts, principal, paths }: Call,
  { source, local }: RunRepository,
): Promise<RunSettings> {
  if (!local) return {};
  const project = projectFolder(paths.data, principal.owner, source);
  const { remembered } = recall(project, source.root, { settings: {}, accept: false });
  try {
    const repositoryFile = await readRepositoryFile(source.root);
    const opening = { repositoryFile, remembered, profile: undefined, flags: {}, accept: false };
    return (await layeredSettings(principal.owner, opening, accounts.config.read(), accounts.store.trust)).settings;
  } catch (error) {
    if (error instanceof Failure) return remembered ?? {};
    throw error;
  }
}

export function withProfile({ accounts }: Call, asked: Staffing, usual: string): Staffing {
  const { profiles } = accounts.config.read();
  return { ...asked, profile: asked.profile ?? (Object.hasOwn(profiles, usual) ? usual : undefined) };
}

/**
 * Settles who will do a run's work, before it starts: the agent that was named, else that of the profile, else the first
 * that is installed and has a model. The profile is `usualProfile` unless another was named.
 */
export async function settleStaffing(
  call: Call,
  asked: Staffing,
  usualProfile: string,
  origin: Origin,
): Promise<Staffing> {
  const { agents } = call.accounts.config.read();
  const staffing = withProfile(call, asked, usualProfile);
  const own = await ownSettings(call, staffing);
  const host = isEmptyPlace(origin) ? await call.hosts.sample() : call.hosts.own.host;
  const failures: Failure[] = [];
  const named = own.settings.agent;
  for (const agent of named ? [named] : new Set([...BUILT_IN_AGENT_NAMES, ...Object.keys(agents)])) {
    const settings = { ...agentGrant({ ...own, project: {} }, { mode: "read-only", setup: false }), agent };
    const request = { ...origin, settings, prompt: "", command: [], accept: false, separateErrors: true, detach: true };
    try {
      await withAgent(call, host, request);
      return { ...staffing, agent };
    } catch (error) {
      if (named || !(error instanceof Failure)) throw error;
      failures.push(error);
    }
  }
  throw (
    failures.find(({ problem }) => problem.code !== "agent-missing") ??
    new Failure({
      code: "agent-missing",
      message: "This needs an agent, and none is installed.",
      fix: failures[0]?.problem.fix ?? "Install one.",
    })
  );
}
