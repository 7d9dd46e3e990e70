import { type AgentPlan, routeOf } from "../../agents/acp/plan.ts";
import { type AgentDefinition, agentNamed } from "../../agents/catalogue.ts";
import type { AgentSetup, Host, Live, Start } from "../../hosts/host.ts";
import { usageFailure } from "../../platform/failure.ts";
import { turnLimitsOf } from "../../policy/agent-settings.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { readRepositoryFile } from "../../sessions/repository-file.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { inspectSource } from "../../workspace/source.ts";
import { entryFor } from "../control/directory.ts";
import { Models } from "../control/models.ts";
import { profileIn, settingsIn } from "../control/settings-layers.ts";
import { type Call, callingSession } from "./context.ts";

const ONLY_WITH_PROMPT = ["max_steps", "max_minutes", "max_silent_minutes"] as const;

type Asked = Start & { prompt?: string };

/** Turns a request that names an agent, by a flag or by a profile, into one that starts it on `host`. */
export async function withAgent(call: Call, host: Host, asked: Asked): Promise<Start> {
  const { prompt, ...request } = asked;
  const { command, settings: flags } = request;
  const config = call.accounts.config.read();
  const profile = await profileOf(call, request);
  // A profile's agent is for when no command is given, and its model is for that agent.
  const agent = flags.agent ?? (command.length === 0 ? profile.agent : undefined);
  const model = flags.model ?? ((profile.agent ?? agent) === agent ? profile.model : undefined);
  checkFlags(agent, asked);
  if (agent === undefined) return request;

  const parent = await callingSession(call);
  const definition = agentNamed(agent, config.agents);
  const { interactive } = definition;
  const [setup, driven] = [setupOf(call, agent), prompt !== undefined];
  if (!driven && command.length === 0 && !interactive)
    throw usageFailure(`The agent ${agent} speaks only ACP.`, "Give it a task with --prompt.");
  if (command.length === 0)
    await host.requireAgent(agent, { ...setup, driven, env: request.env, parent: parent?.record.id });
  const named = [...(profile.use ?? []), ...(flags.use ?? [])];
  const choice = await chooseModel(call, { agent, definition, model, named, parent });
  const plan = { agent, choice, limits: turnLimitsOf(flags, turnLimitsOf(profile)), driven: false };
  // A child that names no connector has all of its parent's.
  const use = !choice || (parent && named.length === 0) ? flags.use : [...(flags.use ?? []), choice.connection];
  if (choice && (flags.no_grant ?? profile.no_grant))
    throw usageFailure(`--no-grant leaves ${agent} without its model.`, "Leave out one or the other.");

  const started = { ...request, settings: { ...flags, ...(use && { use }) }, agent: { ...setup, plan, prompt } };
  if (driven || command.length > 0 || !interactive) return started;
  return { ...started, command: [interactive.program, ...((choice && interactive.flags?.(routeOf(choice))) ?? [])] };
}

/** A host is told of no agent but the one that it starts. */
export function setupOf({ accounts }: Pick<Call, "accounts">, agent: string): AgentSetup {
  const { agents, tools } = accounts.config.read();
  return { configured: Object.fromEntries(Object.entries(agents).filter(([name]) => name === agent)), tools };
}

/** Another model for a session's agent, from the router that its grant already has. */
export function otherModel(
  call: Call,
  record: SessionRecord,
  agent: string,
  model: string,
): Promise<AgentPlan["choice"]> {
  const definition = agentNamed(agent, call.accounts.config.read().agents);
  return chooseModel(call, { agent, definition, model, named: record.grant.connectors, parent: undefined });
}

/** What a repository's profile says is acted on only once the user has accepted it, when the session is opened. */
async function profileOf({ accounts, principal }: Call, { profile, cwd, env, sent }: Start): Promise<RunSettings> {
  const own = profileIn(accounts.config.read().profiles, profile);
  if (own || profile === undefined || principal.kind === "session") return own ?? {};
  const file = sent ? sent.repositoryFile : await readRepositoryFile((await inspectSource(cwd, env)).root);
  return profileIn(settingsIn(file).profiles ?? {}, profile) ?? {};
}

function checkFlags(agent: string | undefined, { prompt, command, settings }: Asked) {
  if (prompt !== undefined && command.length > 0)
    throw usageFailure("--prompt cannot be combined with a command.", "Name the agent with --agent, and no command.");
  if (agent === undefined && (prompt !== undefined || settings.model !== undefined)) {
    const flag = prompt === undefined ? "--model" : "--prompt";
    throw usageFailure(`${flag} needs an agent.`, "Add --agent NAME, or a --profile that names one.");
  }
  const idle = prompt === undefined && ONLY_WITH_PROMPT.find((key) => settings[key] !== undefined);
  if (idle) throw usageFailure(`--${idle.replaceAll("_", "-")} is for an agent that Purser drives.`, "Add --prompt.");
}

interface Wanted {
  agent: string;
  definition: AgentDefinition;
  model: string | undefined;
  /** The connectors that the user asked for. */
  named: string[];
  parent: Live | undefined;
}

async function chooseModel(
  call: Call,
  { agent, definition, model, named, parent }: Wanted,
): Promise<AgentPlan["choice"]> {
  const { protocols, interactive } = definition;
  if (protocols.length === 0) {
    if (model === undefined) return undefined;
    const fix = `Add protocols and env to [agents.${agent}] in config.toml, or leave out the model.`;
    throw usageFailure(`Purser does not know how to give ${agent} a model.`, fix);
  }
  const connections = named.length > 0 ? named : parent?.record.grant.connectors;
  const models = new Models(call.accounts, call.principal.owner, parent?.network ?? call.network);
  const choice = await models.resolve({ model, connections, protocols });
  const { spec } = entryFor(await call.accounts.directory(call.principal.owner), choice.connection);
  const native = spec.definition?.commands.includes(interactive?.program ?? "") ?? false;
  if (choice.model === undefined && !native)
    throw usageFailure(`${agent} has no model of its own on ${choice.connection}.`, "Name one with --model.");
  return { ...choice, native };
}
