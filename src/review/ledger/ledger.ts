import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import type { Actor } from "../../broker/actor.ts";
import { type ReviewVerdict, reviewSubjectOf } from "../../gate/review-verdict.ts";
import type { Change } from "../../roles/forge.ts";
import type { Store } from "../../store/open.ts";
import type { LedgerKey } from "../../store/reviews.ts";
import type { Book, Located, Pass, Report, ReviewedCode } from "./entries.ts";
import { listen } from "./listening.ts";
import { inState, located, reportOf, sameSubject, withPass } from "./passes.ts";

/** A turn is renewed while it lasts, and freed at once when its node restarts. */
const TURN_MS = 60_000;
const POLL_MS = 50;

/** What a pass should know before it starts. */
export interface Known {
  /** What the last complete pass against this base branch covered. It may since have been rebased away. */
  lastReviewed: Book["lastComplete"];
  /** With their lines as they were at the last pass. Run their reproductions again, and name those fixed in the `Pass`. */
  open: Located[];
  /** People have said no to these. Reporting one again does no harm. */
  dismissed: Located[];
}

export function ledgerKey(owner: string, { repository, change }: { repository: string; change: number }): LedgerKey {
  return { owner, change: `${repository.toLowerCase()}#${change}` };
}

/** What Purser's reviews of each change have found, and what became of it. Every call is safe to repeat. */
export class Ledger {
  readonly #store: Pick<Store, "reviews" | "audit" | "dataKey">;
  readonly #node: string;

  constructor(store: Pick<Store, "reviews" | "audit" | "dataKey">, node: string) {
    this.#store = store;
    this.#node = node;
  }

  /** Reads people's dismissals from the forge first. */
  async before(actor: Actor, change: Change): Promise<Known> {
    const book = await this.hearDismissals(actor, change);
    if (!book) return { lastReviewed: undefined, open: [], dismissed: [] };
    return {
      lastReviewed: book.lastComplete?.base.branch === change.base.branch ? book.lastComplete : undefined,
      open: inState(book, "open").map(located),
      dismissed: inState(book, "dismissed").map(located),
    };
  }

  /** Gives the review as it then stands. `superseded`: a pass on another head started later, and this one was not kept. */
  async record(owner: string, pass: Pass, code: ReviewedCode): Promise<{ report: Report; superseded: boolean }> {
    const { subject } = pass.result;
    if (!subject.change) throw new Error("a local branch has no ledger");
    const book = await this.#update(ledgerKey(owner, subject.change), (stored) => withPass(stored, pass, code));
    const superseded = !sameSubject(subject, book.latest.result.subject);
    return { superseded, report: reportOf(superseded ? await withPass(undefined, pass, code) : book) };
  }

  async read(key: LedgerKey): Promise<Book | undefined> {
    return JSON.parse((await this.#store.reviews.ledger(key)).content) ?? undefined;
  }

  /** `revise` runs again if somebody else saved the book meanwhile. */
  amend(key: LedgerKey, revise: (book: Book) => Book): Promise<Book> {
    return this.#update(key, async (book) => {
      if (!book) throw new Error("a ledger has vanished");
      return revise(book);
    });
  }

  async #update(key: LedgerKey, revise: (book: Book | undefined) => Promise<Book>): Promise<Book> {
    for (;;) {
      const { content, revision } = await this.#store.reviews.ledger(key);
      const book = await revise(JSON.parse(content) ?? undefined);
      const revised = JSON.stringify(book);
      if (revised === content || (await this.#store.reviews.save(key, revision, revised))) return book;
    }
  }

  /** Runs `work` while nobody else, on any server, is publishing this change. */
  async inTurn<T>(key: LedgerKey, work: () => Promise<T>): Promise<T> {
    const { reviews } = this.#store;
    const holder = randomUUID();
    const hold = () => reviews.hold(key, holder, this.#node, Date.now() + TURN_MS);
    while (!(await hold())) await pause(POLL_MS);
    const renewal = setInterval(() => hold().catch(() => {}), TURN_MS / 6).unref();
    try {
      return await work();
    } finally {
      clearInterval(renewal);
      await reviews.release(key, holder);
    }
  }

  /** So that the gate knows of it even if its comment is deleted or never arrives. */
  async noteVerdict(owner: string, { subject, approves, signedAt }: ReviewVerdict): Promise<void> {
    if (!approves) await this.#store.reviews.object(owner, subject, signedAt);
  }

  async hearDismissals(actor: Actor, change: Change): Promise<Book | undefined> {
    const key = ledgerKey(actor.owner, reviewSubjectOf(change));
    const book = await this.read(key);
    if (!book || inState(book, "open").length === 0) return book;
    return this.amend(key, await listen(this.#store, actor, change, book));
  }
}
