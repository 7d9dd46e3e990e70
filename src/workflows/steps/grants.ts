import { z } from "zod";
import { agentSettings } from "../../policy/agent-settings.ts";
import type { Mode } from "../../policy/modes.ts";
import { layerSettings, type RunSettings, runSettingsSchema } from "../../policy/settings.ts";
import { TOOLS } from "../../sessions/dependencies/registries.ts";
import type { SessionRecord } from "../../store/sessions.ts";

/** Who is to do a run's work, as the user asked. It can be part of a run's input. */
export const staffingSchema = z.object({
  profile: z.string().optional(),
  agent: agentSettings.agent,
  model: agentSettings.model,
  budget_tokens: runSettingsSchema.shape.budget_tokens,
  budget_usd: runSettingsSchema.shape.budget_usd,
  /** For a fork's code: of the profile it gets the agent and the limits, and nothing that holds or reaches a secret. */
  secretless: z.boolean().optional(),
});

export type Staffing = z.output<typeof staffingSchema>;

/** What the user allows a run's sessions. A profile's variables may be secrets, so no step returns this. */
export interface Allowance {
  /** From the user's own profile and flags. */
  settings: RunSettings;
  /** What they have accepted for this checkout, on its first run or from its purser.toml. Layer it under `settings` to use it. */
  project: RunSettings;
  identity: SessionRecord["identity"];
  isOwnCode?: true;
}

/** The user's own work gets all that they have accepted for the project. */
export function forOwnCode(allowance: Allowance): Allowance {
  return { ...allowance, settings: layerSettings(allowance.project, allowance.settings), isOwnCode: true };
}

/** Whether a carried path is a folder of installed dependencies. */
export const isInstalled = (path: string) =>
  Object.values(TOOLS).some(({ installsTo }) => path.split("/").at(-1) === installsTo);

/** Of what the project has been allowed, code that may be a stranger's gets only the installed dependencies. */
export function forStrangersCode(allowance: Allowance): Allowance {
  const { settings, project } = allowance;
  return {
    ...allowance,
    settings: { ...settings, carry: [...(settings.carry ?? []), ...(project.carry ?? []).filter(isInstalled)] },
  };
}

/** What an agent's phase needs beyond its model. */
export interface Needs {
  mode: Mode;
  /** As `--repo` takes them. The workbench's own repository comes unasked, as far as `mode` lets it be used. */
  repo?: string[];
  branch?: string[];
  /** Whether the project's setup commands run before the agent does. They run the workspace's code. */
  setup: boolean;
}

/** The profile's mode, repositories, branches, permits and published ports are never taken: a phase names its own. */
function surroundings({ settings }: Allowance): RunSettings {
  const { allow, carry, env, host_port, watchdog, max_processes, max_memory, max_disk } = settings;
  return withoutGaps({ allow, carry, env, host_port, watchdog, max_processes, max_memory, max_disk });
}

export function agentGrant(allowance: Allowance, { setup, ...needs }: Needs): RunSettings {
  const { agent, model, use, model_feature, budget_tokens, budget_usd, max_steps, max_minutes, max_silent_minutes } =
    allowance.settings;
  return withoutGaps({
    ...surroundings(allowance),
    ...{ agent, model, use, model_feature, budget_tokens, budget_usd, max_steps, max_minutes, max_silent_minutes },
    ...needs,
    setup: setup ? allowance.settings.setup : undefined,
  });
}

/** For running the project's code: its dependencies, and neither an account on the forge nor a model. */
export function commandGrant(allowance: Allowance): RunSettings {
  return withoutGaps({
    ...surroundings(allowance),
    setup: allowance.settings.setup,
    mode: "read-only",
    no_grant: true,
    // A stranger's code could print a private package into a result that is posted.
    registryTokens: allowance.isOwnCode,
  });
}

function withoutGaps(settings: RunSettings): RunSettings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}
