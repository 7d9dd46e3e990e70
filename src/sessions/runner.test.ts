import { expect, test } from "vitest";
import { SessionRunner } from "./runner.ts";

test("a node that links again hears the events of a store that was restored to an earlier state", async () => {
  let stored = [{ sequence: 40 }];
  const heard = [];
  async function eventsAfter(last) {
    const events = stored.filter(({ sequence }) => sequence > last);
    heard.push(...events.map(({ sequence }) => sequence));
    return events;
  }
  const runner = new SessionRunner({ control: { eventsAfter } });
  await runner.sync();
  stored = [];
  await runner.syncAfresh();
  stored = [{ sequence: 1 }];
  await runner.sync();
  await runner.sync();
  expect(heard).toEqual([40, 1]);
});
