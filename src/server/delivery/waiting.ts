import { notifyDesktop } from "../../hosts/desktop.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { RunEvent, RunHappening } from "../../store/runs.ts";
import type { Person } from "../../workflows/delivery/task.ts";
import { approvalTopic, type RunIdentity } from "../../workflows/engine/workflow.ts";
import { answerTopic } from "../../workflows/steps/ask.ts";
import { mergeTopic } from "../../workflows/steps/merge.ts";
import type { Services } from "../api/context.ts";

// What a run waits for outside itself: a person, or the merge driver. What it asks a person is kept among its events.

export function wakeWaitingRuns({ broker, runs, log }: Services): void {
  const wake = (topic: string) => void runs.wake(topic).catch((err) => log.error({ err }, "a run was not woken"));
  broker.approvals.on("decided", (_owner, { id }) => wake(approvalTopic(id)));
  broker.driver.onReport((id) => wake(mergeTopic(id)));
}

const answerIn = (events: RunEvent[], key: string) =>
  events.flatMap((event) => (event.type === "answer" && event.key === key ? [event.text] : []))[0];

export function openQuestionIn(events: RunEvent[]) {
  const question = events.findLast((event) => event.type === "question");
  return question && answerIn(events, question.key) === undefined ? question : undefined;
}

export function personFor({ accounts, broker }: Services, { id, owner, origin }: RunIdentity): Person {
  const { runs } = accounts.store;
  async function tellOnce(key: string, happening: RunHappening, notice: string, title?: string) {
    if ((await runs.toldKeys(id)).has(key)) return;
    await runs.tell(id, happening, key);
    notifyDesktop(origin.env, `Run ${id}: ${notice}`, title);
  }
  return {
    hasRetried: async () => (await runs.eventsAfter(id, 0)).some(({ type }) => type === "retried"),
    async propose(question, confirmed) {
      const { approvals } = broker;
      const asked = await approvals.ask({ owner }, question);
      if (confirmed && !(await approvals.needsPasskey(owner))) await approvals.approve(owner, asked.id, "terminal");
      return asked.id;
    },
    async await(approval) {
      const { summary, state } = await broker.approvals.find(owner, approval);
      if (state !== "pending") return;
      const notice = `${summary}. To answer: purser approve ${approval}`;
      await tellOnce(`approval ${approval}`, { type: "approval", id: approval, summary }, notice);
    },
    async ask(key, words, choices) {
      const text = printable(words.replace(/\s+/g, " "));
      const notice = `${text} To answer: purser runs follow ${id}`;
      await tellOnce(`question ${key}`, { type: "question", key, text, choices }, notice, "Purser has a question");
    },
    answerTo: async (key) => answerIn(await runs.eventsAfter(id, 0), key),
  };
}

/** `key` names the question that the person was shown. Without it, the answer is to the latest. */
export async function answerRun(
  { accounts, runs }: Services,
  owner: string,
  id: string,
  answer: { text: string; key?: string },
): Promise<{ question: string; answer: string }> {
  const { run, events } = await runs.read(owner, id);
  const question = run.endedAt === null ? openQuestionIn(events) : undefined;
  if (!question || question.key !== (answer.key ?? question.key)) {
    const fix = `purser runs show ${id} says what it is doing.`;
    throw new Failure({ code: "no-question", message: `Run ${id} is not waiting for that answer.`, fix });
  }
  const { key, choices } = question;
  const text =
    choices.length === 0 ? answer.text : choices.find((one) => one.toLowerCase() === answer.text.toLowerCase());
  if (text === undefined) throw usageFailure("That is not one of the choices.", `Answer ${choices.join(", or ")}.`);
  await accounts.store.runs.tell(id, { type: "answer", key, text });
  await runs.wake(answerTopic(id));
  return { question: question.text, answer: text };
}

/** A run that has ended leaves no merge waiting in its name, and no approval for anyone to give in vain. */
export async function withdrawRequests({ accounts, broker }: Services, owner: string, run: string): Promise<void> {
  await broker.driver.cancelForRun(owner, run);
  const events = await accounts.store.runs.eventsAfter(run, 0);
  const asked = new Set(events.flatMap((event) => (event.type === "approval" ? [event.id] : [])));
  if (asked.size === 0) return;
  const pending = (await broker.approvals.pending(owner)).map(({ id }) => id).filter((id) => asked.has(id));
  await broker.approvals.denyAll(owner, pending);
}
