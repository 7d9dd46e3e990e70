import { z } from "zod";
import { globMatcher } from "../platform/glob.ts";
import { AUTHORITIES } from "./authority.ts";
import { capabilitiesCover } from "./capabilities.ts";
import type { Grant, Repository } from "./grant.ts";
import { rulesCover } from "./hosts.ts";
import { modeCovers } from "./modes.ts";
import { PACKAGE_TOOLS, parseRegistryRule, partAllowed, type Registry, writeRegistryRule } from "./registries.ts";
import { listOf, type RunSettings, userRunSettingsSchema } from "./settings.ts";
import { globsBeyond } from "./subset.ts";

const repositoryGlob = z
  .string()
  .trim()
  .toLowerCase()
  .transform((text) => text.replace(/^https:\/\/|\.git$|\/$/g, ""))
  .pipe(z.string().regex(/^[\w.:*-]+(\/[\w .*-]+)+$/, "must be OWNER/NAME or HOST/OWNER/NAME, with * for any name"));

/** What a server's admins let one person have. Where a limit is absent there is none, except on `allow`. */
export const memberLimitsSchema = userRunSettingsSchema
  .pick({ mode: true, allow: true, branch: true, capability: true, use: true, model_feature: true, permit: true })
  .extend({
    repo: listOf(repositoryGlob).optional(),
    authority: z.string().trim().toLowerCase().pipe(z.enum(AUTHORITIES)).optional(),
    budget_usd: z.number().min(0).optional(),
    budget_tokens: z.int().min(0).optional(),
  });

export type MemberLimits = z.output<typeof memberLimitsSchema>;

/** A host that a member names is dialled from the server, and may be on its private network. */
export const DEFAULT_LIMITS: MemberLimits = { allow: [...PACKAGE_TOOLS] };

export function allowsRepository({ repo }: MemberLimits, { connection, path }: Repository): boolean {
  return !repo || [path, `${connection}/${path}`].some(globMatcher(repo, { anyCase: true }));
}

/** Those of `wanted`, which are values of `--allow`, that the limits do not cover. */
export function hostsBeyond({ allow = [] }: MemberLimits, wanted: string[]): string[] {
  const { hosts } = partAllowed(allow);
  return wanted.filter((rule) => !(parseRegistryRule(rule) ? allow.includes(rule) : rulesCover(hosts, rule)));
}

export function hostsAskedIn({ allow = [], network = [] }: RunSettings): string[] {
  return [...allow, ...network.filter((host) => host !== "none")];
}

function allowsRegistry({ allow = [] }: MemberLimits, { tool }: Registry): boolean {
  return allow.some((rule) => parseRegistryRule(rule)?.tool === tool);
}

/** Where only reading is allowed, that much is left of a capability. */
function capabilitiesLeft({ capability: allowed }: MemberLimits, { capabilities }: Grant): Grant["capabilities"] {
  if (!allowed) return capabilities;
  return capabilities?.flatMap((held) =>
    capabilitiesCover(allowed, held) ? [held] : allowed.filter((each) => capabilitiesCover([held], each)),
  );
}

/** Each thing that the grant holds and the limits do not allow, as the flag that asks for it. */
export function excessOverLimits(limits: MemberLimits, grant: Grant): string[] {
  const beyond = (flag: string, allowed: readonly string[] | undefined, held: readonly string[] = []) =>
    held.filter((each) => allowed && !allowed.includes(each)).map((each) => `--${flag} ${each}`);
  const { mode = grant.mode, branch } = limits;
  const registries = (grant.registries ?? []).filter((each) => !allowsRegistry(limits, each));
  const branches = [
    ...(branch ? globsBeyond(branch, grant.branches) : []),
    // Only a name that is spelled out opens a default branch, here as in a grant.
    ...grant.namedBranches.filter((wanted) => branch && !branch.includes(wanted)),
  ];
  return [
    ...(modeCovers(mode, grant.mode) ? [] : [`--mode ${grant.mode}`]),
    ...grant.repositories.filter((each) => !allowsRepository(limits, each)).map(({ path }) => `--repo ${path}`),
    ...[...hostsBeyond(limits, grant.hosts), ...registries.map(writeRegistryRule)].map((rule) => `--allow ${rule}`),
    ...new Set(branches.map((each) => `--branch ${each}`)),
    ...beyond("capability", capabilitiesLeft(limits, grant), grant.capabilities),
    ...beyond("use", limits.use, grant.connectors),
    ...beyond("model-feature", limits.model_feature, grant.modelFeatures),
    ...beyond("permit", limits.permit, grant.permitted),
  ];
}

/** The part of a grant that the limits leave. It binds what has begun already, and what has no session. */
export function narrowedTo(limits: MemberLimits, grant: Grant): Grant {
  const { mode = grant.mode, branch, permit, use, model_feature } = limits;
  const lostHosts = hostsBeyond(limits, grant.hosts);
  const lostBranches = branch ? globsBeyond(branch, grant.branches) : [];
  return {
    ...grant,
    widestMode: limits.mode,
    hosts: grant.hosts.filter((rule) => !lostHosts.includes(rule)),
    registries: grant.registries?.filter((each) => allowsRegistry(limits, each)),
    connectors: grant.connectors.filter((name) => !use || use.includes(name)),
    modelFeatures: grant.modelFeatures?.filter((name) => !model_feature || model_feature.includes(name)),
    mode: modeCovers(mode, grant.mode) ? grant.mode : mode,
    repositories: grant.repositories.filter((each) => allowsRepository(limits, each)),
    branches: grant.branches.filter((wanted) => !lostBranches.includes(wanted)),
    namedBranches: grant.namedBranches.filter((wanted) => !branch || branch.includes(wanted)),
    capabilities: capabilitiesLeft(limits, grant),
    permitted: grant.permitted?.filter((name) => !permit || permit.includes(name)),
  };
}
