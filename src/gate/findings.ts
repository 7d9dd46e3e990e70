import type { GatePolicy } from "../policy/settings.ts";
import type { Evidence, Listing, Rule } from "../roles/evidence.ts";
import type { Note, Reason } from "./verdict.ts";

/** What a rule of the gate is given. */
export interface Case {
  evidence: Evidence;
  policy: GatePolicy;
  /** No person approves this head. */
  unattended: boolean;
  /** Every key whose reviews count. */
  reviewKeys: string[];
}

export type Finding = { reason: Reason } | { note: Note } | { satisfied: string };

type Wording = Omit<Reason, "effect" | "waitsFor" | "url"> & { url?: string | null };

function linked<T extends { url?: string | null }>({ url, ...rest }: T) {
  return url ? { ...rest, url } : rest;
}

export function blocks(waitsFor: Reason["waitsFor"], wording: Wording): Finding {
  return { reason: { ...linked(wording), effect: "blocks", waitsFor } };
}

export function doubts(waitsFor: Reason["waitsFor"], wording: Wording): Finding {
  return { reason: { ...linked(wording), effect: "doubts", waitsFor } };
}

export function note(code: string, message: string, url?: string | null): Finding {
  return { note: linked({ code, message, url }) };
}

export function unreadable(what: string, why: string): Finding {
  return doubts("forge", {
    code: "unreadable",
    message: `Purser could not read ${what}: ${why.replace(/\.$/, "")}.`,
    fix: "Try again. If it goes on, give the token read access to the repository's contents, changes and checks.",
  });
}

export function unrecognised(what: string, url?: string | null): Finding {
  return doubts("people", {
    code: "unrecognised",
    message: `Purser does not recognise ${what}.`,
    fix: "Update Purser, or judge and merge this change on the forge.",
    url,
  });
}

export function isWhole({ items, total, unreadable }: Listing<unknown>): boolean {
  return unreadable === null && items.length === total;
}

/** A doubt, unless the list is whole. */
export function gapsIn(listing: Listing<unknown>, what: string): Finding[] {
  if (isWhole(listing)) return [];
  return [unreadable(what, listing.unreadable ?? `it got ${listing.items.length} of ${listing.total}`)];
}

export function hasRule({ rules }: Evidence, type: Rule["type"]): boolean {
  return rules.items.some((rule) => rule.type === type);
}

export function nameOf({ author }: { author: string | null }): string {
  return author ?? "A deleted account";
}
