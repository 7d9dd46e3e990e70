import { isAdmin, isRemote, SERVICE_OWNER } from "../../identity/principal.ts";
import { ANSWER_AWAITED } from "../../workflows/steps/ask.ts";
import type { Call } from "../api/context.ts";
import { openQuestionIn } from "../delivery/waiting.ts";

/** Nobody is the service account, so on a server its admins answer for it. */
export async function forEachOwner<T>({ principal }: Call, read: (owner: string) => Promise<T[]>) {
  const owners = new Set([principal.owner, ...(isRemote(principal) && isAdmin(principal) ? [SERVICE_OWNER] : [])]);
  const marked = [...owners].map(async (owner) =>
    (await read(owner)).map((each) => ({ ...each, ofService: owner === SERVICE_OWNER })),
  );
  return (await Promise.all(marked)).flat();
}

async function approvalsOf({ broker }: Call, owner: string) {
  return (await broker.approvals.pending(owner)).map(({ id, action, summary, session, effects, askedAt }) => ({
    ...{ id, action, summary, session, askedAt },
    repositories: [...new Set(effects.flatMap(({ repository }) => repository || []))],
    path: broker.page.pathTo([id]),
  }));
}

/** A run asks the person who started it. An automation asks whom its file names, who may be that person too. */
async function questionsOf(call: Call) {
  const { runs } = call.accounts.store;
  const { owner } = call.principal;
  const { questionsFor } = await import("../automations/requests.ts");
  const ofAutomations = (await questionsFor(call, owner)).map(({ id, run, title, text, choices }) => ({
    ...{ key: id, run, title, text, choices },
    from: "automation" as const,
  }));
  const asking = (await runs.unfinished({ owner })).filter(({ waiting_for }) => waiting_for?.endsWith(ANSWER_AWAITED));
  const ofRuns = asking.map(async ({ id: run, title }) => {
    const question = openQuestionIn(await runs.eventsAfter(run, 0));
    if (!question || ofAutomations.some(({ key }) => key === question.key)) return [];
    const { key, text, choices } = question;
    return [{ key, run, title, text, choices, from: "run" as const }];
  });
  return [...(await Promise.all(ofRuns)).flat(), ...ofAutomations];
}

/** What cannot go on until this person answers. Every open dashboard asks for it often, so it stays cheap. */
export async function inboxOf(call: Call) {
  const [approvals, questions] = await Promise.all([
    forEachOwner(call, (owner) => approvalsOf(call, owner)),
    questionsOf(call),
  ]);
  return { approvals, questions };
}
