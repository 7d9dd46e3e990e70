import type { Problem } from "../../platform/failure.ts";
import type { Budget } from "../../policy/grant.ts";
import { type Allowance, type Amount, allot, type Demand } from "./allot.ts";

export interface Standing {
  id: string;
  name: string;
  budget: Budget;
  /** By the session and its descendants. */
  spent: Amount;
  /** It is not a session's, but that of all one person's sessions in a month. */
  isMonth?: boolean;
}

export interface Reservation extends Allowance {
  /** Gives back what was held, and counts what was used. Call it once. Other nodes count that once `recording` is done. */
  settle(used: Amount, recording?: Promise<unknown>): void;
}

export const NOTHING: Amount = { tokens: 0, usd: 0 };

/** What one session has spent and holds. A family runs on one node, so its accounts are in one process. */
export class Account {
  readonly id: string;
  /** This one, then its ancestors. A call counts against all of them. */
  readonly lineage: Account[];
  readonly #name: string;
  readonly isMonth: boolean;
  #budget: Budget;
  readonly #spent: Amount;
  readonly #holds = new Set<Amount>();
  /** Shared by the family. */
  readonly #waiting: (() => void)[];

  constructor({ id, name, budget, spent, isMonth = false }: Standing, parent: Account | undefined) {
    this.id = id;
    this.lineage = [this, ...(parent?.lineage ?? [])];
    this.#name = name;
    this.isMonth = isMonth;
    this.#budget = budget;
    this.#spent = { ...spent };
    this.#waiting = parent ? parent.#waiting : [];
  }

  rebudget(budget: Budget): void {
    this.#budget = budget;
  }

  /** The store also knows what was spent on other nodes, and this knows of calls that are not stored yet. */
  catchUp({ budget, spent }: Standing): void {
    this.#budget = budget;
    this.#spent.tokens = Math.max(this.#spent.tokens, spent.tokens);
    this.#spent.usd = Math.max(this.#spent.usd, spent.usd);
  }

  charge({ tokens, usd }: Amount): void {
    for (const account of this.lineage) {
      account.#spent.tokens += tokens;
      account.#spent.usd += usd;
    }
  }

  limits(unit: keyof Amount): boolean {
    return this.lineage.some((account) => account.#budget[unit] !== undefined);
  }

  /** Waits for other calls to end, where that could make room. */
  async reserve(demand: Demand): Promise<Reservation | Problem> {
    for (;;) {
      const least = (of: (account: Account, unit: keyof Amount) => number): Amount => ({
        tokens: Math.min(...this.lineage.map((account) => of(account, "tokens"))),
        usd: Math.min(...this.lineage.map((account) => of(account, "usd"))),
      });
      const left = least((account, unit) => account.#left(unit));
      const allotment = allot(
        demand,
        left,
        least((account, unit) => account.#free(unit)),
      );
      if (allotment.outcome === "go") return this.#hold(allotment);
      if (allotment.outcome === "refuse") return this.shortOf(allotment.short);
      await new Promise<void>((wake) => this.#waiting.push(wake));
    }
  }

  /** Worded with care: some clients retry an error that speaks of rates or exhaustion, or shrink the context at "too many". */
  shortOf(unit: keyof Amount): Problem {
    const tightest = this.lineage.reduce((a, b) => (b.#left(unit) < a.#left(unit) ? b : a));
    const spell = (amount = 0) =>
      unit === "usd" ? `$${Number(amount.toFixed(4))}` : `${amount.toLocaleString("en")} tokens`;
    const whose = tightest.isMonth
      ? `The user's budget for ${tightest.#name}`
      : `The budget of session ${tightest.#name}`;
    const more = tightest.isMonth
      ? "An admin can raise it with purser limits set"
      : "The user can start a session with a larger";
    return {
      code: "budget-spent",
      message: `${whose} has too little left for this model call: ${spell(tightest.#spent[unit])} of ${spell(tightest.#budget[unit])} used.`,
      fix: `Stop here; the work so far is kept. ${more} --budget-${unit}.`,
    };
  }

  #left(unit: keyof Amount): number {
    return Math.max(0, (this.#budget[unit] ?? Infinity) - this.#spent[unit]);
  }

  #free(unit: keyof Amount): number {
    let free = this.#left(unit);
    if (free !== Infinity) for (const hold of this.#holds) free -= hold[unit];
    return free;
  }

  #hold({ hold, output, short }: Allowance): Reservation {
    for (const account of this.lineage) account.#holds.add(hold);
    const settle = (used: Amount) => {
      for (const account of this.lineage) account.#holds.delete(hold);
      this.charge(used);
      for (const wake of this.#waiting.splice(0)) wake();
    };
    return { output, hold, short, settle };
  }
}
