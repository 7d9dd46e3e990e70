import { Failure } from "../../../platform/failure.ts";
import { requestIn } from "../../../policy/summons.ts";
import type { Evidence } from "../../../roles/evidence.ts";
import { nameOf } from "../../../roles/numbering.ts";
import type { Order } from "../../../workflows/built-in/subject.ts";

/**
 * The heads, by number, that an order to merge these changes is for. A comment can be read a minute after it was
 * written, so the forge's own times say whether anything was pushed since. `on` is the change that has the comment.
 */
export function headsOrdered(order: Order, on: Evidence | undefined, changes: Evidence[]) {
  const { words, by, head, byLabel, heardAt = Infinity } = order;
  const comments = on && !byLabel ? on.comments.items : [];
  const asking = comments.filter(({ author, text }) => author === by && requestIn(text) === words);
  // One that is on an issue, or has been edited or deleted since, was written no later than it was heard.
  const orderedAt = asking.length > 0 ? Math.max(...asking.map(({ changedAt }) => changedAt)) : heardAt;
  for (const { change, lastPush } of changes) {
    const hasMoved = change.number === on?.change.number && head !== undefined && change.head.commit !== head;
    if (!hasMoved && (lastPush?.at ?? 0) <= orderedAt) continue;
    throw new Failure({
      code: "changed-since-approval",
      message: `Nothing was merged, because ${nameOf(change)} has new commits since that was asked.`,
      fix: "Read them, and ask again.",
    });
  }
  return Object.fromEntries(changes.map(({ change }) => [change.number, change.head.commit]));
}
