import { createHash } from "node:crypto";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { parseSettingsFile } from "../../platform/toml.ts";
import { type AskedLimits, limitsIn } from "../../policy/limits.ts";
import {
  layerSettings,
  OF_THE_MACHINE,
  type RunSettings,
  repositoryConfigSchema,
  widenings,
} from "../../policy/settings.ts";
import { type Thresholds, tightened } from "../../policy/watchdog.ts";
import type { Opening } from "../../sessions/control.ts";
import type { TrustStore } from "../../store/trust.ts";
import type { UserConfig } from "../user-config.ts";

export interface Layered {
  settings: RunSettings;
  identity: "developer" | "app";
  limits: AskedLimits;
  watchdog: Thresholds;
  /** The keys of purser.toml that mean nothing where the session runs. */
  leftOut: string[];
}

export function settingsIn(file: Opening["repositoryFile"]) {
  return file ? parseSettingsFile(file.path, Buffer.from(file.base64, "base64"), repositoryConfigSchema) : {};
}

export function profileIn<T>(all: Record<string, T>, name: string | undefined): T | undefined {
  const key = name?.toLowerCase();
  return key !== undefined && Object.hasOwn(all, key) ? all[key] : undefined;
}

/** The repository's purser.toml, then the chosen profile, then the flags. The repository gets nothing unasked. */
export async function layeredSettings(
  owner: string,
  opening: Pick<Opening, "repositoryFile" | "profile" | "flags" | "accept" | "remembered" | "sent">,
  config: UserConfig,
  trust: TrustStore,
): Promise<Layered> {
  const file = opening.repositoryFile;
  const { profiles = {}, gate: _gate, review: _review, validate: _validate, ...general } = settingsIn(file);
  const name = opening.profile?.toLowerCase();
  const own = profileIn(config.profiles, name);
  // A repository cannot add to a profile that the user has defined.
  const offered = own ? undefined : profileIn(profiles, name);
  if (name !== undefined && !own && !offered) {
    const known = [...Object.keys(config.profiles), ...Object.keys(profiles)];
    const fix =
      known.length > 0 ? `Use one of: ${known.join(", ")}.` : `Define [profiles.${printable(name)}] in config.toml.`;
    throw usageFailure(`There is no profile called ${printable(name)}.`, fix);
  }

  const {
    identity = "developer",
    max_rounds: _rounds,
    max_wait_minutes: _wait,
    description: _about,
    ...chosen
  } = own ?? {};
  const byUser = layerSettings(chosen, opening.flags);
  const inFile = layerSettings(general, offered ?? {});
  const leftOut = opening.sent ? OF_THE_MACHINE.filter((key) => inFile[key] !== undefined) : [];
  for (const key of leftOut) delete inFile[key];
  const { repo, use, ...ungranted } = inFile;
  const byRepository = byUser.no_grant ? ungranted : { ...ungranted, repo, use };
  const wider = widenings(byRepository);
  if (file && wider.length > 0) {
    const hash = acceptanceOf(file, offered && name, byUser.no_grant);
    if (opening.accept === true || opening.accept === hash) await trust.add(owner, hash);
    else if (!(await trust.has(owner, hash))) throw untrusted(file.path, wider, hash);
  }
  const asked = layerSettings(byRepository, byUser);
  // An answer that was given once must not undo, or collide with, a narrower start.
  const remembered = asked.no_grant || asked.network ? { carry: opening.remembered?.carry } : opening.remembered;
  const limits = { set: limitsIn(byUser), lowered: limitsIn(byRepository) };
  const watchdog = tightened(byUser.watchdog, general.watchdog, offered?.watchdog);
  return { settings: layerSettings(remembered ?? {}, asked), identity, watchdog, limits, leftOut };
}

/** The path counts, so that a copy of an accepted file in someone else's repository is asked about afresh. */
export function acceptanceOf(file: { path: string; base64: string }, profile?: string, noGrant?: boolean): string {
  return createHash("sha256")
    .update(JSON.stringify([file.path, file.base64, profile, noGrant]))
    .digest("hex");
}

function untrusted(path: string, wider: string[], hash: string): Failure {
  return new Failure({
    code: "repository-settings-untrusted",
    message: [`${printable(path)} asks to widen the grant:`, ...wider.map((flag) => `  ${printable(flag)}`)].join("\n"),
    fix: "If you trust it, run again with --yes. It is remembered until the file changes.",
    acceptWith: hash,
  });
}
