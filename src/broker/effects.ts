import { createHash } from "node:crypto";

/** Exactly what a person says yes to. Every field is shown to them, and a change to any makes it another effect. */
export interface Effect {
  /** From the action registry, joined by `+` when one request does several. Or a setting, such as `add-passkey`. */
  action: string;
  /** `host/path`. Empty for a setting. */
  repository: string;
  /** A change as its forge writes it (`#42`, `!42`), a ref, or whatever else it acts on. */
  target: string;
  base?: string;
  /** Every commit that will become a tip. */
  heads?: string[];
  method?: string;
  /** All that would become visible, word for word. */
  text?: string;
  /** A digest of a tool's request, so that nothing in it can differ, whether or not the other fields show it. */
  request?: string;
}

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

export function hashEffect({ action, repository, target, base, heads, method, text, request }: Effect): string {
  return digestOf([action, repository, target, base, heads, method, text, request]);
}

/** Indents every line but the first, for one field of an effect's text. */
export function hanging(field: string): string {
  return field.replaceAll("\n", "\n    ");
}

/** Pushes to one branch, for as long as the approval lasts. */
export function leaseEffect(repository: string, branch: string): Effect {
  return { action: "lease", repository, target: `refs/heads/${branch}` };
}
