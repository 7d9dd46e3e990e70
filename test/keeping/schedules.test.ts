import { expect, test, vi } from "vitest";
import { automationHost } from "../automations/host.ts";
import { homeAt, scratchFolder } from "./homes.ts";

const YEARLY = 'name: report\non: { cron: "0 0 1 1 *", timezone: UTC }\nsteps:\n  - sleep: 1h\n';

test("a time that came between a backup and its restore starts no run, and a later one does", async () => {
  const home = homeAt(scratchFolder(), {});
  const dueAt = (due_at) => home.query((db) => db.updateTable("automation_switches").set({ due_at }).execute());
  async function runsOnceRescheduled() {
    const { services, runs, close } = await automationHost(undefined, home.data);
    const next = async () => (await services.accounts.store.automations.nextDue()).due_at;
    await vi.waitFor(async () => expect(await next()).toBeGreaterThan(Date.now()), { timeout: 20_000 });
    return runs().finally(close);
  }
  const first = await automationHost(undefined, home.data);
  await first.install(YEARLY);
  await first.close();

  await dueAt(Date.now() - 1000);
  await home.restore(await home.backUp());
  expect(await runsOnceRescheduled()).toEqual([]);

  await dueAt((await home.use(({ dataKey }) => dataKey.restoredAt())) + 1);
  expect(await runsOnceRescheduled()).toHaveLength(1);
});
