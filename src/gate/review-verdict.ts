import type { KeyObject } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Thread } from "../roles/evidence.ts";
import type { Change } from "../roles/forge.ts";
import { signedText } from "./signed-text.ts";

export { publicKeyOf as reviewKeyOf } from "./signed-text.ts";

const place = { repository: z.string(), change: z.int() };

const verdictSchema = z.strictObject({
  subject: z.strictObject({ ...place, base: z.string(), head: z.string() }),
  /** Where the diff that was reviewed began. What the head has from before it was taken to be the base's. */
  forkPoint: z.string().regex(/^[0-9a-f]+$/),
  approves: z.boolean(),
  signedAt: z.int(),
});

export type ReviewVerdict = z.output<typeof verdictSchema>;

const VERDICT = signedText("purser-review-v1", verdictSchema);
const CLOSURE = signedText(
  "purser-closed-v1",
  z.strictObject({ ...place, thread: z.string(), lastComment: z.string() }),
);

/** What a review is of. It says nothing about any other repository, change, base or head. */
export function reviewSubjectOf({ url, path, number, base, head }: Change): ReviewVerdict["subject"] {
  return { repository: `${new URL(url).host}/${path}`, change: number, base: base.branch, head: head.commit };
}

/** The comment to post: `text`, then a hidden line that signs it and the verdict. */
export function signReviewVerdict(verdict: ReviewVerdict, text: string, privateKey: KeyObject): string {
  return VERDICT.sign(verdict, text.trim() || "Reviewed by Purser.", privateKey);
}

/** Undefined unless one of `keys` signed exactly this comment. The caller compares the subject with its change. */
export const readReviewVerdict = VERDICT.read;

type ThreadSoFar = Pick<Thread, "id" | "opening" | "lastComment">;

function closureOf(on: Change, { id, lastComment = "" }: ThreadSoFar) {
  const { repository, change } = reviewSubjectOf(on);
  return { repository, change, thread: id, lastComment };
}

/** A new opening for a thread of Purser's, which closes it where the forge's API cannot. A later reply opens it again. */
export function signClosure(change: Change, thread: ThreadSoFar, text: string, privateKey: KeyObject): string {
  return CLOSURE.sign(closureOf(change, thread), text, privateKey);
}

export function isClosedByPurser(change: Change, thread: ThreadSoFar, keys: readonly string[]): boolean {
  return isDeepStrictEqual(CLOSURE.read(thread.opening ?? "", keys), closureOf(change, thread));
}
