import { z } from "zod";
import { parseSettingsFile } from "../platform/toml.ts";
import { type GatePolicy, gatePolicySchema } from "../policy/settings.ts";

/** A mistake in the file's other tables is no reason to doubt a change. */
const fileSchema = z.object({ gate: gatePolicySchema.prefault({}) });

/** `text` is the base branch's purser.toml, or null when it has none. Throws a `Failure` that names the bad line. */
export function parseGatePolicy(text: string | null): GatePolicy {
  return parseSettingsFile("purser.toml", new TextEncoder().encode(text ?? ""), fileSchema).gate;
}

/** Forges match labels in any letter case. */
export function listsMergeLabel({ merge_labels }: GatePolicy, label: string): boolean {
  return merge_labels.some((listed) => listed.toLowerCase() === label.toLowerCase());
}
