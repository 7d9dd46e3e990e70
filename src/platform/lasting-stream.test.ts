import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Duplex } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { writeFrame } from "./frames.ts";
import { BEAT_MS, LastingStream, WINDOW_BYTES } from "./lasting-stream.ts";

afterEach(() => void vi.useRealTimers());

/** Two ends that deliver only when told to. What is on its way when they are cut is lost. */
function wire() {
  const queues: Buffer[] = [Buffer.alloc(0), Buffer.alloc(0)];
  const ends = [0, 1].map(
    (side) =>
      new Duplex({
        read() {},
        write(chunk, _, done) {
          queues[side] = Buffer.concat([queues[side], chunk]);
          done();
        },
      }),
  );
  return {
    ends,
    async deliver(side: number, bytes = Infinity) {
      const piece = queues[side].subarray(0, bytes);
      queues[side] = queues[side].subarray(piece.length);
      if (piece.length > 0) ends[1 - side].push(piece);
      await turn();
    },
  };
}

function pair() {
  const streams = [new LastingStream(), new LastingStream()];
  const connect = () => {
    const fresh = wire();
    for (const side of [0, 1]) streams[side].connect(fresh.ends[side]);
    return fresh;
  };
  return { streams, connect };
}

test("every byte arrives once and in order, wherever the connection is cut", async () => {
  const side = fc.integer({ min: 0, max: 1 });
  const size = fc.oneof(fc.integer({ min: 1, max: 30 }), fc.integer({ min: 1, max: 200_000 }));
  const step = fc.tuple(fc.constantFrom("write", "write", "deliver", "deliver", "cut", "reconnect"), side, size);
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40 }), async (steps) => {
    const { streams, connect } = pair();
    const [written, read] = [0, 1].map(() => [[], []] as Buffer[][]);
    for (const at of [0, 1]) streams[at].on("data", (chunk) => read[at].push(chunk));
    let current = connect();
    for (const [what, at, bytes] of steps) {
      if (what === "write") streams[at].write(written[at][written[at].push(randomBytes(bytes)) - 1]);
      if (what === "deliver") await current.deliver(at, bytes);
      if (what === "cut") current.ends[at].destroy();
      if (what === "reconnect") current = connect();
    }
    current = connect();
    for (const at of [0, 1, 0, 1]) await current.deliver(at);
    for (const at of [0, 1]) expect(Buffer.concat(read[1 - at]).equals(Buffer.concat(written[at]))).toBe(true);
    for (const stream of streams) stream.destroy();
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test("a reader that does not read holds the writer back, and then gets everything", async () => {
  const { streams, connect } = pair();
  const [writer, reader] = streams;
  const current = connect();
  const bytes = randomBytes(3 * WINDOW_BYTES);
  const finished = vi.fn();
  writer.write(bytes, finished);
  for (const at of [0, 1, 0, 1, 0, 1]) await current.deliver(at);
  expect(finished).not.toHaveBeenCalled();
  expect(reader.readableLength).toBeLessThan(1.1 * WINDOW_BYTES);

  const read: Buffer[] = [];
  reader.on("data", (chunk) => read.push(chunk));
  for (let round = 0; round < 12; round++) await current.deliver(round % 2);
  expect(finished).toHaveBeenCalledOnce();
  expect(Buffer.concat(read).equals(bytes)).toBe(true);
});

test("a connection that goes silent is given up, and an idle one is not", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const { streams, connect } = pair();
  const current = connect();
  for (let beat = 0; beat < 20; beat++) {
    vi.advanceTimersByTime(BEAT_MS);
    for (const at of [0, 1]) await current.deliver(at);
  }
  expect(streams.map(({ away }) => away)).toEqual([false, false]);
  vi.advanceTimersByTime(5 * BEAT_MS);
  expect(streams.map(({ away, destroyed }) => [away, destroyed])).toEqual(Array(2).fill([true, false]));
});

test("a goodbye closes the other end, after what came before it", async () => {
  const { streams, connect } = pair();
  const current = connect();
  streams[0].write("last words");
  streams[0].destroy();
  await current.deliver(0);
  const closed = once(streams[1], "close");
  expect(String(Buffer.concat(await streams[1].toArray()))).toBe("last words");
  await closed;
});

test("an end that sends more than it may is cut off", async () => {
  const stream = new LastingStream();
  const current = wire();
  stream.connect(current.ends[0]);
  const failed = once(stream, "error");
  for (let at = 0; at < 4 * WINDOW_BYTES; at += WINDOW_BYTES) {
    const piece = Buffer.alloc(6 + WINDOW_BYTES);
    piece.writeUIntBE(at, 0, 6);
    writeFrame(current.ends[1], "piece", piece);
  }
  await current.deliver(1);
  expect(String(await failed)).toContain("broke the order");
});
