import type { PlanStep } from "../../agents/acp/driven.ts";
import type { Approval } from "../../broker/approvals.ts";
import { fieldsOf, spanOf } from "../../broker/presentation.ts";
import { describeReasons } from "../../gate/describe.ts";
import { revealLines } from "../../platform/reveal.ts";
import { joined } from "../../review/briefs.ts";
import { codeBlock, codeSpan } from "../../review/publish/markdown.ts";
import type { Outgoing } from "../../roles/chat.ts";
import type { RunEvent } from "../../store/runs.ts";
import type { ThreadReport } from "../../workflows/chat/agent.ts";
import type { Notes } from "../../workflows/chat/turn.ts";
import type { Entry } from "../../workflows/delivery/logbook.ts";
import { forOnlookers } from "../../workflows/engine/failures.ts";
import type { RunView } from "../../workflows/engine/view.ts";
import { APPROVE, buttonValue, DENY, STOP } from "./presses.ts";

// What a thread should show of a run, as that now stands.

const MOST_PLAN_STEPS = 10;

/** What a run's agent is doing. It is not stored, and only ever shown in passing. */
export interface Activity {
  plan: PlanStep[];
  steps: number;
  latest?: string;
}

export interface Standing {
  run: RunView<ThreadReport>;
  events: RunEvent[];
  /** The asker, in the chat. */
  user: string;
  /** Those that the events name. `link` is present for one that takes a passkey. */
  approvals: Map<string, Approval & { byPasskey: boolean; link?: string }>;
  activity?: Activity;
  reply?: Notes["reply"];
}

export interface Wanted extends Outgoing {
  /** The same for as long as it is the same message, whatever it then says. */
  key: string;
  /** It is for the asker alone. */
  direct?: boolean;
}

/** The agent's words and Purser's go in separate messages, so that the one cannot pass for the other. */
export function messagesFor(standing: Standing): Wanted[] {
  const { run, events, user, reply } = standing;
  const requestsIn = (some: RunEvent[]) =>
    some.flatMap((event) => {
      if (event.type === "question") return [question(standing, event)];
      return event.type === "approval" ? approval(standing, event) : [];
    });
  const { before = [], after = [] } = Object.groupBy(events, ({ time }) =>
    reply && Date.parse(time) >= reply.time ? "after" : "before",
  );
  const end = run.endedAt === null ? undefined : events.findLast(({ type }) => type === "ended");
  const ending = end && endingOf(run);
  return [
    ...[progress(standing), ...requestsIn(before)],
    ...(reply ? [{ key: "reply", to: user, text: reply.text }] : []),
    ...requestsIn(after),
    ...(ending
      ? [{ key: `end ${end.sequence}`, to: reply && run.result?.outcome === "done" ? undefined : user, text: ending }]
      : []),
  ];
}

function progress({ run, activity }: Standing): Wanted {
  const { id, state, phase, waitingFor, endedAt } = run;
  if (endedAt !== null) {
    const word = state === "done" ? "Finished" : state === "failed" ? "Failed" : "Stopped";
    return { key: "progress", text: `${word}. ${codeSpan(`purser runs show ${id}`)} has the details.` };
  }
  const { plan = [], steps = 0, latest } = activity ?? {};
  const marks = { completed: "✓", in_progress: "→", pending: "·" };
  const text = joined([
    state === "waiting" ? `Waiting for ${waitingFor}…` : `${phase ?? "Starting"}…`,
    plan
      .slice(0, MOST_PLAN_STEPS)
      .map((step) => `${marks[step.status]} ${codeSpan(step.text)}`)
      .join("\n"),
    latest && `Step ${steps}: ${codeSpan(latest, 100)}`,
  ]);
  return { key: "progress", text, buttons: [{ label: "Stop", value: buttonValue({ run: id, ...STOP }) }] };
}

function question({ run, events, user }: Standing, asked: RunEvent & { type: "question" }): Wanted {
  const { sequence, text, choices } = asked;
  const key = `request ${sequence}`;
  const answer = events.find((event) => event.type === "answer" && event.key === asked.key);
  if (answer?.type === "answer") return { key, text: joined([text, `Answered: ${codeSpan(answer.text)}`]) };
  if (run.endedAt !== null) return { key, text: joined([text, "This was not answered."]) };
  const how = choices.length > 0 ? choices.map((choice) => codeSpan(choice)).join(" or ") : "your answer";
  return {
    ...{ key, to: user, text: joined([text, `Mention me with ${how}.`]) },
    buttons: choices.map((label, choice) => ({ label, value: buttonValue({ run: run.id, sequence, choice }) })),
  };
}

function approval({ run, approvals, user }: Standing, { id, sequence }: RunEvent & { type: "approval" }): Wanted[] {
  const found = approvals.get(id);
  if (!found) return [];
  const { summary, effects, detail, state, lastsMs, byPasskey, link } = found;
  const key = `request ${sequence}`;
  const heading = `Approval ${id}: ${codeSpan(summary)}`;
  // A yes lapses too, once its time is up.
  if (state !== "pending") return [{ key, text: `${heading} ${state === "lapsed" ? "is over" : `was ${state}`}.` }];

  const exactly = effects.map((effect) => {
    const fields = fieldsOf(effect).map(([name, value]) => `${name}: ${value}`);
    return codeBlock([...fields, ...(effect.text ? ["", ...revealLines(effect.text)] : [])].join("\n"), "");
  });
  const button = (label: string, choice: number, style: "primary" | "danger") => ({
    ...{ label, style },
    value: buttonValue({ run: run.id, sequence, choice }),
  });
  const how = byPasskey
    ? `Only your passkey can approve it: use ${link ? "the link that I have sent you, or " : ""}${codeSpan(`purser approve ${id}`)}.`
    : `Mention me with ${codeSpan(`approve ${id}`)} or ${codeSpan("deny")}. A yes is good once, within ${spanOf(lastsMs)}.`;
  const more = detail && `${codeSpan(`purser approvals show ${id}`)} has the commits and the diff.`;
  return [
    {
      ...{ key, to: user, text: joined([heading, ...exactly, more, how]) },
      buttons: [...(byPasskey ? [] : [button("Approve", APPROVE, "primary")]), button("Deny", DENY, "danger")],
    },
    ...(link ? [{ key: `link ${sequence}`, direct: true, text: `${heading}\n\nUse your passkey at ${link}` }] : []),
  ];
}

function endingOf({ state, result, problem }: RunView<ThreadReport>): string {
  const { summary, found = [], changed = [], notDone = [], verdict }: Partial<ThreadReport> = result ?? {};
  const trouble = state === "failed" && problem && forOnlookers(problem);
  return joined([
    trouble ? joined([trouble.message, trouble.fix]) : summary && `**${summary}**`,
    ...found.map(({ text, url }) => joined([text, url])),
    changed.map(bullet).join("\n"),
    notDone.length > 0 && `Not done:\n${notDone.map(bullet).join("\n")}`,
    verdict?.change?.state === "open" && `The gate says ${verdict.verdict}. ${describeReasons(verdict)}`,
  ]);
}

function bullet({ text, url }: Entry): string {
  const [first, ...rest] = text.split("\n");
  return [`- ${first}${url ? `: ${url}` : ""}`, ...rest.filter(Boolean).map((line) => `  - ${line}`)].join("\n");
}
