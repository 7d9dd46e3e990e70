import { once } from "node:events";
import { duplexPair } from "node:stream";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { PATIENCE_MS, WINDOW_BYTES } from "../platform/lasting-stream.ts";
import { LastingClients } from "./lasting-clients.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterEach(() => void vi.useRealTimers());

const ticket = { id: "one", holder: "member" };

async function clientThatIsAway(terminal: boolean) {
  const clients = new LastingClients();
  const [wire] = duplexPair();
  const stream = clients.add(ticket, wire, terminal);
  wire.destroy();
  await once(stream, "away");
  return { clients, stream };
}

test.each([
  ["a quiet terminal", true, 10, false],
  ["a terminal that has filled its window", true, 2 * WINDOW_BYTES, true],
  ["a pipeline that has filled its window", false, 2 * WINDOW_BYTES, false],
])(
  "%s is let go within ten minutes, and sooner only if it holds a terminal up",
  async (_what, terminal, bytes, soon) => {
    const { clients, stream } = await clientThatIsAway(terminal);
    stream.write(Buffer.alloc(bytes));
    vi.advanceTimersByTime(PATIENCE_MS - 1);
    expect(stream.destroyed).toBe(soon);
    vi.advanceTimersByTime(1);
    await once(stream, "close");
    expect(clients.find(ticket)).toBeUndefined();
  },
);

test("only its holder can come back to a client, which is then kept", async () => {
  const { clients, stream } = await clientThatIsAway(true);
  expect(clients.reconnect({ ...ticket, holder: "another" }, duplexPair()[0])).toBe(false);
  expect(clients.reconnect(ticket, duplexPair()[0])).toBe(true);
  vi.advanceTimersByTime(2 * PATIENCE_MS);
  expect([stream.away, stream.destroyed]).toEqual([false, false]);
  stream.destroy();
});
