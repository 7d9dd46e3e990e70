import { branchMatcher } from "./branches.ts";
import { capabilitiesCover } from "./capabilities.ts";
import { accessCovers, accessTo, type Grant, sameRepository, spellRepository } from "./grant.ts";
import { rulesCover } from "./hosts.ts";
import { modeCovers } from "./modes.ts";
import { spellPublished } from "./ports.ts";
import { registriesCover, writeRegistryRule } from "./registries.ts";

/** Each thing that `child` holds and `parent` does not, as the flag that asks for it. Empty for a subset. */
export function excessOver(parent: Grant, child: Grant): string[] {
  const repositories = child.repositories.filter((wanted) => {
    const held = accessTo(parent, wanted);
    return !held || !accessCovers(held, wanted.access);
  });
  const branches = [
    ...globsBeyond(parent.branches, child.branches),
    ...child.namedBranches.filter((wanted) => !parent.namedBranches.includes(wanted)),
    ...startBranchBeyond(parent, child),
  ];
  const budgets = (["tokens", "usd"] as const).filter(
    (unit) => (child.budget[unit] ?? Infinity) > (parent.budget[unit] ?? Infinity),
  );
  return [
    ...(modeCovers(parent.mode, child.mode) ? [] : [`--mode ${child.mode}`]),
    ...repositories.map((repository) => `--repo ${spellRepository(parent, repository)}`),
    ...child.hosts.filter((wanted) => !rulesCover(parent.hosts, wanted)).map((host) => `--allow ${host}`),
    ...(child.registries ?? [])
      .filter((wanted) => !registriesCover(parent.registries, wanted))
      .map((wanted) => `--allow ${writeRegistryRule(wanted)}`),
    ...new Set(branches.map((branch) => `--branch ${branch}`)),
    ...(child.capabilities ?? [])
      .filter((wanted) => !capabilitiesCover(parent.capabilities, wanted))
      .map((name) => `--capability ${name}`),
    ...child.connectors.filter((wanted) => !parent.connectors.includes(wanted)).map((name) => `--use ${name}`),
    ...(child.permitted ?? []).filter((name) => !parent.permitted?.includes(name)).map((name) => `--permit ${name}`),
    ...(child.modelFeatures ?? [])
      .filter((name) => !parent.modelFeatures?.includes(name))
      .map((name) => `--model-feature ${name}`),
    ...(child.signs && !parent.signs ? ["the user's signature"] : []),
    ...(child.published ?? [])
      .filter((wanted) => !parent.published?.some((held) => held.host === wanted.host))
      .map((wanted) => `--publish ${spellPublished(wanted)}`),
    ...budgets.map((unit) => `--budget-${unit} ${child.budget[unit] ?? "unlimited"}`),
  ];
}

function startBranchBeyond(parent: Grant, { workbench }: Grant): string[] {
  if (!workbench?.branch) return [];
  const inherited = sameRepository(workbench, parent.workbench) && workbench.branch === parent.workbench?.branch;
  return inherited ? [] : [workbench.branch];
}

/** Those of `wanted` that match a branch which none of `held` does, or of which it cannot be sure. */
export function globsBeyond(held: readonly string[], wanted: readonly string[]): string[] {
  const unheld = held.includes("**") ? [] : wanted.filter((glob) => !held.includes(glob));
  if (unheld.length === 0) return [];
  const matches = branchMatcher(held);
  // No branch or pattern holds a tilde, so only a star in `held` can match one that stands for a star in `wanted`.
  return unheld.filter((glob) => glob.includes("**") || !matches(glob.replaceAll("*", "~")));
}
