import type { Actor } from "../../broker/actor.ts";
import type { Approvals } from "../../broker/approvals.ts";
import { actionOn } from "../../broker/own-writes.ts";
import { Failure } from "../../platform/failure.ts";
import { type Authority, allowedBeforehand } from "../../policy/authority.ts";
import type { Change } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Book } from "../ledger/entries.ts";
import { inState } from "../ledger/passes.ts";
import { batchFor, statusText } from "./texts.ts";

export interface LeaveParts {
  approvals: Pick<Approvals, "ask" | "spend">;
  authority(owner: string): Promise<Authority>;
}

/** Where these writes need an approval, one covers them all. Fails, naming it, until it has been given. */
export async function requireLeave(parts: LeaveParts, actor: Actor, change: Change, book: Book): Promise<void> {
  const { grant, forge } = actor;
  const authority = await parts.authority(actor.owner);
  // A session's words could come from another of its repositories, which may be private.
  const couldLeak = actor.session !== undefined && grant.repositories.length > 1;
  if (authority !== "all" && (!couldLeak || allowedBeforehand("write-public", { authority, grant, leased: false })))
    return;

  const head = change.head.commit;
  const fresh = inState(book, "open").filter(({ posted }) => !posted);
  const review = fresh.length > 0 ? batchFor("", head, fresh, forge.commentStyle, true) : undefined;
  const texts = [review?.text, ...(review?.inline ?? []).map(({ text }) => text), statusText(book, forge.commentStyle)];
  const effect = {
    ...{ action: "review", repository: `${actor.connection}/${change.path}`, target: refOf(change) },
    ...{ base: change.base.branch, heads: [head], text: texts.filter(Boolean).join("\n\n") },
  };
  if (await parts.approvals.spend(actor, effect)) return;
  const summary = `post a review of ${refOf(change)} in ${change.path}`;
  const { id } = await parts.approvals.ask(actor, { summary, effects: [effect] });
  await actor.audit(actionOn("review", change), "ask", `approval ${id} is needed`);
  throw new Failure({
    code: "needs-approval",
    message: `It takes approval ${id} to ${summary}.`,
    fix: `Give it with purser approve ${id}, then try again.`,
    approval: id,
  });
}
