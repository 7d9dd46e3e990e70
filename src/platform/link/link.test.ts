import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { duplexPair, Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { setImmediate as turn } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Failure, usageFailure } from "../failure.ts";
import { Link } from "./link.ts";
import { writeMessage } from "./wire.ts";

async function sockets() {
  const server = createServer({ allowHalfOpen: true, noDelay: true }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const near = connect({ port: server.address().port, host: "127.0.0.1", allowHalfOpen: true, noDelay: true });
  const [far] = await once(server, "connection");
  server.close();
  onTestFinished(() => void [near.destroy(), far.destroy()]);
  return [near, far];
}

async function linked(serves, near = {}) {
  const [one, other] = await sockets();
  const [here, there] = [new Link(one, { serves: near, peer: "the node" }), new Link(other, { serves })];
  return { here, there, far: here.remote() };
}

test("any data comes back as it went", async () => {
  const { far } = await linked({ echo: (...args) => args });
  const key = fc.oneof(fc.string(), fc.constantFrom("$", "v"));
  const values = [
    fc.string({ unit: "binary" }),
    fc.boolean(),
    fc.integer(),
    fc.constantFrom(null, undefined, Infinity),
  ];
  const bytes = fc.uint8Array().map((each) => Buffer.from(each));
  const data = fc.anything({
    key,
    values: [...values, bytes, fc.date({ noInvalidDate: true })],
    withMap: true,
    withSet: true,
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(data, { maxLength: 3 }),
      async (args) => void expect(await far.echo(...args)).toEqual(args),
    ),
    { seed: 11, numRuns: 100 },
  );
});

test("calls go both ways, in order, and a failure keeps its problem and kind", async () => {
  const heard = [];
  const refuse = () => Promise.reject(usageFailure("No.", "Ask nicely."));
  const { far, there } = await linked({ desk: { note: (n) => void heard.push(n) } }, { refuse });
  await Promise.all([1, 2, 3].map((n) => far.desk.note(n)));
  expect(heard).toEqual([1, 2, 3]);
  const error = await there.call(["refuse"], []).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Failure);
  expect([error.kind, error.problem]).toEqual(["usage", { code: "usage", message: "No.", fix: "Ask nicely." }]);
});

test("only what is served can be called, and only data can be sent", async () => {
  class Desk {
    inner = { secret: () => "secret" };
    open = () => "open";
  }
  const { here, far } = await linked({ desk: new Desk(), instance: () => new Desk() });
  expect(await far.desk.open()).toBe("open");
  for (const path of ["desk.inner.secret", "desk.constructor", "desk.open.call", "toString", "missing"])
    await expect(here.call(path.split("."), [])).rejects.toThrow("nothing at the far end");
  await expect(far.desk.open(new Desk())).rejects.toThrow("a Desk cannot be sent");
  await expect(far.instance()).rejects.toThrow("a Desk cannot be sent");
  await expect(far.desk.open(Buffer.alloc(33 * 1024 * 1024))).rejects.toThrow("too many for one message");
  expect(await far.desk.open()).toBe("open");
});

test("a stream that nobody reads holds up its source and no other call, and then arrives whole", async () => {
  const piece = randomBytes(100_000);
  let made = 0;
  const source = () =>
    new Readable({
      read() {
        this.push(++made > 100 ? null : piece);
      },
    });
  const { far } = await linked({ source, ping: () => "pong" });
  const stream = await far.source();
  for (let round = 0; round < 20; round++) expect(await far.ping()).toBe("pong");
  expect(made).toBeLessThan(15);
  expect((await buffer(stream)).equals(Buffer.concat(Array(100).fill(piece)))).toBe(true);
});

test("an iterable's values arrive, then its failure, and a reader that leaves ends it", async () => {
  const [read, left] = [Promise.withResolvers(), Promise.withResolvers()];
  const { far } = await linked({
    async *failing() {
      yield { n: 1 };
      await read.promise;
      throw usageFailure("Broken.", "Mend it.");
    },
    async *endless() {
      try {
        for (;;) yield await turn("more");
      } finally {
        left.resolve();
      }
    },
  });
  const values = (await far.failing())[Symbol.asyncIterator]();
  expect((await values.next()).value).toEqual({ n: 1 });
  read.resolve();
  await expect(values.next()).rejects.toMatchObject({ problem: { fix: "Mend it." } });
  for await (const _ of await far.endless()) break;
  await left.promise;
});

test("a socket works both ways, each direction ends by itself, and last words are not lost", async () => {
  const reply = randomBytes(2_000_000).toString("hex");
  const { far } = await linked({
    serve(socket) {
      let asked = "";
      socket.on("data", (piece) => (asked += piece));
      socket.on("end", () => socket.end(asked + reply, () => socket.destroy()));
    },
  });
  const [client, accepted] = await sockets();
  await far.serve(accepted);
  expect((await text(client.end("hello"))) === `hello${reply}`).toBe(true);
});

test("a socket that is lent closes with its stand-in, and when the call is refused", async () => {
  const { far } = await linked({ drop: (socket) => void socket.destroy() });
  for (const method of ["drop", "missing"]) {
    const [, accepted] = await sockets();
    await Promise.all([once(accepted, "close"), far[method](accepted).catch(() => {})]);
  }
});

test("signals and callbacks work until the call settles", async () => {
  const kept = [];
  const { far } = await linked({
    async work({ signal, tell }) {
      kept.push(tell);
      const aborted = once(signal, "abort");
      const answer = await tell("started");
      await aborted;
      return [answer, signal.reason.message];
    },
  });
  const controller = new AbortController();
  const tell = (news) => {
    controller.abort(new Error("enough"));
    return `heard ${news}`;
  };
  expect(await far.work({ signal: controller.signal, tell })).toEqual(["heard started", "enough"]);
  await expect(kept[0]("late")).rejects.toThrow("nothing at the far end");
});

test("a dropped link fails calls and streams, and aborts what the far end was doing", async () => {
  const aborted = Promise.withResolvers();
  const { far, there } = await linked({
    wait: (signal) => once(signal, "abort").then(aborted.resolve),
    source: () => new Readable({ read() {} }),
  });
  const waiting = far.wait(new AbortController().signal);
  const stream = await far.source();
  there.close();
  const lost = { problem: { code: "link-lost", message: expect.stringContaining("The link to the node was lost") } };
  await expect(waiting).rejects.toMatchObject(lost);
  await expect(buffer(stream)).rejects.toMatchObject(lost);
  await expect(far.source()).rejects.toMatchObject(lost);
  await aborted.promise;
});

test("a far end that falls silent is given up", async () => {
  const [near] = duplexPair();
  expect((await new Link(near, { pingEveryMs: 1 }).closed).message).toContain("it stopped answering");
});

test.each([
  ["text", (socket) => socket.write("HTTP/1.1 200 OK\r\n\r\n")],
  ["an unknown kind of value", (socket) => writeMessage(socket, { kind: "call", id: 1, value: { $: "other" } })],
  ["a call without arguments", (socket) => writeMessage(socket, { kind: "call", id: 1, value: 5 })],
  [
    "more than a stream has room for",
    (socket) => {
      const value = [["keep"], [{ $: "reference", v: { kind: "objects", id: 2 } }]];
      writeMessage(socket, { kind: "call", id: 1, value });
      for (let n = 0; n < 100; n++) writeMessage(socket, { kind: "data", id: 2, value: "x".repeat(50_000) });
    },
  ],
])("%s closes the link", async (_what, send) => {
  const [near, far] = await sockets();
  const link = new Link(near, { serves: { keep() {} } });
  send(far.on("error", () => {}));
  expect((await link.closed).message).not.toContain("stopped answering");
});
