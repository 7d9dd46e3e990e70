import { expect, test } from "vitest";
import { onEachDatabase } from "./databases.ts";

const line = (model: string, billing: string, usd: number | null) => ({
  ...{ connection: "router", model, billing, usd, calls: 1, estimatedCalls: 0 },
  ...{ input: 1, output: 2, cacheRead: 3, cacheWrite: 4 },
});

onEachDatabase((fresh) => {
  test("spending is summed by day, and what has no price is never counted as free", async () => {
    const { dailyUsage } = await (await fresh()).open();
    const repository = { connection: "forge.test", path: "acme/app" };
    const [earlier, last, first] = ["03-01T12:00:00", "03-02T23:59:59", "03-03T00:00:00"].map((time) =>
      Date.parse(`2027-${time}Z`),
    );
    await Promise.all([
      dailyUsage.add({ owner: "ana", repository }, line("big", "priced", 9), earlier),
      dailyUsage.add({ owner: "ana", repository }, line("big", "priced", 0.1), last),
      dailyUsage.add({ owner: "ana", repository }, line("big", "priced", 0.2), last),
      dailyUsage.add({ owner: "ana" }, line("big", "unknown", null), last),
      dailyUsage.add({ owner: "ana" }, line("small", "subscription", null), first),
      dailyUsage.add({ owner: "ben", repository }, line("big", "priced", 5), first),
    ]);
    expect(await dailyUsage.since("2027-03-02", "model", "ana")).toEqual([
      { day: "2027-03-02", name: "big", calls: 3, tokens: 30, usd: 0.3, unpricedTokens: 10, subscriptionTokens: 0 },
      { day: "2027-03-03", name: "small", calls: 1, tokens: 10, usd: 0, unpricedTokens: 0, subscriptionTokens: 10 },
    ]);
    expect(await dailyUsage.since("2027-03-03", "repository", undefined)).toMatchObject([
      { name: "", usd: 0 },
      { name: "forge.test/acme/app", usd: 5 },
    ]);
  });
});
