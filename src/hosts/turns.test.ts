import { expect, test } from "vitest";
import { z } from "zod";
import { ReportDesk } from "../agents/tools/reporting.ts";
import { cutOff } from "./problems.ts";
import { Turn } from "./turns.ts";

const TOOLS = { note: { description: "", input: z.object({ text: z.string() }) } };

const open = new AbortController().signal;

test("a report whose answer was lost with its server is answered by the next, and counted once", async () => {
  const [turn, stored] = [new Turn("step"), []];
  const deskOf = () => new ReportDesk(TOOLS, stored, async (taken) => void stored.push(taken));
  const answer = turn.report("note", { text: "one" });

  const died = Promise.withResolvers<void>();
  const first = turn.takeWith(async (call) => {
    await deskOf().take(call, open);
    died.resolve();
    throw cutOff("The server has gone.");
  });
  await died.promise;
  const desk = deskOf();
  void turn.takeWith((call) => desk.take(call, open));

  await first;
  expect(await answer).toBe("Recorded.");
  await expect(turn.report("note", { text: 2 })).rejects.toThrow("expected string");
  expect([desk.reports, stored.length]).toEqual([[{ tool: "note", input: { text: "one" } }], 1]);
});

test("a report does not wait for a server that has been replaced, or past the end of its turn", async () => {
  const turn = new Turn("step");
  void turn.takeWith(() => new Promise(() => {}));
  const answer = turn.report("note", {});
  void turn.takeWith(async ({ tool }) => (tool === "note" ? "Taken." : new Promise(() => {})));
  expect(await answer).toBe("Taken.");

  const late = turn.report("other", {});
  turn.end();
  await expect(late).rejects.toThrow("no tool called other");
});

test("an agent that repeats its last call across a change of server is not taken to have reported twice", async () => {
  const [turn, calls] = [new Turn("step"), []];
  const take = async ({ input }) => `Call ${calls.push(input)}`;
  void turn.takeWith(take);
  expect([await turn.report("note", 1), await turn.report("note", 1)]).toEqual(["Call 1", "Call 2"]);
  void turn.takeWith(take);
  expect([await turn.report("note", 1), await turn.report("note", 1)]).toEqual(["Call 2", "Call 3"]);
});
