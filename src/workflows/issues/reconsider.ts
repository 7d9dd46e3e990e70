import { listed } from "../../platform/text.ts";
import { blocked, type Delivery, type Ending } from "../delivery/task.ts";
import { askQuestion } from "../steps/ask.ts";
import type { Write } from "../steps/write.ts";
import type { Ground, Thread } from "./ground.ts";
import { publishWithRecord } from "./record-change.ts";
import { matchesOf, RECORD_FILE, type Rejection, withoutRejection } from "./rejected-scope.ts";
import { line } from "./texts.ts";

const REJECTING_LABEL = /won.?t.?(fix|do)|out.of.scope|not.planned/i;

/** Takes a decision out of the record, and reopens the issues that asked for it. No model is needed. */
export async function reconsider(run: Delivery, ground: Ground, issue: Thread | undefined): Promise<Ending> {
  const { record = "", rejected, base } = ground;
  const matches = matchesOf(rejected, { number: issue?.number, text: issue?.title ?? run.task.request });
  if (matches.length === 0) {
    if (rejected.length > 0)
      run.log.found(
        `It has ${listed(
          rejected.map(({ title }) => title),
          50,
        )}.`,
      );
    return blocked(`${RECORD_FILE} on ${base.branch} has no section for that, so there is nothing to take back.`);
  }
  const titles = matches.map(({ title }) => title);
  const title = matches.length > 1 ? await askQuestion(run, "Which is to be reconsidered?", titles) : titles[0];
  const chosen = matches.find((each) => each.title === title);
  if (!chosen) return blocked("No section was chosen.");

  const edit = {
    title: `Reconsider ${chosen.title}`,
    text: withoutRejection(record, chosen.title),
    account: [`"${line(chosen.title)}" is no longer out of scope.`],
  };
  return publishWithRecord(run, ground, `the return of "${chosen.title}"`, edit, await reopenings(run, chosen, issue));
}

function reopenings(run: Delivery, { askedIn }: Rejection, issue: Thread | undefined): Promise<Write[]> {
  return run.step("read the issues that asked", async () => {
    const { forge } = await run.tools.actor();
    const writes: Write[] = [];
    for (const number of new Set([...(issue ? [issue.number] : []), ...askedIn])) {
      const found = await forge.issue({ path: run.task.repository.path, number });
      const on = { kind: "issue", number } as const;
      const names = found?.labels.filter((name) => REJECTING_LABEL.test(name)) ?? [];
      if (found?.state === "closed") writes.push({ tool: "reopen_issue", on, input: {}, what: `reopen #${number}` });
      if (names.length > 0) writes.push({ tool: "remove_labels", on, input: { names }, what: `unlabel #${number}` });
    }
    return writes;
  });
}
