import { Failure } from "../../platform/failure.ts";
import { counted, listed } from "../../platform/text.ts";
import { consult, listEvidence, threadEvidence } from "../issues/consult.ts";
import { publish } from "../issues/drafts.ts";
import {
  type Ground,
  groundOf,
  type Listed,
  markFor,
  openIssues,
  readThread,
  rejectionsOf,
  type Thread,
  targetThread,
  wordsOfRequest,
} from "../issues/ground.ts";
import { reconsider } from "../issues/reconsider.ts";
import { publishWithRecord, type RecordEdit } from "../issues/record-change.ts";
import { RECORD_FILE, type Rejection, sameTitle, withRejection } from "../issues/rejected-scope.ts";
import type { Triage } from "../issues/reports.ts";
import { rulingsIn } from "../issues/rulings.ts";
import { line, paragraphs, triageText } from "../issues/texts.ts";
import { triageTools } from "../issues/triage-tools.ts";
import prompt from "../prompts/triage.md" with { type: "text" };
import type { Write } from "../steps/write.ts";
import { type Delivery, done, nameOf, type Work } from "./task.ts";
import { awaitsTriage } from "./triage-inbox.ts";

/** As many as a person will read in one approval. */
const MOST_AT_ONCE = 10;

const OF_MANY = /\b(triage|issues|backlog)\b/;

/** Labels and briefs issues, and closes those that repeat another or that the project has rejected. */
export const triage: Work = async (run) => {
  const words = wordsOfRequest(run).join(" ");
  const target = await targetThread(run);
  const { mayReject, reconsiders } = rulingsIn(run.task.request);
  if (reconsiders) return reconsider(run, await groundWithRecord(run), target);
  const markOf = ({ title, text }: Thread) => markFor(run, words, title, text);
  const earlier = target?.standing.find(({ mark }) => mark === markOf(target));
  if (target && earlier) {
    run.log.found(earlier.text, earlier.url);
    return done(`${nameOf(target)} has been triaged, and nothing has been said on it since.`);
  }

  const open = await openIssues(run);
  const issues = target ? [target] : mayReject && !OF_MANY.test(words) ? [] : await untriaged(run, open);
  if (issues.length === 0 && !mayReject) return done("No open issue is waiting for triage.");
  const ground = await groundWithRecord(run);
  const { outcomes, sections } = await judge(run, ground, issues, open, mayReject);

  const wanted = outcomes.flatMap(({ issue, triage }) => writesFor(issue, triage, sections, markOf(issue)));
  const writes = wanted.filter(({ tool }) => run.task.mayClose || tool !== "close_issue");
  for (const { what } of wanted.filter((write) => !writes.includes(write)))
    run.log.notDone(`${what}: you said not to.`);
  const what = issues.length > 0 ? `the triage of ${counted(issues.length, "issue")}` : "a rejection";
  const edit = editOf(ground, sections);
  if (edit) return publishWithRecord(run, ground, what, edit, writes);
  return writes.length > 0 ? publish(run, what, writes) : done(`${RECORD_FILE} has that already.`);
};

/** A record that cannot be read would let a rejected request through, and be lost to the next edit. */
async function groundWithRecord(run: Delivery): Promise<Ground> {
  const ground = await groundOf(run);
  if (!ground.unreadable) return ground;
  throw new Failure({
    ...ground.unreadable,
    fix: `${ground.unreadable.fix} Ask again once that is on ${ground.base.branch}.`,
  });
}

/** The newest that have no label, or one that asks for triage, and that have not had it since anyone last spoke. */
async function untriaged(run: Delivery, open: Listed[]): Promise<Thread[]> {
  const waiting = open.filter(({ labels, mark }) => !mark && awaitsTriage(labels));
  const { threads, left } = await run.step("read the issues", async () => {
    const { forge } = await run.tools.actor();
    const threads: Thread[] = [];
    for (const [index, { number }] of waiting.entries()) {
      if (threads.length === MOST_AT_ONCE) return { threads, left: waiting.length - index };
      const issue = await forge.issue({ path: run.task.repository.path, number });
      const thread = issue && (await readThread(run, issue));
      if (thread && !thread.standing.some(({ mark }) => mark.startsWith("triage-"))) threads.unshift(thread);
    }
    return { threads, left: 0 };
  });
  if (left > 0)
    run.log.notDone(`${counted(left, "older issue")}: a run takes ${MOST_AT_ONCE}. Ask again for the next.`);
  return threads;
}

async function judge(run: Delivery, ground: Ground, issues: Thread[], open: Listed[], mayReject: boolean) {
  const labels = await run.step("list the labels", async () =>
    (await run.tools.actor()).forge.labels(run.task.repository.path),
  );
  const numbers = issues.map(({ number }) => number);
  const named = issues.flatMap((issue) => rejectionsOf(ground, issue).map(({ title }) => ({ issue, title })));
  await run.phase(issues.length > 0 ? `Triaging ${counted(issues.length, "issue")}` : "Wording the rejection");
  const reports = await consult(run, ground, {
    ...{ name: "triage", prompt },
    tools: triageTools({
      numbers,
      labels,
      mayReject,
      rejected: ground.rejected,
      open: open.map(({ number }) => number),
    }),
    evidence: {
      ...Object.assign({}, ...issues.map(threadEvidence), listEvidence(open)),
      "The repository's labels": JSON.stringify(labels),
      "Sections of the record that an issue names": named
        .map(({ issue, title }) => `#${issue.number}: ${title}`)
        .join("\n"),
    },
    owed({ triage_issue, reject_scope }) {
      const left = numbers.filter((number) => !triage_issue.some(({ issue }) => issue === number));
      if (left.length > 0) return `Call triage_issue for each of these: ${left.join(", ")}.`;
      return triage_issue.length + reject_scope.length > 0 ? undefined : "Call reject_scope now.";
    },
  });

  const outcomes = issues.flatMap((issue) => {
    const triage = reports.triage_issue.findLast((each) => each.issue === issue.number);
    return triage ? [{ issue, triage }] : [];
  });
  for (const { issue, triage } of outcomes) {
    const names = named.filter((each) => each.issue === issue).map(({ title }) => `"${title}"`);
    const doubt = triage.outcome !== "out-of-scope" && names.length > 0;
    run.log.found(`#${issue.number} ${triage.outcome}${doubt ? `, though ${RECORD_FILE} has ${listed(names)}` : ""}`);
  }
  const sections = [...ground.rejected, ...reports.reject_scope.toReversed()]
    .filter(({ title }, index, all) => all.findIndex((other) => sameTitle(other.title, title)) === index)
    .map((section) => ({
      ...section,
      askedIn: outcomes.filter(({ triage }) => fallsUnder(triage, section)).map(({ issue }) => issue.number),
    }));
  return { outcomes, sections };
}

const fallsUnder = ({ outcome, section = "" }: Triage, { title }: Pick<Rejection, "title">) =>
  outcome === "out-of-scope" && sameTitle(section, title);

function writesFor(issue: Thread, triage: Triage, sections: Rejection[], mark: string): Write[] {
  const on = { kind: "issue", number: issue.number } as const;
  const name = `#${issue.number}`;
  const has = (label: string) => issue.labels.some((held) => sameTitle(held, label));
  const [added, stale] = [triage.labels.filter((label) => !has(label)), triage.staleLabels.filter(has)];
  const text = triageText(
    triage,
    sections.find((section) => fallsUnder(triage, section)),
  );
  const writes: Write[] = [{ tool: "comment", on, mark, input: { text }, what: `comment on ${name}` }];
  if (added.length > 0) writes.push({ tool: "label", on, input: { names: added }, what: `label ${name}` });
  if (stale.length > 0) writes.push({ tool: "remove_labels", on, input: { names: stale }, what: `unlabel ${name}` });
  if (issue.state === "open" && (triage.outcome === "duplicate" || triage.outcome === "out-of-scope"))
    writes.push({ tool: "close_issue", on, input: {}, what: `close ${name}` });
  return writes;
}

/** `sections` are the record's and any new ones, each with the issues that this run puts under it. */
function editOf({ record }: Ground, sections: Rejection[]): RecordEdit | undefined {
  let text = record ?? "";
  const edited = sections.filter((section) => {
    const before = text;
    text = withRejection(text, section);
    return text !== before;
  });
  const [first] = edited;
  if (!first) return undefined;
  const asked = ({ askedIn }: Rejection) => askedIn.map((number) => ` Asked in #${number}.`).join("");
  return {
    text,
    title: `Record ${edited.length > 1 ? `${edited.length} requests` : first.title} as out of scope`,
    account: edited.map((section) => `${line(section.title)}: ${paragraphs(section.reason)}${asked(section)}`),
  };
}
