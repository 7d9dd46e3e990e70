import { expect, onTestFinished, test } from "vitest";
import { Failure } from "../../src/platform/failure.ts";
import { Inbox } from "../../src/server/events/inbox.ts";
import { onEachDatabase } from "./databases.ts";

const PATIENCE = { timeout: 20_000 };

const message = (key, thread = key) => ({
  via: "socket",
  sightings: [{ kind: "happening", key, happening: { type: "chat.mention", channel: "c", thread, text: key } }],
});

function push(id) {
  const change = {
    path: "acme/app",
    number: 7,
    state: "open",
    draft: false,
    labels: [],
    head: { commit: "b2" },
    base: { branch: "main" },
  };
  const sighting = { kind: "topic", topic: { change }, createdAt: 1, updatedAt: 2, about: { aspects: ["head"] } };
  return { via: "hook", sightings: [sighting], delivery: { id, type: "push" } };
}

onEachDatabase((fresh) => {
  async function serverOn(database, node, subscribers, parts = {}) {
    const store = await database.open();
    const inbox = new Inbox({ store, node, complain() {}, retryDelaysMs: [1, 1], ...parts });
    for (const [name, subscriber] of Object.entries(subscribers)) inbox.subscribe(name, subscriber);
    onTestFinished(() => inbox.close());
    const states = async () => (await store.inbox.newest({}, 1000)).map(({ state }) => state).reverse();
    return { inbox, store, states };
  }

  test("five deliveries of one head at once, with the same or different ids and at two servers, are one event", async () => {
    const database = await fresh();
    const heard = [];
    const note = async (event) => heard.push(event);
    const servers = [await serverOn(database, "one", { note }), await serverOn(database, "two", { note })];
    for (const { inbox } of servers) await inbox.resume();

    const ids = ["a", "a", "b", "c", "b"];
    const receipts = await Promise.all(ids.map((id, index) => servers[index % 2].inbox.accept("forge", push(id))));
    expect(receipts.map(({ outcome }) => outcome).sort()).toEqual(["accepted", ...Array(4).fill("duplicate")]);
    await expect.poll(servers[0].states, PATIENCE).toEqual(["done", "duplicate", "duplicate"]);
    expect(heard).toMatchObject([{ type: "change.pushed", connection: "forge" }]);
  });

  test("an event that keeps failing is set aside, blocks no other, and is retried only where it failed", async () => {
    const calls = { picky: [], content: [] };
    let mended = false;
    const { inbox, states } = await serverOn(await fresh(), "one", {
      content: async ({ text }) => calls.content.push(text),
      async picky({ text }) {
        calls.picky.push(text);
        if (text === "bad" && !mended) throw new Failure({ code: "no", message: "It is\0 bad.", fix: "Mend it." });
      },
    });
    await inbox.resume();
    const [{ events }] = await Promise.all(["bad", "good"].map((key) => inbox.accept("chat", message(key, "thread"))));
    await expect.poll(states, PATIENCE).toEqual(["set-aside", "done"]);
    const { row } = await inbox.find(events[0]);
    expect(row).toMatchObject({ failures: 3, reason: "picky: It is\ufffd bad. Mend it." });

    mended = true;
    await inbox.retry(row);
    await expect.poll(states, PATIENCE).toEqual(["done", "done"]);
    expect(calls.content).toEqual(["bad", "good"]);
    expect(calls.picky.toSorted()).toEqual(["bad", "bad", "bad", "bad", "good"]);
    await expect(inbox.retry(row)).rejects.toThrow("has not been set aside");
  });

  test("a subscriber that never answers holds up nothing for good", async () => {
    const stuck = ({ text }) => new Promise((resolve) => text === "bad" || resolve(undefined));
    const { inbox, states } = await serverOn(await fresh(), "one", { stuck }, { handlerLimitMs: 20 });
    await inbox.resume();
    await Promise.all(["bad", "good"].map((key) => inbox.accept("chat", message(key, "thread"))));
    await expect.poll(states, PATIENCE).toEqual(["set-aside", "done"]);
  });

  test("what a dead process held is handed out by the next at once, in order and under the same keys", async () => {
    const database = await fresh();
    const dead = await serverOn(database, "one", {});
    const texts = Array.from({ length: 300 }, (_, index) => `${index}`);
    await Promise.all(texts.map((key) => dead.inbox.accept("chat", message(key, `thread ${key % 30}`))));
    const held = await dead.store.inbox.claim("one", Date.now(), Date.now() + 600_000, 10);

    const heard = [];
    const next = await serverOn(database, "one", { note: async (event) => heard.push(event) });
    await next.inbox.resume();
    await expect.poll(next.states, PATIENCE).toEqual(texts.map(() => "done"));
    expect(heard).toHaveLength(300);
    const first = heard.filter(({ thread }) => thread === "thread 0");
    expect(first.map(({ text }) => text)).toEqual(texts.filter((key) => key % 30 === 0));
    expect(first[0].key).toBe(held[0].key);
  });

  test("an event that was put off does not wait for a clock that has been set back", async () => {
    const { inbox, store } = await serverOn(await fresh(), "one", {});
    await inbox.accept("chat", message("a", "thread"));
    const claimed = async (now) => (await store.inbox.claim("one", now, now + 60_000, 10)).length;
    const now = Date.now();
    expect([await claimed(now), await claimed(now - 60_000), await claimed(now - 3_600_000)]).toEqual([1, 0, 1]);
  });

  test("old rows go, unless they still wait for a subscriber", async () => {
    const { inbox, store, states } = await serverOn(await fresh(), "one", {});
    await inbox.accept("forge", push("a"));
    await inbox.accept("forge", push("b\0"));
    await store.inbox.prune(Date.now() - 3_600_000);
    expect(await states()).toEqual(["pending", "duplicate"]);
    await store.inbox.prune(Date.now() + 1);
    expect(await states()).toEqual(["pending"]);
  });

  test("of two servers that find a poll due, one makes it", async () => {
    const database = await fresh();
    const stores = [await database.open(), await database.open()];
    const hook = { connection: "forge", repository: "acme/app", owner: "local", ciphertext: "", url: null };
    await stores[0].hooks.save({ ...hook, polled_at: 1, poll_at: 2 });
    await stores[0].hooks.save({ ...hook, url: "https://purser.test", polled_at: null, poll_at: null });
    const [row] = await stores[1].hooks.list();
    expect(row).toMatchObject({ url: "https://purser.test", polled_at: 1, poll_at: 2 });
    expect((await Promise.all(stores.map(({ hooks }) => hooks.claimPoll(row, 3)))).sort()).toEqual([false, true]);
  });
});
