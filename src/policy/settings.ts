import { z } from "zod";
import { ACTIONS, type ActionName } from "./actions.ts";
import { agentSettings } from "./agent-settings.ts";
import { CAPABILITY_GRANTS } from "./capabilities.ts";
import { parseHostRule } from "./hosts.ts";
import { limitSettings } from "./limits.ts";
import { MODEL_FEATURES } from "./model-features.ts";
import { MODES } from "./modes.ts";
import { hostPortSetting, publishSetting } from "./ports.ts";
import { PACKAGE_TOOLS, parseRegistryRule, writeRegistryRule } from "./registries.ts";
import { watchdogSettingsSchema } from "./watchdog.ts";

/** People write one value where a list is meant, so both are read. */
export function listOf<T extends z.ZodType>(item: T) {
  return z.preprocess(
    (value) => (["string", "number"].includes(typeof value) ? [value] : value),
    z.array(item).max(1000),
  );
}

const word = z.string().trim().min(1, "must not be empty").max(500);

export const lowerCaseName = word.toLowerCase().regex(/^[a-z0-9][a-z0-9_-]*$/, "must be letters, digits and dashes");

const connectorName = word
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9_.-]*(:\d+)?$/, "must be letters, digits and dashes, or a host");

const hostRule = word.transform((text, context) => {
  const rule = parseHostRule(text);
  if (!rule) context.addIssue(`"${text}" is not HOST, HOST:PORT or *.DOMAIN`);
  return rule ?? z.NEVER;
});

const hostOrRegistry = word.transform((text, context) => {
  const registry = parseRegistryRule(text);
  const rule = registry ? writeRegistryRule(registry) : parseHostRule(text);
  const shown = text.replace(/\/\/[^/]*@/, "//…@");
  if (!rule) context.addIssue(`"${shown}" is not HOST, HOST:PORT or *.DOMAIN, nor a tool such as npm or npm=URL`);
  return rule ?? z.NEVER;
});

const shellCommand = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(10_000)
  .regex(/^[^\0]*$/, "must not hold a NUL");

const carried = word
  .transform((path) => path.replace(/^\.\//, "/").replace(/\/+$/, ""))
  .refine(
    (path) => path !== "" && !/(^|\/)(\.\.?|\.git)(\/|$)|\/\/|^~|\p{Cc}/u.test(path),
    "must be a name or a path inside the checkout, such as node_modules or apps/web/.env",
  );

const branchGlob = word
  .regex(/^[^\s~^:?[\\]+$/, "must be a branch's name, in which * and ** are the only wildcards")
  .transform((glob) => glob.replace(/^refs\/heads\//, ""));

const network = z
  .preprocess((value) => (typeof value === "string" ? value.split(",") : value), z.array(hostRule))
  .refine(
    (hosts) => !hosts.includes("host"),
    "no shared host network is offered; name each host that the session needs",
  )
  .refine((hosts) => !hosts.includes("none") || hosts.length === 1, "none cannot be combined with hosts");

const variable = z.string().regex(/^[A-Za-z_]\w*(=[^\0]*)?$/, "must be NAME or NAME=VALUE");

/** What `purser run` can be asked for, whether by its flags, a profile or a repository's purser.toml. */
export const runSettingsSchema = z.strictObject({
  repo: listOf(word).optional().describe("Further repositories: owner/name or a URL, with :read for reading only."),
  branch: listOf(branchGlob).optional().describe("Further branches that may be pushed to."),
  capability: listOf(
    word.toLowerCase().pipe(z.enum(CAPABILITY_GRANTS, `must be one of ${CAPABILITY_GRANTS.join(", ")}`)),
  )
    .optional()
    .describe(
      "What to reach in the projects of the granted repositories: work-items or pipelines, with :read to only read.",
    ),
  allow: listOf(hostOrRegistry)
    .optional()
    .describe(`Further hosts: HOST, HOST:PORT or *.DOMAIN. Or a tool's registries: ${PACKAGE_TOOLS.join(", ")}.`),
  carry: listOf(carried).optional().describe("Ignored folders to carry in copy-on-write, and ignored files to copy."),
  setup: listOf(shellCommand).optional().describe("Shell commands to run in the sandbox before the command."),
  use: listOf(connectorName).optional().describe("Connectors, such as anthropic, or a model router's host."),
  model_feature: listOf(word.toLowerCase().pipe(z.enum(MODEL_FEATURES, `must be one of ${MODEL_FEATURES.join(", ")}`)))
    .optional()
    .describe("What a model's provider may do besides answering: fetch, mcp or files."),
  mode: word
    .toLowerCase()
    .pipe(z.enum(MODES))
    .optional()
    .describe(`One of ${MODES.join(", ")}.`),
  network: network.optional().describe('"none", or every host that the session may reach.'),
  env: listOf(variable).optional().describe("Variables to pass in: NAME or NAME=VALUE."),
  publish: listOf(publishSetting)
    .optional()
    .describe("Servers to reach from the host's loopback: PORT or HOSTPORT:PORT."),
  host_port: listOf(hostPortSetting).optional().describe("Ports of the host's loopback that the session may reach."),
  ...limitSettings,
  watchdog: watchdogSettingsSchema.optional().describe("When the watchdog acts. A repository can only tighten it."),
  no_grant: z.boolean().optional().describe("Start with no account, even when signed in."),
  budget_tokens: z.int().positive().optional().describe("The most model tokens that the session may use."),
  budget_usd: z.number().positive().optional().describe("The most that the session may spend on models."),
});

const SENSITIVE = (Object.keys(ACTIONS) as ActionName[]).filter((name) => ACTIONS[name].standing === "sensitive");

const profileSchema = runSettingsSchema.extend(agentSettings);

/** Permitting an action is approving it beforehand, so only a flag or the user's own profile can, and no repository. */
export const userRunSettingsSchema = profileSchema.extend({
  permit: listOf(word.toLowerCase().pipe(z.enum(SENSITIVE, `must be one of ${SENSITIVE.join(", ")}`))).optional(),
});

export type RunSettings = z.output<typeof userRunSettingsSchema> & {
  /** Despite `no_grant`, the registries in `allow` are read with the user's token. Only a workflow can set it. */
  registryTokens?: true;
};

export const gatePolicySchema = z.strictObject({
  ignore_checks: listOf(word)
    .default([])
    .describe("Names of checks that may fail or be pending. A check that the forge requires cannot be ignored."),
  require_review: z.boolean().default(false).describe("Block until Purser has reviewed and approved the head."),
  block_skipped_checks: z.boolean().default(false).describe("Block when a required check was skipped."),
  review_keys: listOf(z.string().regex(/^ed25519:[\w-]{43}$/, "must be ed25519: followed by a public key"))
    .default([])
    .describe("Public keys of other Purser installations whose reviews count."),
  merge_labels: listOf(word).default([]).describe("Labels that make a bot merge a change."),
});

export type GatePolicy = z.output<typeof gatePolicySchema>;

const pathGlob = word.transform((glob) => glob.replace(/^\.\//, "/"));

export const reviewSettingsSchema = z.strictObject({
  guidelines: listOf(pathGlob).default([]).describe("Further files that state the repository's standards."),
  ignore: listOf(pathGlob).default([]).describe("Files that reviewers need not read. Reviews list them as left out."),
  block_at: word
    .toLowerCase()
    .pipe(z.enum(["critical", "high", "medium", "low"]))
    .default("medium")
    .describe("The least severity that keeps a review from approving: critical, high, medium or low."),
});

export type ReviewSettings = z.output<typeof reviewSettingsSchema>;

export const validateSettingsSchema = z.strictObject({
  commands: listOf(shellCommand)
    .optional()
    .describe("Shell commands that must pass before a run pushes. Without it they are found in the usual manifests."),
  minutes: z.number().positive().max(1440).default(20).describe("The longest that they may take together."),
});

export const repositoryConfigSchema = runSettingsSchema.extend({
  validate: validateSettingsSchema.optional().describe("How a run checks its work. Read from the base branch."),
  review: reviewSettingsSchema.optional().describe("How changes are reviewed. Read from the base branch."),
  gate: gatePolicySchema.optional().describe("When a change is ready to merge. Read from the base branch."),
  profiles: z.record(lowerCaseName, profileSchema).optional().describe("Named settings, chosen with --profile."),
});

export function repositoryConfigJsonSchema(): object {
  return { title: "purser.toml", ...z.toJSONSchema(repositoryConfigSchema, { io: "input" }) };
}

const LISTS = [
  "carry",
  "setup",
  "repo",
  "branch",
  "capability",
  "allow",
  "use",
  "model_feature",
  "env",
  "publish",
  "host_port",
  "permit",
] as const;

/** Lists add up. For any other setting, the last layer that has it wins. */
export function layerSettings(...layers: RunSettings[]): RunSettings {
  const merged: RunSettings = Object.assign({}, ...layers);
  for (const key of LISTS) {
    const all = layers.flatMap((layer): string[] => layer[key] ?? []);
    if (layers.some((layer) => layer[key])) Object.assign(merged, { [key]: [...new Set(all)] });
  }
  return merged;
}

/** What a flag gives that its spelling does not show. */
function remarkOn(key: string, value: unknown): string {
  if (key === "carry") return " (shows the session your own ignored files of that name)";
  return key === "allow" && parseRegistryRule(String(value)) ? " (read only, with your token for it, sealed)" : "";
}

/** What these settings give beyond a plain `purser run`, as flags. */
export function widenings(settings: RunSettings): string[] {
  const hosts = (settings.network ?? []).filter((host) => host !== "none");
  return [
    ...LISTS.flatMap((key) =>
      (settings[key] ?? []).map((value) => `--${key.replace("_", "-")} ${value}${remarkOn(key, value)}`),
    ),
    ...(Object.keys(agentSettings) as (keyof typeof agentSettings)[]).flatMap((key) =>
      settings[key] === undefined ? [] : `--${key.replaceAll("_", "-")} ${settings[key]}`,
    ),
    ...hosts.map((host) => `--allow ${host}`),
    ...(settings.mode === "autonomous" ? ["--mode autonomous"] : []),
  ];
}

/** These name the folders or ports of the machine that a session runs on. */
export const OF_THE_MACHINE = ["carry", "publish", "host_port"] as const;
