import type { Standing } from "../../agents/metering/account.ts";
import type { Books } from "../../agents/metering/meter.ts";
import { Failure } from "../../platform/failure.ts";
import { printable, shorten } from "../../platform/text.ts";
import type { Addition, Store } from "../../store/open.ts";
import type { UsageLine } from "../../store/usage.ts";
import type { Accounts } from "./accounts.ts";
import { monthlyStanding } from "./member-limits.ts";
import { Models } from "./models.ts";

const LONGEST_TITLE = 60;

/** A node adds up dollars as they come, and the store in whole billionths. */
const ROUNDING = 1e-6;

const TITLING =
  "The user's message is a task that was given to a coding agent. Do not do it. Answer with only a title for it, of at most six words.";

/** Counts a model call for a session, for those above it, and for its day. */
export async function usageAddition(store: Store, lineage: string[], line: UsageLine): Promise<Addition> {
  const [session] = await store.sessions.where({ id: lineage[0] ?? "" });
  return async ({ usage, dailyUsage }) => {
    await usage.add(lineage, line);
    if (!session) return;
    const { workbench, repositories } = session.grant;
    await dailyUsage.add({ owner: session.owner, repository: workbench ?? repositories[0] }, line);
  };
}

/** The control half's side of metering. `untitled` hears why a title could not be had, which stops nothing. */
export function createBooks(accounts: Accounts, untitled: (failure: Failure) => void): Books {
  const { store } = accounts;
  return {
    async standings(id) {
      const lineage: Standing[] = [];
      let owner: string | undefined;
      for (let next: string | null = id; next !== null; ) {
        const [record] = await store.sessions.where({ id: next });
        if (!record) break;
        const { tokens = 0, models = [] } = (await store.usage.of({ id: next })).get(next) ?? {};
        const usd = models.reduce((sum, line) => sum + (line.usd ?? 0), 0);
        lineage.unshift({ id: next, name: record.name, budget: record.grant.budget, spent: { tokens, usd } });
        next = record.parent;
        owner = record.owner;
      }
      const month = owner === undefined ? undefined : await monthlyStanding(store, owner);
      return month ? [month, ...lineage] : lineage;
    },
    async hold(id, month, held) {
      const [session] = await store.sessions.where({ id });
      const name = month.split(" ", 1)[0];
      if (!session || month !== `${name} ${session.owner}`) throw new Error("a session asked about another's month");
      // In this order: a call's use is stored before its hold is given up, so it is never missed by both reads.
      await store.budgetHolds.set(id, month, held);
      const others = await store.budgetHolds.ofOthers(id, month);
      const standing = await monthlyStanding(store, session.owner, name);
      if (!standing) throw new Error("a session with no month asked about one");
      const { budget, spent } = standing;
      const fitsIn = (unit: "tokens" | "usd") =>
        held[unit] === 0 || spent[unit] + others[unit] + held[unit] <= (budget[unit] ?? Infinity) + ROUNDING;
      return { fits: fitsIn("tokens") && fitsIn("usd"), month: standing };
    },
    describe: ({ owner, network }, connection, model) =>
      new Models(accounts, owner, network).describe(connection, model),
    record: async (lineage, line) => store.atomically(await usageAddition(store, lineage, line)),
    spending: async (id) => (await store.usage.of({ id })).get(id),

    async prompted({ id, owner, network }, material) {
      // A title costs money and sends the prompt to a router, so it takes a model chosen for just this.
      if (!(await store.models.chosen(owner)).title || (await store.models.titles([id])).has(id)) return;
      try {
        const client = await new Models(accounts, owner, network).clientFor("title");
        const [line = ""] = (await client.text({ instructions: TITLING, material })).split("\n");
        await store.models.entitle(id, shorten(printable(line.replace(/^["'#*\s]+|["'.*\s]+$/g, "")), LONGEST_TITLE));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        untitled(error);
      }
    },
  };
}
