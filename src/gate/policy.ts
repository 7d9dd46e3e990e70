import { parseSettingsTable } from "../platform/toml.ts";
import { type GatePolicy, gatePolicySchema } from "../policy/settings.ts";

/** `text` is the base branch's purser.toml, or null when it has none. Throws a `Failure` that names the bad line. */
export function parseGatePolicy(text: string | null): GatePolicy {
  return parseSettingsTable("purser.toml", new TextEncoder().encode(text ?? ""), "gate", gatePolicySchema);
}

/** Forges match labels in any letter case. */
export function listsMergeLabel({ merge_labels }: GatePolicy, label: string): boolean {
  return merge_labels.some((listed) => listed.toLowerCase() === label.toLowerCase());
}
