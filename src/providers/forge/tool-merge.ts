import { WHOLE_ID } from "../../git/object-id.ts";
import type { Failure } from "../../platform/failure.ts";
import { MERGE_METHODS } from "../../roles/forge.ts";
import type { MergeRequest, OwnReply } from "../../roles/provider.ts";
import { quoted } from "../rest/refusals.ts";

type Text = string | null | undefined;

export type Outcome = Parameters<MergeRequest["reply"]>[0];

/** What a tool said about a merge, as it said it. */
export interface Wishes {
  head?: Text;
  method?: Text;
  title?: Text;
  message?: Text;
  /** Options that the merge driver has no way to honour, by name. Those that are set are refused. */
  others?: Record<string, unknown>;
}

export function termsOf(
  wishes: Wishes,
  refuse: (cause: string, fix: string) => Failure,
): Pick<MergeRequest, "head" | "method" | "title" | "message"> {
  const [option] = Object.entries(wishes.others ?? {}).find(([, value]) => value) ?? [];
  if (option) throw refuse(`Purser makes the merge itself, and cannot honour ${option}`, `Leave ${option} out.`);
  const method = MERGE_METHODS.find((known) => known === wishes.method);
  if (wishes.method && !method) {
    throw refuse(`Purser does not merge by ${quoted(wishes.method)}`, `Use one of: ${MERGE_METHODS.join(", ")}.`);
  }
  const head = wishes.head?.toLowerCase() || undefined;
  if (head && !WHOLE_ID.test(head))
    throw refuse(`${quoted(head)} is not a whole commit id`, "Give the head's full id.");
  // An empty message is a wish too: it keeps the forge from writing its own.
  return { head, method, title: wishes.title || undefined, message: wishes.message ?? undefined };
}

export function jsonReply(status: number, body: object): OwnReply {
  return { status, contentType: "application/json; charset=utf-8", body: JSON.stringify(body) };
}
