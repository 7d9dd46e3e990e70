import { z } from "zod";
import { reportingTool } from "../../agents/tools/reporting.ts";
import { counted, listed } from "../../platform/text.ts";
import { modeCovers } from "../../policy/modes.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { refOf } from "../../roles/numbering.ts";
import { type Candidate, describeCandidate, findCandidates } from "../changes/candidates.ts";
import { changeOf, type Opened, openChange } from "../changes/open.ts";
import { reviewPushed } from "../changes/review-again.ts";
import applying from "../prompts/simplify-apply.md" with { type: "text" };
import { askApproval } from "../steps/ask.ts";
import { deliver } from "../steps/deliver.ts";
import { filesChanged } from "../steps/history.ts";
import { runGitOptions } from "../steps/repository.ts";
import { workUntilValid } from "../steps/work.ts";
import { review } from "./reviews.ts";
import { blocked, type Delivery, done, nameOf, type Work } from "./task.ts";

const TOOLS = {
  leave_out: reportingTool({
    description: "Says that a candidate was not applied.",
    input: z.object({ candidate: z.int().positive(), reason: z.string().trim().min(1).max(1000) }),
  }),
};

/** Candidates, the user's approval, the edits, and then a full review, since the last one was of other code. */
export const simplify: Work = async (run) => {
  const { task, log } = run;
  const opened = await openChange(run, changeOf(run));
  if ("outcome" in opened) return opened;
  const { change, site, withheld } = opened;
  const name = nameOf(change);

  await run.phase("Looking for what can be simpler");
  const { candidates, stopped } = await findCandidates(run, site);
  if (stopped) return blocked(`The agent did not finish reading ${name}. ${stopped}`);
  if (candidates.length === 0) return done(`The agent found nothing to simplify in ${name}.`);
  for (const text of candidates.map(describeCandidate)) log.found(text);
  const found = `${name} has ${counted(candidates.length, "candidate")}`;
  if (!modeCovers(task.mode, "review")) return done(`${found}. The request allows no changes.`);
  if (withheld) return blocked(`${found}. ${withheld}`);
  if (!(await isApproved(run, opened, candidates))) return blocked(`${found}, which you did not approve.`);

  await run.phase(`Applying ${counted(candidates.length, "candidate")}`);
  const approved = new Set(candidates.flatMap(({ files }) => files));
  const { reports, ...made } = await workUntilValid(run, site, {
    ...{ session: `simplify-${site.start.slice(0, 7)}`, tools: TOOLS, turns: task.bounds.rounds },
    prompt: joined([applying, fencing()("The candidates", candidates.map(describeCandidate).join("\n\n"))]),
    async objections(scene, { head }) {
      const beyond = (await filesChanged(site.start, head, runGitOptions(scene))).filter((path) => !approved.has(path));
      return beyond.length > 0 ? [`No approved candidate names ${listed(beyond)}. Undo your edits there.`] : [];
    },
  });
  for (const { candidate, reason } of reports.leave_out) log.notDone(`candidate ${candidate}: ${reason}`);
  const ending = await deliver(run, site, made, opened);
  if (ending) return ending;
  if (made.head === site.start) return blocked(`${found}, and the agent applied none.`);

  const reviewed = await reviewPushed(run, review, change, site.start);
  return { ...reviewed, summary: `Simplified ${name}. ${reviewed.summary}` };
};

async function isApproved(run: Delivery, { change, site }: Opened, candidates: Candidate[]): Promise<boolean> {
  if ((await run.step("authority", () => run.tools.authority())) === "off") return true;
  const effect = {
    ...{ action: "simplify", target: refOf(change), heads: [site.start] },
    repository: `${run.task.repository.connection}/${change.path}`,
    text: candidates.map(describeCandidate).join("\n\n"),
  };
  const summary = `apply ${counted(candidates.length, "simplification")} to ${nameOf(change)}`;
  return (await askApproval(run, { summary, effects: [effect] })) !== undefined;
}
