import { WHOLE_ID } from "../../git/object-id.ts";
import { ForgeFailure, type ForgeReads, type ForgeWrites } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import { headMoved } from "./failures.ts";

export function cannotMerge(code: string, message: string, fix: string): ForgeFailure {
  return new ForgeFailure({ code, message, fix }, "permanent");
}

/**
 * Holds `merge` to its pin. A forge reports only the first fault that it finds, and a push brings several, so after a
 * refusal the change itself is asked whether its head moved.
 */
export function pinned(read: ForgeReads["change"], merge: ForgeWrites["merge"]): ForgeWrites["merge"] {
  return async (change, order) => {
    // Forges take an empty head to mean any.
    if (!WHOLE_ID.test(order.head)) {
      const message = `The merge of ${refOf(change)} names no whole commit id to pin it to.`;
      throw cannotMerge("merge-unpinned", message, "Give the head's full id.");
    }
    try {
      return await merge(change, order);
    } catch (error) {
      if (!(error instanceof ForgeFailure) || !/^forge-(?:refused|busy)$/.test(error.problem.code)) throw error;
      const now = await read(change).catch(() => undefined);
      if (now && now.head.commit !== order.head) throw headMoved(change, error.message);
      if (now?.state !== "merged") throw saysHeadMoved(error.message) ? headMoved(change, error.message) : error;
      throw cannotMerge("already-merged", `${refOf(change)} was merged already.`, "There is nothing left to do.");
    }
  };
}

export function saysHeadMoved(message: string): boolean {
  return /head (?:branch )?(?:was modified|out of date|(?:sha|oid) (?:does not|didn't) match)/i.test(message);
}
