import { setTimeout as pause } from "node:timers/promises";
import type { Problem } from "../../platform/failure.ts";
import { Turns } from "../../platform/turns.ts";
import { type Account, NOTHING, type Reservation, type Standing } from "./account.ts";
import type { Amount, Demand } from "./allot.ts";

/**
 * Stores all that a session holds of a month, and says whether that fits beside what is spent and what others hold.
 * Of two that ask at once, at least one sees the other.
 */
export type Hold = (session: string, month: string, held: Amount) => Promise<{ fits: boolean; month: Standing }>;

/** While the books cannot be reached, a call is held to what this node knows. */
export const BOOKS_PATIENCE_MS = 2000;

const ASK_AGAIN_MS = 500;

/** A minute's worth, after which the session counts as lost and holds nothing. */
const RELEASE_TRIES = 12;
const RELEASE_AGAIN_MS = 5000;

/** A person's sessions can be on several nodes, so what a call sets aside of their month is set aside in the store too. */
export class SharedMonths {
  readonly #hold: Hold;
  readonly #held = new WeakMap<Account, Set<Amount>>();
  readonly #turns = new Turns();

  constructor(hold: Hold) {
    this.#hold = hold;
  }

  /** As `Account.reserve`, but it also waits for calls on other nodes. */
  async reserve(account: Account, demand: Demand): Promise<Reservation | Problem> {
    const month = account.lineage.find(({ isMonth }) => isMonth);
    if (!month?.limits("tokens") && !month?.limits("usd")) return account.reserve(demand);
    const held = this.#held.get(account) ?? new Set();
    this.#held.set(account, held);
    const tell = () => this.#turns.take(account.id, () => this.#hold(account.id, month.id, sumOf(held)));

    for (;;) {
      const reservation = await account.reserve(demand);
      if ("code" in reservation) return reservation;
      const part = (unit: keyof Amount) => (month.limits(unit) ? reservation.hold[unit] : 0);
      const own = { tokens: part("tokens"), usd: part("usd") };
      const settle: Reservation["settle"] = (used, recording) => {
        reservation.settle(used);
        void Promise.allSettled([recording]).then(() => (held.delete(own) ? release(tell) : undefined));
      };
      held.add(own);
      const unanswered = pause(BOOKS_PATIENCE_MS, undefined, { ref: false });
      const answer = await Promise.race([tell().catch(() => undefined), unanswered]);
      if (answer) month.catchUp(answer.month);
      if (answer?.fits !== false) return { ...reservation, settle };
      settle(NOTHING);
      // By chance, so that two who have stood back for each other do not meet again.
      await pause(Math.random() * ASK_AGAIN_MS);
    }
  }
}

function sumOf(amounts: Set<Amount>): Amount {
  return [...amounts].reduce((sum, each) => ({ tokens: sum.tokens + each.tokens, usd: sum.usd + each.usd }), NOTHING);
}

async function release(tell: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; tries < RELEASE_TRIES; tries++) {
    if (await tell().catch(() => undefined)) return;
    await pause(RELEASE_AGAIN_MS, undefined, { ref: false });
  }
}
