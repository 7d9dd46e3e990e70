import { expect, test, vi } from "vitest";
import { SessionRunner } from "./runner.ts";
import { startSession } from "./starter.ts";

vi.mock("./starter.ts");
vi.mock("./console.ts");
vi.mock("./limit-watch.ts");
vi.useFakeTimers();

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

test("promise 3: a session's end takes its descendants' access at once, with no word from the control half", async () => {
  const runner = new SessionRunner({ paths: { data: "/nonexistent" } });
  const family = { top: null, child: "top", grandchild: "child", other: null };
  const closed = [];
  for (const [id, parent] of Object.entries(family)) {
    const keeper = { ended: false, renew: async () => {} };
    const close = () => closed.push(id) && Object.assign(keeper, { ended: true });
    vi.mocked(startSession).mockResolvedValueOnce({
      opened: { record: { id, parent } },
      access: { keeper, close },
      ports: { close() {} },
      process: { exited: new Promise(() => {}), signal() {} },
    });
    await runner.start({ principal: { kind: "person" } }, {});
  }
  void runner.stop("top");
  expect(closed).toEqual(["top", "child", "grandchild"]);
});
