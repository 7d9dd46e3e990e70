import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Account, NOTHING } from "./account.ts";
import { costOf } from "./cost.ts";

const PRICE = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const account = (name, budget, parent) => new Account({ id: name, name, budget, spent: NOTHING }, parent);

test("promise 3: however calls overlap, a family stays within each budget, and every call gets an answer", async () => {
  const call = fc.record({
    by: fc.nat(2),
    input: fc.nat(3000),
    output: fc.integer({ min: 1, max: 8000 }),
    share: fc.nat(4),
  });
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.array(call, { minLength: 5, maxLength: 30 }),
    async (order, calls) => {
      const parent = account("parent", { tokens: 20_000, usd: 0.2 });
      const family = [
        parent,
        account("small", { tokens: 6000, usd: 0.2 }, parent),
        account("large", { tokens: 20_000 }, parent),
      ];
      const spent = [];
      const run = async ({ by, input, output, share }) => {
        const demand = { input: { likely: input, most: 3 * input }, output, answers: 1, price: PRICE };
        const reservation = await family[by].reserve(demand);
        if (reservation.code) return;
        await order.schedule(Promise.resolve());
        const usage = {
          input: 0,
          cacheRead: 0,
          cacheWrite: input,
          output: Math.floor((reservation.output * share) / 4),
        };
        spent.push({ by, tokens: input + usage.output, usd: costOf(PRICE, usage) });
        reservation.settle(spent.at(-1));
      };
      await order.waitFor(Promise.all(calls.map(run)));
      const sum = (unit, some = spent) => some.reduce((total, each) => total + each[unit], 0);
      expect(spent.length).toBeGreaterThan(0);
      expect(sum("tokens")).toBeLessThanOrEqual(20_000);
      expect(sum("usd")).toBeLessThanOrEqual(0.2 + 1e-12);
      expect(
        sum(
          "tokens",
          spent.filter(({ by }) => by === 1),
        ),
      ).toBeLessThanOrEqual(6000);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a call that others crowd out waits for them, and is not refused", async () => {
  const session = account("session", { tokens: 3000 });
  const demand = { input: { likely: 100, most: 300 }, output: 2000, answers: 1 };
  const first = await session.reserve(demand);
  const second = session.reserve(demand);
  first.settle({ tokens: 200, usd: 0 });
  expect(await second).toMatchObject({ output: 2000 });
});

test.each([
  ["cached tokens", PRICE, 0, 3 + 15 + 0.3 + 3.75],
  ["tokens cached for an hour", PRICE, 1e6, 3 + 15 + 0.3 + 6],
  ["cached tokens with no rate", { input: 1, output: 2 }, 0, 5],
  ["a long prompt", { ...PRICE, long: { aboveTokens: 2e6, input: 10, output: 20 } }, 0, 50],
])("prices %s", (_what, price, hourly, usd) => {
  expect(costOf(price, { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 }, hourly)).toBeCloseTo(usd);
});

test.each([
  ["on other nodes", 0, 1000],
  ["here, and is not stored yet", 1000, 0],
])("a month is held to what was spent %s", async (_where, here, stored) => {
  const month = account("month", { tokens: 1000 });
  const session = account("session", {}, month);
  session.charge({ tokens: here, usd: 0 });
  month.catchUp({ budget: { tokens: 1000 }, spent: { tokens: stored, usd: 0 } });
  const demand = { input: { likely: 10, most: 30 }, output: 100, answers: 1, price: PRICE };
  expect(await session.reserve(demand)).toMatchObject({ code: "budget-spent" });
});
