import { readFileSync, statSync } from "node:fs";
import { z } from "zod";
import { configuredAgentSchema } from "../agents/catalogue.ts";
import { parseSettingsFile, unreadableSettings } from "../platform/toml.ts";
import { AUTHORITIES } from "../policy/authority.ts";
import { boundSettings } from "../policy/bounds.ts";
import { listOf, lowerCaseName, userRunSettingsSchema } from "../policy/settings.ts";
import { connectorSchema } from "../roles/connector.ts";
import { priceSchema } from "../roles/model-router.ts";
import { parseServerUrl } from "./team/address.ts";

/** Whose name the work goes out under is the user's choice, so no repository can set it. */
const profileSchema = userRunSettingsSchema.extend({
  identity: z.enum(["developer", "app"]).optional(),
  /** What it is for, by which a model chooses among a chat channel's profiles. */
  description: z.string().max(500).optional(),
  ...boundSettings,
});

function isServerChoice(typed: string): boolean {
  try {
    return Boolean(parseServerUrl(typed));
  } catch {
    return false;
  }
}

const days = (least: number, usual: number) => {
  const error = `must be a whole number of days from ${least}, or "forever"`;
  return z.union([z.int().min(least, error), z.literal("forever")], error).default(usual);
};

const retentionSchema = z.strictObject({
  sessions_days: days(1, 90),
  /** A run that failed can be retried for a week. */
  runs_days: days(7, 90),
  audit_days: days(1, 365),
});

export const userConfigSchema = z.strictObject({
  /** The CLI's alone: the server that it asks unless told otherwise. */
  server: z
    .string()
    .refine(isServerChoice, 'must be an address with no path, such as "https://purser.example.com"')
    .optional(),
  tools: listOf(z.string().regex(/^~?\//, "must be an absolute path, or start with ~/")).default([]),
  agent_setup: z.boolean().default(true),
  dotfiles: listOf(
    z
      .string()
      .regex(
        /^(shell|editor|git|~\/\.(?!\.?(\/|$))(?!.*\/\.\.(\/|$)).+)$/,
        'must be "shell", "editor", "git" or a path that starts with ~/.',
      ),
  ).default([]),
  authority: z.string().trim().toLowerCase().pipe(z.enum(AUTHORITIES)).optional(),
  settle_seconds: z.number().min(0).max(3600).default(60),
  poll_seconds: z.number().min(1).max(86_400).default(60),
  retention: retentionSchema.prefault({}),
  profiles: z.record(lowerCaseName, profileSchema).default({}),
  agents: z.record(lowerCaseName, configuredAgentSchema).default({}),
  prices: z.record(z.string(), priceSchema).default({}),
  connectors: z.record(lowerCaseName, connectorSchema).default({}),
});

export type UserConfig = z.output<typeof userConfigSchema>;

/** The user's config.toml, read again whenever it has changed. */
export class UserConfigFile {
  readonly path: string;
  #config: UserConfig = userConfigSchema.parse({});
  #stamp = "";

  constructor(path: string) {
    this.path = path;
  }

  read(): UserConfig {
    const stat = statSync(this.path, { throwIfNoEntry: false, bigint: true });
    const stamp = stat ? `${stat.ino} ${stat.size} ${stat.ctimeNs}` : "";
    if (stamp !== this.#stamp) {
      this.#config = parseSettingsFile(this.path, stat ? this.#bytes() : Buffer.alloc(0), userConfigSchema);
      this.#stamp = stamp;
    }
    return this.#config;
  }

  #bytes(): Buffer {
    try {
      return readFileSync(this.path);
    } catch (error) {
      throw unreadableSettings(this.path, error);
    }
  }

  /** For running sessions, which a slip in the editor must not cut off. */
  lastGood(): UserConfig {
    try {
      return this.read();
    } catch {
      return this.#config;
    }
  }
}
