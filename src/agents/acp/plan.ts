import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { replaceFile } from "../../platform/durable.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { TurnLimits } from "../../policy/agent-settings.ts";
import type { ModelChoice } from "../../roles/model-router.ts";
import type { SessionFolders } from "../../sessions/folders.ts";
import { placeHomeFile } from "../../sessions/home-files.ts";
import type { SteeredSession } from "../../sessions/steering.ts";
import type { AgentDefinition } from "../catalogue.ts";

/** What a session's agent was started with, and so is resumed with. Kept where the session cannot reach it. */
export interface AgentPlan {
  agent: string;
  choice: (ModelChoice & { native: boolean }) | undefined;
  limits: TurnLimits;
  /** Purser has driven it, as opposed to a person at its own interface. */
  driven: boolean;
  /** The agent's id for its conversation. */
  conversation?: string;
}

export function readPlan(folders: SessionFolders): AgentPlan | undefined {
  return existsSync(folders.agent) ? JSON.parse(readFileSync(folders.agent, "utf8")) : undefined;
}

export function writePlan(folders: SessionFolders, plan: AgentPlan): void {
  replaceFile(folders.agent, JSON.stringify(plan), { mode: 0o600, flush: true });
  if (plan.driven) writeFileSync(folders.driven, "");
}

export function routeOf({ protocols: [protocol], baseUrls, model, native }: NonNullable<AgentPlan["choice"]>) {
  const baseUrl = protocol && baseUrls[protocol];
  if (!protocol || !baseUrl) throw new Error("a router was chosen that has no protocol in common with the agent");
  return { protocol, baseUrl, model, native };
}

/** Points the agent at its router, with this start's sealed value. Returns the variables that do so. */
export function placeSettings(definition: AgentDefinition, { choice }: AgentPlan, session: SteeredSession) {
  const { access, folders } = session;
  const sealed = choice && access.channels.get(choice.connection)?.sealed;
  if (choice && !sealed) throw new Error("the chosen router is not in the session's grant");
  const route = choice
    ? routeOf(choice)
    : ({ protocol: "chat", baseUrl: "", model: undefined, native: false } as const);
  const { env, homeFiles = {} } = definition.settings({
    ...route,
    sealed: sealed ?? "",
    workspace: access.source.root,
  });
  for (const [path, text] of Object.entries(homeFiles)) placeHomeFile(folders.home, path, text, false);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}

/** A relative path is in the workspace, which does not exist yet. */
export function requireInstalled(agent: string, program: string, install: string | undefined, folders: string[]): void {
  const places = program.includes("/") ? [program] : folders.filter(isAbsolute).map((folder) => join(folder, program));
  if (places.some((place) => !isAbsolute(place) || existsSync(place))) return;
  throw new Failure({
    code: "agent-missing",
    message: `The agent ${agent} needs ${printable(program)}, which is not installed or not on the PATH.`,
    fix: install ? `Install it with: ${install}` : `Install it, or correct [agents.${agent}] in config.toml.`,
  });
}
