import { z } from "zod";
import { actionOn } from "../../broker/own-writes.ts";
import { statusOf } from "../../gate/as-status.ts";
import { OWN_STATUS } from "../../gate/own-status.ts";
import type { Verdict } from "../../gate/verdict.ts";
import { Failure } from "../../platform/failure.ts";
import type { Evidence } from "../../roles/evidence.ts";
import type { Change, Status } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import { PassingFailure } from "../engine/failures.ts";
import { defineWorkflow } from "../engine/workflow.ts";
import { type BuiltInRun, subjectSchema } from "./subject.ts";
import { watchHead } from "./watching.ts";

/** What was last sent, when, and how often it had been sent just before. */
interface Shown {
  change: Change;
  status: Status;
  at: number;
  repeats: number;
}

/** A status cannot be taken away, and one that stayed green would let the forge's button merge whatever came later. */
const UNKEPT: Status = { name: OWN_STATUS, state: "pending", description: "The gate automation is switched off." };

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30 * 60_000;

const isSame = (a: Status, b: Status) => a.state === b.state && a.description === b.description;

/** Sending it again cannot put right a CI job of the same name, or a forge that lags. */
const mayRepeat = ({ at, repeats }: Shown) =>
  repeats === 0 || Date.now() - at >= Math.min(FIRST_PAUSE_MS * 2 ** (repeats - 1), LONGEST_PAUSE_MS);

/** Keeps the status of one head of a change in step with the gate, for as long as that is the head. */
export const gateStatus = defineWorkflow({
  name: "gate-status",
  version: 1,
  input: subjectSchema.extend({ head: z.string() }),
  async run(run: BuiltInRun, { head, ...subject }): Promise<{ summary: string }> {
    for (let shown: Shown | undefined; ; ) {
      const news = await watchHead(run, subject, head, (evidence, verdict) => newsIn(run, evidence, verdict, shown));
      if ("over" in news && news.over === "switched-off" && shown) await publish(run, shown.change, UNKEPT);
      if ("over" in news) return { summary: `Last said: ${shown?.status.description ?? "nothing."}` };
      const at = await publish(run, news.change, news.status);
      await run.phase(news.status.description);
      shown = { ...news, at, repeats: shown && isSame(shown.status, news.status) ? shown.repeats + 1 : 0 };
    }
  },
});

async function newsIn(run: BuiltInRun, { change, checks }: Evidence, verdict: Verdict, shown: Shown | undefined) {
  const passes = checks.items.some(({ name, state }) => name === OWN_STATUS && state === "passed");
  // Anyone with write access can set a status of this name, so the forge's is checked as well.
  const stands = (status: Status) =>
    shown && isSame(shown.status, status) && (passes === (status.state === "passed") || !mayRepeat(shown));
  const judged = statusOf(verdict);
  if (stands(judged)) return undefined;
  const status = judged.state === "passed" ? ((await sharedHead(run, change)) ?? judged) : judged;
  return stands(status) ? undefined : { change, status };
}

/** A status belongs to a commit, so one that was earned against a lax base would count for every change that it heads. */
async function sharedHead(run: BuiltInRun, change: Change): Promise<Status | undefined> {
  const open = await (await run.tools.actor()).forge.openChanges(change.path);
  const twin = open.find(({ number, head }) => number !== change.number && head.commit === change.head.commit);
  return twin && { name: OWN_STATUS, state: "pending", description: `${refOf(twin)} has the same head. Close one.` };
}

/** A status replaces the one before, so sending it twice does no harm. Gives the time. */
function publish(run: BuiltInRun, change: Change, status: Status): Promise<number> {
  return run.step("set the status", async ({ key }) => {
    const actor = await run.tools.actor();
    let sent: true | undefined;
    const written = await run.tools.intents.perform(run.owner, {
      ...{ key, action: "write-status", payload: status, again: true },
      audit: () => actor.audit(actionOn("write-status", change), "allow", `${status.state} for ${change.head.commit}`),
      async write() {
        await actor.forge.setStatus?.(change, status);
        sent = true;
      },
      readBack: async () => sent,
    });
    if (written.outcome === "done") return Date.now();
    throw new (written.passing || written.outcome === "unknown" ? PassingFailure : Failure)(written.problem);
  });
}
