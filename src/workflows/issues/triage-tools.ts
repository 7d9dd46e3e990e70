import { badReport, type Report, reportingTool } from "../../agents/tools/reporting.ts";
import { listed } from "../../platform/text.ts";
import type { Desk } from "./consult.ts";
import { type Rejection, sameTitle } from "./rejected-scope.ts";
import { rejectionReport, type Triage, triageReport } from "./reports.ts";

/** What a triage is held to. */
export interface Docket {
  /** The issues to be triaged. */
  numbers: number[];
  open: number[];
  labels: string[];
  rejected: Rejection[];
  /** The user's own words ask for something to be rejected. */
  mayReject: boolean;
}

const inputsOf = <Input>(tool: string, calls: Report[]) =>
  calls.filter((call) => call.tool === tool).map(({ input }) => input as Input);

/** What cannot be right about an outcome, in words for the agent. */
export function flawIn(triage: Triage, docket: Docket, earlier: Report[]): string | undefined {
  const { issue, outcome, labels, brief, questions, duplicateOf = 0, section = "" } = triage;
  if (!docket.numbers.includes(issue)) return `#${issue} is not among those that you were given.`;
  const unknown = labels.filter((name) => !docket.labels.some((known) => sameTitle(known, name)));
  if (unknown.length > 0) return `The repository has no label ${listed(unknown)}.`;
  if (outcome === "ready") return brief ? undefined : "ready takes a brief.";
  if (outcome === "needs-info") return questions.length > 0 ? undefined : "needs-info takes questions.";
  if (outcome === "out-of-scope") {
    const sections = [...docket.rejected, ...inputsOf<Pick<Rejection, "title">>("reject_scope", earlier)];
    return sections.some(({ title }) => sameTitle(title, section)) ? undefined : "The record has no such section.";
  }
  if (duplicateOf === issue || !docket.open.includes(duplicateOf)) return "duplicateOf must be another open issue.";
  const original = inputsOf<Triage>("triage_issue", earlier).findLast((each) => each.issue === duplicateOf);
  return original?.outcome === "duplicate" ? `#${duplicateOf} is itself a duplicate. One must stay open.` : undefined;
}

export const triageTools = (docket: Docket) => (desk: Desk) => ({
  triage_issue: reportingTool({
    description: "Gives the outcome for one issue. A later call replaces an earlier one.",
    input: triageReport,
    async answer(triage, earlier) {
      const flaw = flawIn(triage, docket, earlier);
      if (flaw) throw badReport(flaw, "Put that right, and call again.");
      await desk.requirePlaces(triage.brief?.places ?? []);
      return "Recorded.";
    },
  }),
  reject_scope: reportingTool({
    description: "Adds a section to the record of rejected scope, where the request says to reject something new.",
    input: rejectionReport,
    answer() {
      if (docket.mayReject) return "Recorded.";
      throw badReport("The user has not asked for anything to be rejected.", "Choose another outcome.");
    },
  }),
});
