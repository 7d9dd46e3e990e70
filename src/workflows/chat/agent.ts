import { digestOf } from "../../broker/effects.ts";
import { shorten } from "../../platform/text.ts";
import { sameRepository } from "../../policy/grant.ts";
import { identityOf } from "../../roles/numbering.ts";
import { delivery } from "../delivery/dispatch.ts";
import { Logbook, type Report } from "../delivery/logbook.ts";
import { blocked } from "../delivery/task.ts";
import { defineWorkflow, turnTopic } from "../engine/workflow.ts";
import { askApproval, askQuestion } from "../steps/ask.ts";
import { type Assignment, type Said, type ThreadRun, type Turn, turnSchema } from "./turn.ts";

const MOST_MESSAGES = 40;
const LONGEST_MESSAGE = 3000;

/** A wake that a crash lost is made up for after this long. */
const LOOK_EVERY_MS = 60_000;

export type ThreadReport = Pick<Report, "outcome" | "summary"> & Partial<Report> & { reply?: string };

/** Answers one mention, as the person who made it. */
export const threadAgent = defineWorkflow({
  name: "chat",
  version: 1,
  input: turnSchema,
  async run(run: ThreadRun, turn): Promise<ThreadReport> {
    const { thread } = run.tools;
    const isFree = async () => ((await thread.isBusy()) ? undefined : true);
    await run.waitUntil("your earlier request", isFree, { topic: turnTopic(run.id), everyMs: LOOK_EVERY_MS });

    const { earlier, said } = await run.step("read the thread", async () => ({
      earlier: await thread.recall(),
      said: transcriptOf(await thread.read(), turn),
    }));
    const profile = turn.profiles.find((name) => name === earlier.profile) ?? (await chooseProfile(run, turn, said));
    if (profile === null) return blocked("Nobody chose a profile, so nothing was started.");

    const assignment = await run.step("settle the request", async () => {
      const { repository, own, others } = earlier;
      const settled = await thread.assign(turn, { profile, repository, change: own?.change ?? others?.change });
      const { task } = settled;
      const { workbench, mode, permitted } = task;
      await thread.note({ profile, terms: { repository: task.repository, workbench, mode, permitted } });
      return settled;
    });
    // The channel may have been given another repository or profile since.
    const isSamePlace =
      earlier.profile === profile &&
      earlier.repository &&
      sameRepository(earlier.repository, assignment.task.repository);
    const past = isSamePlace ? earlier : {};
    const newHome = digestOf([run.owner, turn.key]).slice(0, 24);
    if (assignment.kind === "conversation")
      return (await import("./conversation.ts")).converse(run, assignment, { ...past, newHome, said });

    const report = await carryOut(run, assignment);
    const change = report.verdict?.change;
    if (change && change.number !== past.own?.change?.number) {
      await run.step("note the change", () => thread.note({ work: { home: newHome, change: identityOf(change) } }));
    }
    return report;
  },
});

/** The thread's first message, and its latest ones. */
function transcriptOf(all: Said[], { message }: Turn): string {
  const [first, ...rest] = all.filter(({ id }) => id !== message);
  return [...(first ? [first] : []), ...rest.slice(-MOST_MESSAGES)]
    .map(({ author, text }) => `${author}: ${shorten(text, LONGEST_MESSAGE)}`)
    .join("\n\n");
}

/** A model only ever picks among the profiles that an admin gave the channel. Null if the person was asked in vain. */
async function chooseProfile(run: ThreadRun, { profiles, text }: Turn, said: string) {
  if (profiles.length < 2) return profiles[0];
  await run.phase("Choosing a profile");
  const guess = await run.step("choose a profile", () => run.tools.thread.guessProfile(profiles, `${said}\n\n${text}`));
  return guess ?? (await askQuestion(run, "Which profile is this for?", profiles)) ?? null;
}

async function carryOut(
  run: ThreadRun,
  { task, plan, byPasskey }: Assignment & { kind: "task" },
): Promise<ThreadReport> {
  const approval = await askApproval({ ...run, task, log: new Logbook() }, plan);
  if (!approval) return blocked("The plan was not approved, so nothing was started.");
  const agreedAt = await run.step("note the time of the approval", async () => {
    const { expiresAt, lastsMs } = await run.tools.approvals.find(run.owner, approval);
    return expiresAt - lastsMs;
  });
  return run.include("do", delivery, { ...task, confirmedAt: byPasskey ? undefined : agreedAt });
}
