import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { Enrolments } from "../../src/broker/enrolments.ts";
import { Inbox } from "../../src/server/events/inbox.ts";
import { Replicas } from "../../src/server/replicas/replicas.ts";
import { HandedOver } from "../../src/workflows/engine/failures.ts";
import { onPostgres } from "../store/databases.ts";
import { aborted, eventually, host, workflowOf } from "../workflows/host.ts";

const QUICK = { beatMs: 50, lookMs: 100, cutOffMs: 1000, deadMs: 3000 };
const PATIENT = { beatMs: 200, lookMs: 600_000, cutOffMs: 600_000, deadMs: 600_000 };

async function replica(database, id, timing = PATIENT, address = `${id}:7421`) {
  const store = await database.open();
  const replicas = new Replicas({ store, id, seat: { capacity: 3, address, build: "b" }, timing, complain() {} });
  const listening = once(replicas, "look");
  await replicas.join();
  onTestFinished(() => replicas.leave());
  await listening;
  return Object.assign(replicas, { store });
}

const liveIn = async (replicas) => (await replicas.live()).map(({ id }) => id);

onPostgres((fresh) => {
  test("news reaches the other servers and not its teller, also after the database has restarted", async () => {
    const database = await fresh();
    const [one, two] = [await replica(database, "one"), await replica(database, "two")];
    const heard = [];
    for (const each of [one, two]) each.on("run", (id) => heard.push(`${each.id} ${id}`));
    one.tell("run", "a");
    await eventually(() => expect(heard).toEqual(["two a"]));

    const looked = Promise.all([once(one, "look"), once(two, "look")]);
    await database.restart();
    await looked;
    two.tell("run", "b");
    await eventually(() => expect(heard).toEqual(["two a", "one b"]));
    expect(await liveIn(one)).toEqual(["one", "two"]);
  });

  test("the oldest server leads and alone hands out events, and the next does as soon as it leaves", async () => {
    const database = await fresh();
    const servers = [await replica(database, "one"), await replica(database, "two")];
    const handed = [];
    const [, inbox] = await Promise.all(
      servers.map(async (replicas) => {
        const events = new Inbox({ store: replicas.store, node: replicas.id, replicas, complain() {} });
        events.subscribe("test", async ({ data }) => handed.push(`${replicas.id} ${data}`));
        replicas.on("inbox", () => events.wake());
        onTestFinished(() => events.close());
        await events.resume();
        return events;
      }),
    );
    const send = (key) =>
      inbox.accept("hook", {
        via: "socket",
        sightings: [{ kind: "happening", key, happening: { type: "hook.received", data: key } }],
      });
    await send("a");
    await eventually(async () => expect(await servers[0].store.inbox.nextDue()).toBeUndefined());
    await Promise.all([once(servers[1], "gone"), servers[0].leave()]);
    await send("b");
    await eventually(() => expect(handed).toEqual(["one a", "two b"]));
  });

  test("what a dead server held is freed, and what a live one holds is not", async () => {
    const database = await fresh();
    const store = await database.open();
    await store.nodes.announce({ id: "dead", name: "dead", capacity: 1, address: null, build: null });
    const server = await replica(database, "live", QUICK);
    const gone = once(server, "gone");
    for (const node of ["dead", "live"]) {
      const intent = await store.intents.prepare({ owner: "one", key: node, node, action: "comment", payload: "{}" });
      await store.intents.move(intent, { state: "sent", busy_until: 9e12 });
      await store.chatTurns.add({
        key: node,
        connection: "c",
        channel: "c",
        thread: "t",
        owner: "one",
        chat_user: "u",
      });
      await store.chatTurns.hold(node, node, 600_000);
    }
    await gone;
    const held = async (key) => [
      (await store.intents.find("one", key)).busy_until > 0,
      (await store.chatTurns.hold(key, "third", 1)) === undefined,
    ];
    expect([await held("dead"), await held("live")]).toEqual([
      [false, false],
      [true, true],
    ]);
    expect([await liveIn(server), server.leads]).toEqual([["live"], true]);
  });

  test("a server says that it is cut off while the database is away", async () => {
    const database = await fresh();
    const server = await replica(database, "one", QUICK);
    await database.restart(() => expect(once(server, "cut-off")).resolves.toEqual([]));
  });

  test("a copy of a running server's folder is refused, and frees nothing of the original's", async () => {
    const database = await fresh();
    const { store } = await replica(database, "one");
    const intent = await store.intents.prepare({ owner: "o", key: "k", node: "one", action: "comment", payload: "{}" });
    await store.intents.move(intent, { state: "sent", busy_until: 9e12 });
    await expect(replica(database, "one", { ...PATIENT, beatMs: 1000 }, "copy:7421")).rejects.toMatchObject({
      problem: { code: "server-twin" },
    });
    expect((await store.intents.find("o", "k")).busy_until).toBe(9e12);
  });

  test("a run that is handed over keeps its session, and the server that ends the run stops it", async () => {
    const [database, reasons] = [await fresh(), []];
    const errand = workflowOf(({ step }) =>
      step("work", async ({ adopt, signal }) => {
        if (reasons.length > 0) return;
        await adopt({ id: "s1", name: "agent" });
        await aborted(signal);
        reasons.push(signal.reason);
      }),
    );
    const one = await host(database, [errand], { node: "one" });
    const id = await one.start();
    await eventually(async () => expect(await one.story(id)).toEqual(["session"]));
    await one.close();
    expect([reasons, one.stopped]).toEqual([[expect.any(HandedOver)], []]);
    const two = await host(database, [errand], { node: "two" });
    await two.reaches(id, "done");
    expect(two.stopped).toEqual(["s1"]);
  });

  test("a link that adds a passkey is good on every server", async () => {
    const database = await fresh();
    const [one, two] = [await database.open(), await database.open()].map((store) => new Enrolments(store));
    const { token } = await one.begin("someone", "phone");
    expect([await two.describe(token), await two.stateOf("other")]).toEqual([{ name: "phone", isFirst: true }, "void"]);
  });
});
