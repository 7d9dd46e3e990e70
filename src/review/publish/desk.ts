import type { KeyObject } from "node:crypto";
import type { Actor } from "../../broker/actor.ts";
import { digestOf } from "../../broker/effects.ts";
import type { Intent, Intents, WriteOutcome } from "../../broker/intents.ts";
import { actionOn, keyOf, ownWrite } from "../../broker/own-writes.ts";
import { type ReviewVerdict, reviewSubjectOf } from "../../gate/review-verdict.ts";
import { Failure } from "../../platform/failure.ts";
import type { ActionName } from "../../policy/actions.ts";
import { isSelf } from "../../providers/meaning.ts";
import type { Change, Comment } from "../../roles/forge.ts";
import type { LedgerKey } from "../../store/reviews.ts";
import type { ReviewSubject } from "../finding.ts";
import type { Book } from "../ledger/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { reportOf, sameSubject } from "../ledger/passes.ts";
import { type LeaveParts, requireLeave } from "./leave.ts";

export interface PublisherParts extends LeaveParts {
  ledger: Ledger;
  intents: Intents;
  signingKey: KeyObject;
}

interface DeskParts extends PublisherParts {
  actor: Actor;
  change: Change;
  key: LedgerKey;
  again: boolean;
}

/** What the steps of one publication share. */
export class Desk {
  readonly parts: DeskParts;
  hasWritten = false;
  /** What has been decided on, until there is leave to post it. That is sought only if something must be written. */
  #awaitingLeave: Book | undefined;

  constructor(parts: DeskParts) {
    this.parts = parts;
  }

  amend(revise: (book: Book) => Book): Promise<Book> {
    return this.parts.ledger.amend(this.parts.key, revise);
  }

  /** Whether this account wrote it, with this marker first. */
  isOurs({ author, text }: Comment, marker: string): boolean {
    return isSelf(author.login, this.parts.actor.login) && text.trimStart().startsWith(marker);
  }

  /** Fixes the verdict to publish, and its time. Undefined when the book has moved on to another head. */
  async decide(wanted: ReviewSubject): Promise<{ book: Book; verdict: ReviewVerdict } | undefined> {
    const { ledger, actor, change } = this.parts;
    const subject = reviewSubjectOf(change);
    // Of the pass whose outcome is signed, which may be a later one on the same head.
    const forkPointOf = (book: Book) => book.latest.result.subject.base.commit;
    const isWanted = (book: Book) => sameSubject(wanted, book.latest.result.subject);
    const book = await this.amend((stored) => {
      // Wording is left out, since a model never says the same thing twice.
      const standing = stored.entries.map(({ id, state, severity, advisory }) => [id, state, severity, advisory]);
      const digest = digestOf([subject, forkPointOf(stored), reportOf(stored).outcome, standing]);
      if (!isWanted(stored) || stored.verdict?.digest === digest) return stored;
      return { ...stored, verdict: { digest, signedAt: Math.max(Date.now(), (stored.verdict?.signedAt ?? 0) + 1) } };
    });
    if (!isWanted(book) || !book.verdict) return undefined;
    const { approves } = reportOf(book);
    const verdict = { subject, forkPoint: forkPointOf(book), approves, signedAt: book.verdict.signedAt };
    await ledger.noteVerdict(actor.owner, verdict);
    this.#awaitingLeave = book;
    return { book, verdict };
  }

  /** `name` tells this write from the others of its kind on the change. */
  async write<Receipt>(
    action: ActionName,
    name: string,
    steps: Pick<Intent<Receipt>, "payload" | "write" | "readBack">,
    again = this.parts.again,
  ): Promise<WriteOutcome<Receipt>> {
    const { intents, actor, change } = this.parts;
    if (this.#awaitingLeave) await requireLeave(this.parts, actor, change, this.#awaitingLeave);
    this.#awaitingLeave = undefined;
    this.hasWritten = true;
    const occasion = { intents, actor, key: this.#keyFor(name), reason: "publishing a review", again };
    return ownWrite(occasion, actionOn(action, change), steps);
  }

  wasSent(action: ActionName, name: string): Promise<boolean> {
    const { intents, actor, change } = this.parts;
    return intents.wasSent(actor.owner, keyOf({ key: this.#keyFor(name) }, actionOn(action, change)));
  }

  #keyFor(name: string): string {
    return `review ${this.parts.actor.connection} ${name}`;
  }
}

export function receiptOf<Receipt>(written: WriteOutcome<Receipt>): Receipt {
  if (written.outcome === "done") return written.receipt;
  throw new Failure(written.problem);
}
