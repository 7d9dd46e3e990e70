import { ensureComment } from "../../broker/own-writes.ts";
import { Failure } from "../../platform/failure.ts";
import type { Report } from "../delivery/logbook.ts";
import { PassingFailure } from "../engine/failures.ts";
import { endedTopic } from "../engine/workflow.ts";
import { waitForever } from "../steps/paces.ts";
import { problemText, reportText, startText, waitText } from "./answers.ts";
import type { BuiltInRun, Order, Started, Subject } from "./subject.ts";

/** Its end wakes the wait, and its asking for a person does not. */
const PACES = { first: [{ everyMs: 1000, timeoutMs: 30_000 }], thenEveryMs: 10_000 };

/** Says it on the subject, once. */
export async function say(run: BuiltInRun, { topic }: Subject, text: string): Promise<void> {
  await run.step("answer", async ({ key }) => {
    const { intents, actor, sign } = run.tools;
    const occasion = { intents, actor: await actor(), key, again: false, reason: `run ${run.id} answers` };
    const written = await ensureComment(occasion, topic, text, sign);
    if (written.outcome !== "done") throw new (written.passing ? PassingFailure : Failure)(written.problem);
  });
}

/** Starts the run that does what was asked, and tells the subject of what it waits for and of how it ends. */
export async function carryOut(run: BuiltInRun, subject: Subject, order: Order): Promise<{ summary: string }> {
  const started = await run.step("start", ({ key }) => run.tools.start(key, order)).catch(keepFailure);
  if (started instanceof Failure) {
    await say(run, subject, problemText(started.problem));
    return { summary: started.message };
  }
  await run.note(`Started run ${started.id}.`);
  if (started.isLong) await say(run, subject, startText(started));

  for (let after = 0; ; ) {
    const { waits, ended, last } = await newsOf(run, started, after);
    for (const text of waits) await say(run, subject, text);
    after = last;
    if (!ended) continue;
    // A review has posted itself, and whoever stopped a run has been answered.
    if (ended.text) await say(run, subject, ended.text);
    return { summary: `Run ${started.id} is ${ended.state}.` };
  }
}

function keepFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}

async function newsOf(run: BuiltInRun, started: Started, after: number) {
  async function look() {
    const { run: child, events } = await run.tools.read(started, after);
    const last = events.at(-1)?.sequence ?? after;
    if (child.endedAt !== null) {
      const report = child.workflow === "do" && child.state === "done" ? (child.result as Report | null) : null;
      const failure = child.state === "failed" && child.problem;
      const told = failure && (started.isOpenBook ? problemText(failure) : `Run \`${child.id}\` failed.`);
      return { last, waits: [], ended: { state: child.state, text: report ? reportText(started, report) : told } };
    }
    const waits = await Promise.all(
      events.map(async (event) =>
        waitText(started, event, event.type === "approval" ? await run.tools.linkTo(event.id) : undefined),
      ),
    );
    const texts = waits.filter((text) => text !== undefined);
    return texts.length > 0 ? { last, waits: texts, ended: undefined } : undefined;
  }
  return waitForever(run, `run ${started.id}`, look, { ...PACES, topic: endedTopic(started.id) });
}
