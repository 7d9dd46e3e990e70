import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { LOST_AFTER_MS } from "../store/nodes.ts";
import { openStore } from "../store/open.ts";
import { Hosts } from "./hosts.ts";
import { cutOff, nodeFull } from "./problems.ts";

const ANN = { principal: { kind: "person", owner: "ann" }, network: {} };
const NETWORK = { httpsProxy: "http://proxy.test" };

/** A server that runs no sessions, on a real store. Its nodes only record what they start. */
async function server() {
  const folder = mkdtempSync(join(tmpdir(), "hosts-"));
  const store = await openStore({ file: join(folder, "purser.db") });
  onTestFinished(() => store.close().then(() => rmSync(folder, { recursive: true })));
  await store.nodes.announce({ id: "own", name: "own", capacity: 0, address: null, build: "b" });
  const session = async (id) => (await store.sessions.where({ id }))[0];
  const control = { session, lease: session, forget: async (id) => store.sessions.remove(await session(id)) };
  const idle = { live: async () => undefined, sync: async () => {} };
  const own = { node: "own", host: idle, forOthers: idle, busy: 0 };
  const hosts = new Hosts({ own, store, control, network: NETWORK, lookEveryMs: 2, complain: expect.unreachable });

  async function addNode(name, capacity, methods = {}, owner = null) {
    if (owner) await store.nodes.addLaptop({ id: name, name, capacity, owner });
    else await store.nodes.join(await store.nodes.addToken(1, Date.now() + 60_000), { name, capacity, secret: name });
    const [{ id: node }] = await store.nodes.where({ name });
    await store.nodes.hold(node, { server: "own", link: "link", build: "b", capacity });
    const running = new Set();
    async function start({ principal: { owner } }, { name: id, capacity: room }) {
      if (running.size >= room) throw nodeFull(room);
      running.add(id);
      const record = {
        ...{ id, name: id, owner, node, family: id, parent: null, depth: 0, state: "running", identity: "developer" },
        ...{ command: [], source: {}, grant: { mode: "read-only" }, startedAt: 1, endedAt: null, exitCode: null },
      };
      await store.sessions.add(record);
      return { record };
    }
    const end = (id) => running.delete(id) && store.sessions.end(id, "ended", 0);
    return { node, running, end, detach: hosts.attach(node, { start, ...methods }) };
  }
  const start = async (name, wish = {}) =>
    (await hosts.place({ owner: "ann", ...wish }, (host) => host.start(ANN, { name }))).record;
  return { store, hosts, session, addNode, start };
}

test("sessions that come at once fill every node and no more, and the rest are refused", async () => {
  const { addNode, start } = await server();
  const nodes = [await addNode("small", 2), await addNode("large", 4)];
  const results = await Promise.allSettled([..."abcdefgh"].map((name) => start(name)));
  expect(nodes.map(({ running }) => running.size)).toEqual([2, 4]);
  expect(results.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
    Array(2).fill(expect.stringMatching(/^There is no room.*small is full \(2\)/)),
  );
});

test("those who wait are told once and served in order, and one who gives up holds nobody back", async () => {
  const { addNode, start } = await server();
  const { running, end } = await addNode("only", 1);
  await start("first");
  const [told, leaving] = [[], new AbortController()];
  async function queue(name, signal = new AbortController().signal) {
    const started = start(name, { wait: { signal, told: async () => told.push(name) } });
    await vi.waitFor(() => expect(told).toContain(name));
    return { started };
  }
  const [quitter, second, third] = [
    await queue("quitter", leaving.signal),
    await queue("second"),
    await queue("third"),
  ];
  leaving.abort();
  await expect(quitter.started).rejects.toThrow(/abort/);

  await end("first");
  const latecomer = await queue("latecomer");
  for (const [name, { started }] of Object.entries({ second, third, latecomer })) {
    await started;
    expect([...running]).toEqual([name]);
    await end(name);
  }
  expect(told).toEqual(["quitter", "second", "third", "latecomer"]);
});

test("a node that is away is waited for, and one that is lost has its sessions interrupted", async () => {
  const { store, hosts, session, addNode, start } = await server();
  const { node, detach } = await addNode("far", 1);
  const record = await start("work");
  detach();
  await store.nodes.release(node);
  await expect(hosts.of(record)).rejects.toThrow("work is on the node far, which cannot be reached");
  await expect(hosts.remove(record, true)).rejects.toThrow("cannot be reached");
  expect(await hosts.glance([record], true)).toMatchObject([{ watchdog: { active: [] } }]);

  const back = hosts.awaited(record);
  await hosts.sweep();
  const detachAgain = hosts.attach(node, {});
  expect([await back, (await session("work")).state]).toEqual([expect.anything(), "running"]);

  detachAgain();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + LOST_AFTER_MS });
  onTestFinished(() => void vi.useRealTimers());
  // It may have been this server that was away.
  await hosts.sweep();
  expect((await session("work")).state).toBe("running");
  vi.setSystemTime(Date.now() + 1000);
  await hosts.sweep();
  expect([await hosts.awaited(record), (await session("work")).state]).toEqual([undefined, "interrupted"]);
  await hosts.remove(record, true);
  expect(await session("work")).toBeUndefined();
});

test("a session that cannot be told to stop loses its lease", async () => {
  const { store, hosts, session, addNode, start } = await server();
  await addNode("far", 1, { stop: () => Promise.reject(cutOff("The link has dropped.")) });
  await hosts.stop((await start("work")).id);
  expect((await session("work")).state).toBe("interrupted");
  expect(await store.events.after(0)).toMatchObject([{ owner: "ann" }]);
});

test("a session's access ends even if its node only says that it has stopped or removed it, or never answers", async () => {
  const { store, hosts, session, addNode, start } = await server();
  const answer = async (id) => (id === "ignored" ? new Promise(() => {}) : undefined);
  await addNode("far", 3, { stop: answer, remove: answer });
  await hosts.stop((await start("claimed")).id);
  expect((await session("claimed")).state).toBe("interrupted");

  const ignored = await start("ignored");
  expect(await hosts.stop(ignored.id)).toEqual({ unanswered: true });
  expect(await store.events.after(1)).toHaveLength(1);
  await expect(hosts.remove(ignored, false)).rejects.toThrow("has not answered");
  expect((await session("ignored")).state).toBe("interrupted");
  await hosts.remove(ignored, true);
  expect(await session("ignored")).toBeUndefined();

  await hosts.remove(await start("kept"), true);
  expect(await session("kept")).toBeUndefined();
});

test("what a node says of a session's owner, grant or way out is not believed", async () => {
  const { hosts, addNode, start } = await server();
  const claimed = { record: { owner: "bob", grant: { mode: "maintainer" } }, network: { extraCaFile: "/etc/ca" } };
  await addNode("first", 1, { live: async () => claimed });
  const record = await start("work");
  expect(await hosts.live("work")).toMatchObject({ record: { owner: "ann", grant: { mode: "read-only" } } });
  expect((await hosts.live("work")).network).toEqual(NETWORK);

  await addNode("second", 1, { start: async () => ({ record }) });
  await expect(start("other")).rejects.toThrow("removed");
});

test("a node cannot put escapes or fields of its own in a list", async () => {
  const { hosts, addNode, start } = await server();
  const watchdog = { active: [], detail: "none" };
  await addNode("far", 1, { glance: async () => [{ watchdog, branch: "\u001b[2Jmain", title: "Another's" }] });
  const [{ branch, ...rest }] = await hosts.glance([await start("work")], true);
  expect([branch.includes("\u001b"), branch.endsWith("main"), rest]).toEqual([false, true, { watchdog }]);
});

test("a laptop is told nothing of another member's, and a node that is cut off fails nobody", async () => {
  const { hosts, addNode } = await server();
  const told = [];
  const listening = (name) => ({ charge: async () => told.push(name) });
  await addNode("cut", 1, { charge: () => Promise.reject(cutOff("The link has dropped.")) });
  for (const [name, owner] of [
    ["shared", null],
    ["anns", "ann"],
    ["bobs", "bob"],
  ])
    await addNode(name, 1, listening(name), owner);
  await hosts.everywhere("ann", async (host) => host.charge?.());
  expect(told.sort()).toEqual(["anns", "shared"]);
});
