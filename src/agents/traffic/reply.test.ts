import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { onTheWire } from "../../../test/support/models/wire.ts";
import { PROTOCOLS } from "../../roles/model-router.ts";
import { DIALECTS } from "./dialects.ts";
import { ReplyReader } from "./reply.ts";

const TURN = {
  reasoning: "Hm.",
  text: ["Größe ", "→ 大"],
  call: { name: "run", input: { command: "ls" } },
  usage: { input: 70, output: 20, cached: 30 },
};
const USAGE = { input: 70, output: 20, cacheRead: 30, cacheWrite: 0 };
const REQUEST = { stream_options: { include_usage: true } };

function reading(protocol, { streamed = true, status = 200, expected = {} } = {}) {
  const reader = new ReplyReader({ protocol, streamed, model: "m" }, { input: 50, unseenOutput: 900, ...expected });
  const events = [];
  let passed = Buffer.alloc(0);
  let cut = false;
  reader.listeners.push((event) => events.push(event));
  reader.sending();
  reader.start(status, {}, (last) => {
    passed = Buffer.concat([passed, last]);
    cut = true;
  });
  const feed = (chunk) => {
    if (!cut) reader.data(Buffer.from(chunk));
    if (!cut) passed = Buffer.concat([passed, Buffer.from(chunk)]);
  };
  const said = (type) => events.flatMap((event) => (event.type === type ? event.text : [])).join("");
  return { reader, events, feed, said, passed: () => passed };
}

describe.each(PROTOCOLS)("%s", (protocol) => {
  const wire = (turn) => onTheWire(protocol, turn, REQUEST);
  const stream = Buffer.from(wire(TURN).events.join(""));
  const splits = fc.uniqueArray(fc.integer({ min: 1, max: stream.length - 1 }), { maxLength: 40 });
  const pieces = (at) => [0, ...at.toSorted((a, b) => a - b)].map((from, i, all) => stream.subarray(from, all[i + 1]));

  function expectTurn({ reader, events, said }) {
    reader.end();
    expect(reader.close(false)).toMatchObject({ usage: USAGE, estimated: false });
    expect([said("reasoning"), said("text")]).toEqual(["Hm.", "Größe → 大"]);
    expect(events.filter(({ type }) => type === "tool-call" || type === "end")).toEqual([
      { type: "tool-call", call: { id: "call_1", name: "run", arguments: '{"command":"ls"}' } },
      { type: "end", how: "complete" },
    ]);
  }

  test("reads a stream the same wherever it is split", async () => {
    const property = fc.property(splits, (at) => {
      const read = reading(protocol);
      pieces(at).forEach(read.feed);
      expectTurn(read);
    });
    await fc.assert(property, { seed: 1 });
  });

  test("reads a reply that is not streamed", () => {
    const read = reading(protocol, { streamed: false });
    read.feed(JSON.stringify(wire(TURN).whole));
    expectTurn(read);
  });

  test("a cut at any byte leaves a well-formed, finished turn that ends with the notice", async () => {
    const beforeTheEnd = stream.indexOf("Größe");
    const property = fc.property(fc.nat(beforeTheEnd), (at) => {
      const read = reading(protocol);
      read.feed(stream.subarray(0, at));
      read.reader.cut("Stopped.");
      read.feed(stream.subarray(at));
      expect(read.events.at(-1)).toEqual({ type: "end", how: "cut" });
      expect(read.reader.close(false)).toMatchObject({ estimated: true });

      const client = reading(protocol);
      client.feed(read.passed());
      client.reader.end();
      expect(client.said("text")).toMatch(/^(Größe )?\s*Stopped\.$/);
      expect(client.events.at(-1)).toEqual({ type: "end", how: "complete" });
      for (const [, json] of String(read.passed()).matchAll(/^data: (\{.*)/gm)) JSON.parse(json);
    });
    await fc.assert(property, { seed: 1 });
  });

  test("cuts a reply at its allowance, where the router could not be told of one", () => {
    const problem = { code: "budget-spent", message: "Spent.", fix: "Stop." };
    const read = reading(protocol, { expected: { cutAt: { tokens: 10, problem } } });
    read.feed(wire({ text: ["a".repeat(40), "unseen"] }).events.join(""));
    expect(String(read.passed())).toContain("Spent.");
    expect(String(read.passed())).not.toContain("unseen");
    expect(read.events.at(-1)).toEqual({ type: "end", how: "cut", problem });
  });

  test("reports an error inside a 200, and counts what came before it", () => {
    const { reader, feed, events } = reading(protocol);
    feed(wire({ text: ["x".repeat(30)], error: "Overloaded" }).events.join(""));
    reader.end();
    expect(reader.close(false)).toMatchObject({ usage: { output: 10 }, estimated: true });
    expect(events.slice(-2)).toEqual([
      { type: "error", message: "Overloaded" },
      { type: "end", how: "failed" },
    ]);
  });

  test("does not take a report of no tokens at its word", () => {
    const { reader, feed } = reading(protocol);
    feed(wire({ text: ["x".repeat(30)], usage: { input: 0, output: 0 } }).events.join(""));
    reader.end();
    expect(reader.close(false)).toMatchObject({ usage: { input: 50, output: 10 }, estimated: true });
  });

  test.each([true, false])("estimates a tool call, and text in any script, once each (streamed: %s)", (streamed) => {
    const call = { name: "write", input: { text: "x".repeat(2989) } };
    const { events, whole } = wire({ text: ["大".repeat(100)], call, usage: { input: 0, output: 0 } });
    const { reader, feed } = reading(protocol, { streamed });
    feed(streamed ? events.join("") : JSON.stringify(whole));
    reader.end();
    expect(reader.close(false)).toMatchObject({ usage: { output: 100 + 1000 }, estimated: true });
  });

  test("counts a reply that was hung up on before any of it came, and not one that was rejected", () => {
    const unseen = reading(protocol, { streamed: false });
    expect(unseen.reader.close(true)).toMatchObject({ usage: { input: 50, output: 900 }, estimated: true });
    const rejected = reading(protocol, { status: 429 });
    rejected.feed('{"error":{"message":"Slow down."}}');
    rejected.reader.end();
    expect(rejected.reader.close(false)).toBeUndefined();
    expect(rejected.events[0]).toEqual({ type: "error", status: 429, message: "Slow down." });
  });
});

const TURNS = {
  messages: (id) => [
    { role: "assistant", content: [{ type: "tool_use", id, name: "run", input: { id } }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: [{ type: "text", text: id }] }] },
  ],
  responses: (id) => [
    { type: "function_call", call_id: id, name: "run", arguments: JSON.stringify({ id }) },
    { type: "function_call_output", call_id: id, output: id },
  ],
  chat: (id) => [
    { role: "assistant", tool_calls: [{ id, function: { name: "run", arguments: JSON.stringify({ id }) } }] },
    { role: "tool", tool_call_id: id, content: id },
  ],
  gemini: (id) => [
    { role: "model", parts: [{ functionCall: { id, name: "run", args: { id } } }] },
    { role: "user", parts: [{ functionResponse: { id, name: "run", response: { output: id } } }] },
  ],
};

test.each(PROTOCOLS)("%s: gives only the newest tool calls, with their results", (protocol) => {
  const history = ["old", "new"].flatMap(TURNS[protocol]);
  expect(DIALECTS[protocol].toolResults({ messages: history, input: history, contents: history })).toEqual([
    { id: "new", name: "run", arguments: '{"id":"new"}', result: "new", failed: false },
  ]);
});
