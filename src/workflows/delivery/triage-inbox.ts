import { verdictOn } from "../../broker/merge/clearance.ts";
import type { Verdict } from "../../gate/verdict.ts";
import { Failure } from "../../platform/failure.ts";
import { counted, shorten } from "../../platform/text.ts";
import { isSelf } from "../../providers/meaning.ts";
import type { Change, Issue } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import type { Entry } from "./logbook.ts";
import { done, type Work } from "./task.ts";

/** Each change costs calls to the forge, so only the newest are looked into. */
const MOST = { gated: 20, asked: 100, listed: 30 };

const AT_ONCE = 4;

const UNTRIAGED = /^(needs[- ]triage|triage|untriaged)$/i;

export const awaitsTriage = (labels: string[]) => labels.length === 0 || labels.some((name) => UNTRIAGED.test(name));

/** Lists what waits for the user in a repository, and writes nothing. */
export const triageInbox: Work = async (run) => {
  const { path } = run.task.repository;
  await run.phase(`Reading ${path}`);
  const { groups, unread, hasIssues } = await run.step("read the inbox", async () => {
    const { forge, login } = await run.tools.actor();
    const isUser = (other: string | undefined) => isSelf(other, login);
    const [changes, listed] = await Promise.all([
      forge.openChanges(path),
      forge.openIssues(path).catch(unlessSwitchedOff),
    ]);
    const issues = listed ?? [];
    const own = changes.filter(({ author, draft }) => isUser(author.login) && !draft).reverse();
    const others = changes.filter(({ author, draft }) => !isUser(author.login) && !draft).reverse();

    const toReview = await inBatches(others.slice(0, MOST.asked), async (change) =>
      (await forge.requestedReviewers(change)).some(isUser) ? [entry("Review", change)] : [],
    );
    const toActOn = await inBatches(own.slice(0, MOST.gated), async (change) =>
      standing(change, verdictOn(await forge.evidence(change), true)),
    );
    const assigned = issues.filter(({ assignees }) => assignees.some(isUser));
    const untriaged = issues.filter((issue) => !assigned.includes(issue) && awaitsTriage(issue.labels));
    const all = [
      toReview,
      toActOn,
      assigned.map((issue) => entry("Assigned", issue)),
      untriaged.map((issue) => entry("Triage", issue)),
    ];
    return {
      hasIssues: listed !== undefined,
      groups: all.map((group) => ({ count: group.length, listed: group.slice(0, MOST.listed) })),
      unread: Math.max(0, own.length - MOST.gated) + Math.max(0, others.length - MOST.asked),
    };
  });

  for (const { count, listed } of groups) {
    for (const { text, url } of listed) run.log.found(text, url);
    if (count > listed.length) run.log.found(`and ${count - listed.length} more like these`);
  }
  if (!hasIssues) run.log.notDone("list the issues: the repository has them switched off, or you cannot see them.");
  if (unread > 0) run.log.notDone(`look into ${counted(unread, "older change")}: only the newest are read.`);
  const total = groups.reduce((sum, { count }) => sum + count, 0);
  return done(
    total === 0 ? `Nothing was found that needs you in ${path}.` : `${path} has ${counted(total, "thing")} for you.`,
  );
};

function unlessSwitchedOff(error: unknown): undefined {
  if (!(error instanceof Failure && error.problem.code === "forge-not-found")) throw error;
}

function entry(need: string, topic: Change | Issue, ...why: string[]): Entry {
  return { text: [`${need}: ${refOf(topic)} ${shorten(topic.title, 100)}`, ...why].join("\n"), url: topic.url };
}

/** A change that only waits for its checks needs nobody. */
function standing(change: Change, { verdict, reasons }: Verdict): Entry[] {
  if (verdict === "ready") return [entry("Ready to merge", change)];
  const pressing = reasons.filter(({ waitsFor, effect }) => waitsFor !== "forge" || effect === "doubts");
  return pressing.length > 0 ? [entry("Held up", change, ...pressing.slice(0, 3).map(({ message }) => message))] : [];
}

async function inBatches(changes: Change[], look: (change: Change) => Promise<Entry[]>): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let at = 0; at < changes.length; at += AT_ONCE)
    entries.push(...(await Promise.all(changes.slice(at, at + AT_ONCE).map(look))).flat());
  return entries;
}
