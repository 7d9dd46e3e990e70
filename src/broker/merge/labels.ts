import { listsMergeLabel, parseGatePolicy } from "../../gate/policy.ts";
import { isMergeLabel } from "../../providers/meaning.ts";
import type { Forge } from "../../roles/forge.ts";

/** Whether any of `labels` sets off a merge: a well-known one, or one that the base (or else the default) branch lists. */
export async function holdsMergeLabel(
  forge: Forge,
  path: string,
  base: string | undefined,
  labels: string[],
): Promise<boolean> {
  if (labels.length === 0) return false;
  if (labels.some(isMergeLabel)) return true;
  const policy = parseGatePolicy((await forge.file(path, "purser.toml", base)) ?? null);
  return labels.some((label) => listsMergeLabel(policy, label));
}
