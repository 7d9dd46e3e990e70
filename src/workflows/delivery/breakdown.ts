import { badReport, reportingTool } from "../../agents/tools/reporting.ts";
import { counted } from "../../platform/text.ts";
import { joined } from "../../review/briefs.ts";
import { consult, type Desk, lastOf, listEvidence, threadEvidence } from "../issues/consult.ts";
import { openingIssues } from "../issues/drafts.ts";
import type { Listed } from "../issues/ground.ts";
import { inDependencyOrder } from "../issues/order.ts";
import { sameTitle } from "../issues/rejected-scope.ts";
import { issuesReport, planReport } from "../issues/reports.ts";
import { planText, sliceText } from "../issues/texts.ts";
import prompt from "../prompts/breakdown.md" with { type: "text" };

const toolsFor = (open: Listed[]) => (desk: Desk) => ({
  draft_issues: reportingTool({
    description: "Gives all of the issues at once. A later call replaces an earlier one.",
    input: issuesReport,
    async answer({ issues }) {
      const known = open.find(({ title }) => issues.some((draft) => sameTitle(draft.title, title)));
      if (known) throw badReport(`#${known.number} is open, and has the title of one of these.`, "Leave that one out.");
      await desk.requirePlaces(inDependencyOrder(issues).flatMap(({ places }) => places));
      return "Recorded.";
    },
  }),
  draft_plan: reportingTool({ description: "Gives the plan for a refactor, in place of issues.", input: planReport }),
});

/** Publishes issues that an agent could take up, each after those that it needs, or one plan for a refactor. */
export const breakdown = openingIssues(async (run, { ground, issue: parent, open }) => {
  await run.phase("Breaking the work down");
  const { draft_issues, draft_plan } = await consult(run, ground, {
    ...{ name: "breakdown", prompt, tools: toolsFor(open) },
    evidence: { ...threadEvidence(parent), ...listEvidence(open) },
    owed: (made) => (made.draft_issues[0] || made.draft_plan[0] ? undefined : "Call draft_issues or draft_plan now."),
  });

  if (draft_issues.length === 0) {
    const plan = lastOf(draft_plan);
    const text = joined([parent && `For #${parent.number}.`, planText(plan)]);
    return { what: "a refactor plan", issues: [{ title: plan.title, text }] };
  }
  const ordered = inDependencyOrder(lastOf(draft_issues).issues);
  const drafts = ordered.map((slice) => ({ title: slice.title, text: sliceText(slice, ordered, parent?.number) }));
  return { what: counted(drafts.length, "issue"), issues: drafts };
});
