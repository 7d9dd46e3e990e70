import { z } from "zod";
import { ABBREVIATED_ID } from "../../git/object-id.ts";
import { printable } from "../../platform/text.ts";
import { commandReport, plainPath } from "../../review/reports.ts";

// What the agents of issue work can say. The descriptions are part of their prompts.

const prose = (most: number) => z.string().trim().min(1).max(most);
const title = prose(120).refine((text) => printable(text) === text, "must be one plain line");
const points = (most: number) => z.array(prose(600)).max(most);
const criteria = points(12).min(1).describe("How to tell that it is done. Each can be checked.");
const places = z.array(plainPath).max(12).default([]).describe("Files or folders that exist, to start from.");
const labels = z.array(prose(100)).max(6).default([]);
const reproduction = commandReport.optional().describe("Fails because of the fault. Purser runs it.");

export const researchReport = z.object({
  kind: z.enum(["bug", "feature", "chore"]).describe("bug: the product does not do what it is meant to."),
  verdict: z
    .enum(["needed", "already-done", "not-reproduced", "needs-info"])
    .describe("needed: the fault is there, or the thing is missing. needs-info: nobody could act on it as it is."),
  summary: prose(3000).describe("What you found, and for a bug its cause."),
  evidence: z
    .array(z.object({ path: plainPath, line: z.int().min(1), shows: prose(300) }))
    .max(12)
    .default([]),
  reproduction,
  approach: prose(2000).optional().describe("The smallest complete answer, and what it can reuse."),
  questions: points(6).default([]).describe("For the issue's author."),
});

export const changeReport = z.object({
  title: title.describe("In the style of the repository's commit subjects."),
  description: prose(4000).describe("What was wrong or missing, and what the change does about it."),
  test: z
    .object({
      command: commandReport.shape.command.describe("Runs just the new test. For sh, at the root of the repository."),
      files: z.array(plainPath).min(1).max(50).describe("The files that hold the test and its fixtures."),
      withoutFix: z
        .string()
        .regex(ABBREVIATED_ID)
        .optional()
        .describe("Only where a file holds both test and fix: a commit on the branch that has the test alone."),
    })
    .optional()
    .describe("Required for a bug."),
  untestable: prose(600).optional().describe("For a bug that no test can show: why. The user is asked."),
});

export const givingUpReport = z.object({ reason: prose(2000) });

export const requirementsReport = z.object({
  title,
  problem: prose(3000).describe("Who has it, and what they do today."),
  solution: prose(3000).describe("As its users will see it."),
  requirements: points(30).min(1),
  decisions: points(12).default([]).describe("What the code as it is settles or constrains."),
  outOfScope: points(12).default([]),
  questions: points(12).default([]),
});

export const issuesReport = z.object({
  issues: z
    .array(
      z.object({
        ...{ title, criteria, places },
        goal: prose(2000).describe("What will be possible once it is done, and why that is wanted."),
        needs: z.array(title).max(12).default([]).describe("The titles of those in this list that must come first."),
      }),
    )
    .min(1)
    .max(20),
});

export const planReport = z.object({
  title,
  problem: prose(3000),
  outcome: prose(3000).describe("How the code will stand afterwards."),
  steps: z
    .array(z.object({ change: prose(600), check: prose(300).describe("What shows that nothing broke.") }))
    .min(2)
    .max(30),
  outOfScope: points(12).default([]),
});

export const bugReport = z.object({
  ...{ title, reproduction, places },
  steps: points(15).min(1),
  expected: prose(1000),
  actual: prose(2000),
  notReproduced: prose(1000).optional().describe("In place of a reproduction: what you tried, and what you lacked."),
});

export const duplicateReport = z.object({ issue: z.int().min(1), reason: prose(600) });

export const triageReport = z.object({
  issue: z.int().min(1),
  labels: labels.describe("To add, from the repository's own."),
  staleLabels: labels.describe("Those of its labels that no longer apply."),
  outcome: z.enum(["ready", "needs-info", "duplicate", "out-of-scope"]),
  comment: prose(2000).describe("What you found."),
  brief: z
    .object({ current: prose(1000), desired: prose(1000), criteria, places })
    .optional()
    .describe("For ready."),
  questions: points(6).default([]).describe("For needs-info."),
  duplicateOf: z.int().min(1).optional().describe("For duplicate."),
  section: title.optional().describe("For out-of-scope: the title of its section in the record."),
});

export const rejectionReport = z.object({
  title: title.describe("A few words for what is rejected, wide enough to cover the next request for it."),
  reason: prose(1000).describe("The user's reason, in a form that will last. Invent none."),
  alsoCalled: z.array(title).max(6).default([]).describe("What else people will call it."),
});

export type Research = z.output<typeof researchReport>;
export type ChangeAccount = z.output<typeof changeReport>;
export type Requirements = z.output<typeof requirementsReport>;
export type Slice = z.output<typeof issuesReport>["issues"][number];
export type Plan = z.output<typeof planReport>;
export type Bug = z.output<typeof bugReport>;
export type Triage = z.output<typeof triageReport>;
