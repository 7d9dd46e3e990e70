import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EMPTY, withEvents } from "../../web/pages/sessions/entries.ts";
import { remedyFor, slotsOf, streaksOf } from "../../web/pages/sessions/timeline.ts";

describe("a transcript", () => {
  const tool = (id) => ({ id, title: id, kind: "execute", input: "", paths: [] });
  const stopped = { kind: "stopped", problem: { code: "stopped", message: "Stopped.", fix: "" } };
  const EVENTS = [
    { type: "prompt", text: "Fix it", from: "user" },
    { type: "plan", steps: [{ text: "Look", status: "pending" }] },
    { type: "text", text: "On " },
    { type: "text", text: "it." },
    { type: "tool-started", tool: tool("a") },
    { type: "tool-started", tool: tool("b") },
    { type: "permission", tool: tool("b"), allowed: false },
    { type: "tool-finished", tool: tool("b"), failed: true, output: "" },
    { type: "tool-finished", tool: tool("a"), failed: false, output: "fine" },
    { type: "plan", steps: [{ text: "Look", status: "completed" }] },
    { type: "turn-ended", outcome: { kind: "completed", reply: "" } },
    { type: "prompt", text: "Again", from: "user" },
    { type: "tool-started", tool: tool("a") },
    { type: "turn-ended", outcome: stopped },
    { type: "ended", outcome: stopped },
  ].map((event, at) => ({ ...event, sequence: at + 1, time: at }));

  test("joins pieces, keeps one plan for a turn, and says what became of each call", () => {
    expect(withEvents(EMPTY, EVENTS.slice(0, 5)).busy).toBe(true);
    expect(withEvents(EMPTY, EVENTS)).toMatchObject({
      busy: false,
      entries: [
        { kind: "prompt" },
        { kind: "plan", steps: [{ status: "completed" }] },
        { kind: "text", text: "On it." },
        { state: "done", output: "fine" },
        { state: "refused" },
        { outcome: { kind: "completed" } },
        { kind: "prompt" },
        { state: "cut", output: "" },
        { outcome: stopped },
      ],
    });
  });

  test("is the same however its events are split or repeated by a reconnection", async () => {
    await fc.assert(
      fc.property(fc.nat(EVENTS.length), fc.nat(EVENTS.length), (cut, overlap) => {
        const first = withEvents(EMPTY, EVENTS.slice(0, cut));
        const before = structuredClone(first);
        expect(withEvents(first, EVENTS.slice(Math.max(0, cut - overlap)))).toEqual(withEvents(EMPTY, EVENTS));
        expect(first).toEqual(before);
      }),
      { seed: 11 },
    );
  });
});

describe("a timeline", () => {
  const requests = [
    ["allow", "read"],
    ["allow", "fetch"],
    ["allow", "push"],
    ["allow", "push"],
    ["refuse", "connect", "one.test"],
    ["refuse", "connect", "one.test"],
    ["refuse", "connect", "two.test"],
    ["ask", "connect", "two.test"],
    ["allow", "call"],
    ["allow", "watchdog"],
  ].map(([decision, action, target = ""], at) => ({
    decision,
    action,
    target,
    time: new Date(9000 - at * 1000).toISOString(),
  }));

  test("folds reads and repeated refusals, and never a write", () => {
    expect(streaksOf(requests).map(({ length }) => length)).toEqual([2, 1, 1, 2, 1, 1, 1, 1]);
  });

  test("counts every request in its stretch of time", () => {
    expect(slotsOf(requests, 2)).toEqual([
      { allow: 2, ask: 1, refuse: 2 },
      { allow: 4, ask: 0, refuse: 1 },
    ]);
    expect(slotsOf(requests.slice(0, 1), 2)[0].allow).toBe(1);
  });
});

test("the command that would allow a request names its server, and holds nothing that acts or hides", () => {
  const remedy = (flag, server = null) => remedyFor({ flag }, { name: "cart", state: "running" }, server);
  expect(remedy("--branch a;b")).toBe("purser allow cart --branch 'a;b'");
  expect(remedy("--allow a.test", "https://p.test")).toBe("purser allow cart --allow a.test --server https://p.test");
  for (const flag of ["--branch a\x1b[201~\x03b", "--branch a\u202eb"]) expect(remedy(flag)).toBeUndefined();
});
