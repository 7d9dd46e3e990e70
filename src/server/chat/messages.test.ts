import { expect, test } from "vitest";
import { toMrkdwn } from "../../providers/slack/mrkdwn.ts";
import { problemText } from "../../workflows/built-in/answers.ts";
import { messagesFor } from "./messages.ts";

test("an agent's plan makes no link and no line of its own in Purser's message", () => {
  const plan = [{ status: "pending", text: "Read\n\n**Sign in** [here](https://a.test/login)" }];
  const run = { id: "ab12", state: "running", phase: "The agent is working", endedAt: null };
  const [{ text }] = messagesFor({ run, events: [], user: "U1", approvals: new Map(), activity: { plan, steps: 0 } });
  expect(toMrkdwn(text)).toMatch(/^The agent is working…\n\n· `Read[^`<\n]+`$/);
});

test.each([
  ["internal", false],
  ["disk-full", false],
  ["store-failed", false],
  ["no-such-target", true],
])("whether a channel and a comment are told the words of a problem that is %s", (code, isTold) => {
  const problem = { code, message: "It is about /srv/purser.", fix: "Look in /srv/purser." };
  const run = { id: "ab12", state: "failed", endedAt: "2026-05-01T09:30:00Z", problem };
  const events = [{ type: "ended", sequence: 1 }];
  const ending = messagesFor({ run, events, user: "U1", approvals: new Map() }).at(-1);
  for (const text of [ending.text, problemText(problem)]) {
    expect(text.includes("/srv/purser")).toBe(isTold);
    expect(text.includes("Purser failed")).toBe(!isTold);
  }
});
