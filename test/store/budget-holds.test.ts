import { expect, test, vi } from "vitest";
import { Account } from "../../src/agents/metering/account.ts";
import { SharedMonths } from "../../src/agents/metering/shared-month.ts";
import { createBooks } from "../../src/server/control/books.ts";
import { sessionRecord } from "../keeping/homes.ts";
import { onEachDatabase } from "./databases.ts";

const DEMAND = { input: { likely: 100, most: 100 }, output: 800, answers: 1, price: undefined };
const USED = { tokens: 900, usd: 0 };
const LINE = {
  ...{ connection: "c", model: "m", billing: "unknown", calls: 1, estimatedCalls: 0 },
  ...{ input: 100, output: 800, cacheRead: 0, cacheWrite: 0, usd: null },
};

onEachDatabase((fresh) => {
  /** Each node has one session of a member whose month allows one call, and asks a server of its own. */
  async function nodes(...names: string[]) {
    const database = await fresh();
    const all = [];
    for (const name of names) {
      const store = await database.open();
      await store.members.setLimits("one", { budget_tokens: 1000 });
      await store.sessions.add(sessionRecord(name, { node: name }));
      const books = createBooks({ store }, () => {});
      const [month, own] = await books.standings(name);
      const account = new Account(own, new Account(month, undefined));
      const hold = vi.fn(books.hold);
      const months = new SharedMonths(hold);
      const reserve = () => months.reserve(account, DEMAND);
      async function call() {
        const reservation = await reserve();
        if (!reservation.code) reservation.settle(USED, books.record([month.id, name], LINE));
        return reservation.code ?? "made";
      }
      all.push({ store, hold, reserve, call });
    }
    return all;
  }

  test("calls that begin at once on several nodes stay within the month together", async () => {
    const outcomes = await Promise.all((await nodes("a", "b", "c")).map(({ call }) => call()));
    expect(outcomes.sort()).toEqual(["budget-spent", "budget-spent", "made"]);
  });

  test("a call waits for one on another node, until that node is lost", async () => {
    const [lost, other] = await nodes("a", "b");
    await lost.reserve();
    const waiting = other.reserve();
    await vi.waitFor(() => expect(other.hold.mock.settledResults[0]?.value).toMatchObject({ fits: false }));
    await other.store.sessions.end("a", "interrupted", null);
    expect(await waiting).toMatchObject({ output: 800 });
  });
});
