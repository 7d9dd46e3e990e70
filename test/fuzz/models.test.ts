import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DIALECTS } from "../../src/agents/traffic/dialects.ts";
import { fields } from "../../src/agents/traffic/json.ts";
import { ReplyReader } from "../../src/agents/traffic/reply.ts";
import { PROTOCOLS } from "../../src/roles/model-router.ts";
import { onTheWire } from "../support/models/wire.ts";
import { cuts, inPieces, jsonChanges, mutated } from "./mutations.ts";

const TURN = { reasoning: "Hm.", text: ["Größe ", "→ 大"], call: { name: "run", input: { command: "ls" } } };
const KEYS = "type delta usage error index content choices candidates output item message response".split(" ");

function read(protocol, pieces: Buffer[], streamed = true) {
  const reader = new ReplyReader({ protocol, streamed, model: "m" }, { input: 50, unseenOutput: 900 });
  const events = [];
  reader.listeners.push((event) => events.push(event));
  reader.sending();
  reader.start(200, {}, () => {});
  for (const piece of pieces) reader.data(piece);
  reader.end();
  return { tally: reader.close(false), events };
}

describe.each(PROTOCOLS)("%s", (protocol) => {
  const { events, whole } = onTheWire(protocol, TURN, { stream_options: { include_usage: true } });
  const values = events.flatMap((event) => /^data: (\{.*)/m.exec(event)?.[1] ?? []).map((json) => JSON.parse(json));
  const plainly = (all) => Buffer.from(all.map((value) => `data: ${JSON.stringify(value)}\n\n`).join(""));

  test("a stream reads the same in every spelling that the standard allows, wherever it is cut", async () => {
    const spelling = fc.record({
      start: fc.constantFrom("", "\ufeff", "\n".repeat(300), ": hello\n\n"),
      between: fc.constantFrom("", ": ping\n", "id: 1\nretry: 5\n", "\n", "datum: {}\n", "data\n"),
      field: fc.constantFrom("data: ", "data:"),
      indent: fc.constantFrom(0, 1),
      newline: fc.constantFrom("\n", "\r\n", "\r"),
      last: fc.constantFrom("\n\n", "\n", ""),
    });
    const expected = read(protocol, [plainly(values)]);
    expect(expected.tally.estimated).toBe(false);
    const property = fc.property(
      spelling,
      cuts,
      fc.nat(3),
      ({ start, between, field, indent, newline, last }, at, early) => {
        const spelt = values.map((value) => between + JSON.stringify(value, null, indent).replace(/^/gm, field));
        const bytes = Buffer.from((start + spelt.join("\n\n") + last).replaceAll("\n", newline));
        expect(read(protocol, inPieces(bytes, [early, ...at]))).toEqual(expected);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("a reply in one piece reads the same after the blanks that keep a connection alive", async () => {
    const expected = read(protocol, [Buffer.from(JSON.stringify(whole))], false);
    const property = fc.property(fc.nat(200), cuts, (blanks, at) => {
      expect(read(protocol, inPieces(Buffer.from("\n   ".repeat(blanks) + JSON.stringify(whole)), at), false)).toEqual(
        expected,
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 30, examples: [[64, []]] });
  });

  test("events of any shape end once, and are counted in whole tokens", async () => {
    const property = fc.property(mutated(fc.constant([whole, ...values]), [jsonChanges(KEYS, ["7"])], 6), (changed) => {
      const [first, ...rest] = Array.isArray(changed) ? changed : [changed];
      for (const { tally, events } of [
        read(protocol, [plainly(rest)]),
        read(protocol, [Buffer.from(JSON.stringify(first) ?? "")], false),
      ]) {
        expect(events.filter(({ type }) => type === "end")).toHaveLength(1);
        expect(Object.values(tally?.usage ?? {}).filter((count) => !Number.isSafeInteger(count) || count < 0)).toEqual(
          [],
        );
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("a charge that is no number is left out", () => {
    const usage = { input: 1, output: 1, cost: { toString: null } };
    const reply = Buffer.from(JSON.stringify(onTheWire(protocol, { ...TURN, usage }, {}).whole));
    expect(read(protocol, [reply], false).tally).toMatchObject({ estimated: false, usd: undefined });
  });

  test("a request of any shape has a limit and a number of answers", async () => {
    const turn = { role: "assistant", content: [{ type: "tool_use", id: "1", text: "a" }], parts: [{ text: "a" }] };
    const history = { messages: [turn], input: [turn], contents: [turn] };
    const sample = { ...history, n: 2, max_tokens: 9, thinking: {}, generationConfig: { candidateCount: 2 } };
    const dialect = DIALECTS[protocol];
    const property = fc.property(mutated(fc.constant(sample), [jsonChanges(KEYS, ["7"])], 6), (changed) => {
      const request = fields(structuredClone(changed));
      expect([dialect.prompt(request), dialect.toolResults(request)]).toEqual([expect.any(String), expect.any(Array)]);
      expect([dialect.outputLimit(request), dialect.answers?.(request) ?? 1].every(Number.isSafeInteger)).toBe(true);
      dialect.limitOutput(request, 5);
      expect(dialect.outputLimit(request)).toBe(5);
    });
    await fc.assert(property, { seed: 1, numRuns: 60, examples: [[{ ...sample, n: { toString: null } }]] });
  });
});
