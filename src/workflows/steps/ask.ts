import { APPROVAL_LASTS_MS, type Question } from "../../broker/approvals.ts";
import { digestOf } from "../../broker/effects.ts";
import type { Delivery, DeliveryTools } from "../delivery/task.ts";
import type { RunContext } from "../engine/workflow.ts";
import { approvalTopic } from "../engine/workflow.ts";

const QUESTION_LASTS_MS = 24 * 60 * 60_000;

/** What a run says that it is waiting for, while its question is open. */
export const ANSWER_AWAITED = "your answer";

export const answerTopic = (run: string) => `answer ${run}`;

/** Waits for an approval that is pending, such as one that a push was refused for. False if it is denied or lapses. */
export async function awaitApproval(run: Delivery, id: string): Promise<boolean> {
  const { approvals, person } = run.tools;
  await run.step("tell the user", () => person.await(id));
  const answered = async () => {
    const { state } = await approvals.find(run.owner, id);
    return state === "pending" ? undefined : state;
  };
  return (await run.waitUntil(`approval ${id}`, answered, { topic: approvalTopic(id) })) === "approved";
}

/** A confirmation lapses as any approval does. Call it in a step. */
export function isFreshlyConfirmed({ task: { confirmedAt } }: Delivery): boolean {
  return confirmedAt !== undefined && Math.abs(Date.now() - confirmedAt) < APPROVAL_LASTS_MS;
}

/**
 * Asks for a yes to these exact effects, for this run alone. Returns the approval's id if it is given. `inPlan` is for
 * effects that the plan named in full, which its confirmation has therefore approved. A question that takes a read to
 * put is given as a function.
 */
export async function askApproval(
  run: Delivery,
  asked: Question | (() => Promise<Question>),
  inPlan = false,
): Promise<string | undefined> {
  const id = await run.step("ask for approval", async ({ key }) => {
    const { person } = run.tools;
    const question = typeof asked === "function" ? await asked() : asked;
    const effects = question.effects.map((effect) => ({ ...effect, request: digestOf([key, effect.request]) }));
    return person.propose({ ...question, effects }, inPlan && isFreshlyConfirmed(run) && !(await person.hasRetried()));
  });
  return (await awaitApproval(run, id)) ? id : undefined;
}

/**
 * Asks the user, and returns one of `choices`, or any text if there are none. Undefined after a day with no answer.
 * An answer is information and never an approval: it takes no passkey.
 */
export async function askQuestion(
  run: RunContext<DeliveryTools>,
  text: string,
  choices: string[] = [],
): Promise<string | undefined> {
  const { person } = run.tools;
  const asked = await run.step("ask", async ({ key }) => {
    await person.ask(key, text, choices);
    return key;
  });
  return run.waitUntil(ANSWER_AWAITED, () => person.answerTo(asked), {
    topic: answerTopic(run.id),
    timeoutMs: QUESTION_LASTS_MS,
  });
}
