import { z } from "zod";
import { FINDING_KINDS, SEVERITIES } from "./finding.ts";
import { PROBE_IDS } from "./probes/probe.ts";

// What the finder and the challenger can say. The descriptions are part of their prompts.

const prose = (most: number) => z.string().trim().min(1).max(most);
const evidence = z.string().trim().min(20, "must say what you looked at and what you saw").max(2000);

export const plainPath = z
  .string()
  .max(1000)
  .refine(
    (text) => !/(^|\/)(\.\.?|\.git|)(\/|$)|\0/i.test(text),
    "must be a plain path from the root of the repository, such as src/app.ts",
  );

export const commandReport = z.object({
  command: prose(4000)
    .refine((text) => !text.includes("\0"), "must not hold a NUL")
    .describe("For sh, at the root of the repository."),
  files: z
    .array(z.object({ path: plainPath, content: z.string().max(50_000) }))
    .max(10)
    .optional()
    .describe("Files to write first, such as a test."),
});

export const findingReport = z.object({
  path: plainPath,
  startLine: z.int().min(1),
  endLine: z.int().min(1),
  side: z
    .enum(["new", "old"])
    .default("new")
    .describe("old only for lines that the change removed, numbered as on the base."),
  severity: z.enum(SEVERITIES),
  kind: z.enum(FINDING_KINDS),
  title: prose(120).describe("The fault, in one plain sentence."),
  explanation: prose(2000).describe("What sets it off, and what goes wrong. Public."),
  exploit: prose(4000).optional().describe("How to abuse it. Never posted."),
  suggestion: z
    .string()
    .max(4000)
    .optional()
    .describe("Code to replace exactly those lines, if that is the whole fix."),
  probe: z.enum(PROBE_IDS).optional().describe("The probe that led to it."),
});

export const probeReport = z.object({
  probe: z.enum(PROBE_IDS),
  result: z.enum(["clean", "findings", "unchecked"]),
  evidence,
});

export const invariantReport = z.object({
  statement: prose(400),
  proof: z
    .enum(["ran", "traced", "assumed"])
    .describe("ran: shown with the run tool. traced: followed through the code."),
  evidence: prose(1000),
});

export const earlierReport = z.object({ id: z.string(), state: z.enum(["fixed", "open"]), evidence });

export const finishReport = z.object({
  filesRead: z
    .array(z.string().max(1000))
    .max(10_000)
    .describe("Each file of your diff whose changes you read in full."),
});

export const conclusionReport = z.object({
  finding: z.int().min(1).describe("Its number in the list."),
  conclusion: z.enum(["confirmed", "refuted", "unsettled"]),
  reason: evidence,
  severity: z.enum(SEVERITIES).optional().describe("Only if the finding's own is wrong."),
  reproduction: commandReport.optional().describe("For a confirmed finding. Purser runs it, now and after each push."),
});

export type CommandReport = z.output<typeof commandReport>;
export type FindingReport = z.output<typeof findingReport>;
export type ProbeReport = z.output<typeof probeReport>;
export type EarlierReport = z.output<typeof earlierReport>;
