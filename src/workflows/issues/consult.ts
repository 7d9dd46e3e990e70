import { badReport, type ReportingTools, type Reports } from "../../agents/tools/reporting.ts";
import { Failure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import type { RunSettings } from "../../policy/settings.ts";
import { fencing, joined } from "../../review/briefs.ts";
import { outcomeOfRun } from "../../review/decide.ts";
import type { Reproduction } from "../../review/finding.ts";
import type { CommandReport } from "../../review/reports.ts";
import { type Runner, told } from "../../review/tools.ts";
import type { Delivery } from "../delivery/task.ts";
import rules from "../prompts/issue-rules.md" with { type: "text" };
import { agentTurn } from "../steps/agent-turn.ts";
import { runCommand } from "../steps/command.ts";
import { journalOf } from "../steps/records.ts";
import { withRunner } from "../steps/runner.ts";
import { inScene, type Scene } from "../steps/scene.ts";
import { grantsAt } from "../steps/work.ts";
import { contentAt, type Ground, type Listed, type Thread } from "./ground.ts";

const REPRODUCTION_MINUTES = 5;
const MOST_LISTED = 500;

/** What a tool can check a report against, while the agent can still put it right. */
export interface Desk {
  /** Refuses a path, or a line of one, that the default branch does not have. */
  requirePlaces(places: (string | { path: string; line: number })[]): Promise<void>;
  /** Runs the command, and refuses it unless it ends as wanted. Returns what to tell the agent. */
  requireThatIt(wanted: "fails" | "passes", command: CommandReport): Promise<string>;
}

export interface Consultation<Tools extends ReportingTools> {
  /** Names the step and its session. */
  name: string;
  prompt: string;
  /** Where the profile sets none. */
  limits?: Pick<RunSettings, "max_steps" | "max_minutes">;
  /** Other people's text, under headings. */
  evidence: Record<string, string>;
  tools(desk: Desk): Tools;
  /** What the agent has yet to report, in words for it. */
  owed(reports: Reports<Tools>): string | undefined;
}

export function threadEvidence(thread: Thread | undefined): Record<string, string> {
  if (!thread) return {};
  const { number, title, state, author, labels, text, comments } = thread;
  const by = ({ login }: Thread["author"]) => `by ${login ?? "a deleted account"}`;
  const said = comments.map((comment) => `Comment ${by(comment.author)}:\n${comment.text}`);
  const heading = `${title}\n${state}, ${by(author)}, labelled ${JSON.stringify(labels)}`;
  return { [`Issue ${number}`]: joined([heading, text, ...said]) };
}

export const listEvidence = (open: Listed[]) => ({
  "The newest open issues": open
    .slice(0, MOST_LISTED)
    .map(({ number, title, labels }) => `#${number} ${title}${labels.length > 0 ? ` ${JSON.stringify(labels)}` : ""}`)
    .join("\n"),
});

/** The user's words, and then everyone else's, fenced. */
export function briefOf({ task }: Delivery, evidence: Record<string, string>): string {
  const fence = fencing();
  const fenced = Object.entries(evidence).map(([heading, text]) => fence(heading, text));
  return joined([`# The request\n\n${task.request}`, ...fenced]);
}

/** Has an agent study the default branch and report. It can write nowhere, and its workspace is thrown away. */
export function consult<Tools extends ReportingTools>(
  run: Delivery,
  ground: Ground,
  { name, prompt, limits, evidence, tools, owed }: Consultation<Tools>,
): Promise<Reports<Tools>> {
  const brief = briefOf(run, { ...evidence, "The record of rejected scope": ground.record ?? "" });
  return inScene(run, name, async (scene) => {
    const { agent, identity } = await grantsAt(scene, ground);
    const grant = { ...limits, ...agent };
    const { session, outcome, reports } = await withRunner(
      scene,
      (inner, command) => reproduceIn(inner, ground, ground.start, command),
      (runner) =>
        agentTurn(scene, {
          session: { name, grant, identity, repository: ground.repository, commit: ground.start, role: "running" },
          prompt: joined([prompt, rules, brief]),
          tools: tools(deskOf(scene, ground, runner)),
          reminder: owed,
        }),
    );
    if (!owed(reports)) return reports;
    // Otherwise a retry would be answered with this same turn.
    await journalOf(scene, scene.step.key).clear();
    if ("problem" in outcome) throw new Failure(outcome.problem);
    const message = `The agent ${outcome.kind === "cancelled" ? "was cancelled" : "ended its turn"} before it had reported. Nothing was published.`;
    throw new Failure({ code: "no-report", message, fix: `purser transcript ${session} shows what it did.` });
  });
}

function deskOf(scene: Scene, ground: Ground, runner: Runner): Desk {
  return {
    async requirePlaces(places) {
      for (const place of places) {
        const { path, line } = typeof place === "string" ? { path: place, line: 0 } : place;
        const content = await contentAt(scene, ground.start, path);
        if (content === undefined) throw badReport(`There is no ${printable(path)}.`, "Correct the path.");
        const lines = content ? content.replace(/\n$/, "").split("\n").length : 0;
        if (line > lines) throw badReport(`${printable(path)} has no line ${line}.`, "Correct the number.");
      }
    },
    async requireThatIt(wanted, command) {
      const ran = await runner(command);
      if (outcomeOfRun(ran) === wanted) return `Recorded. ${told(ran)}`;
      throw badReport(`That does not bear you out. ${told(ran)}`, `Give a command that ${wanted}, or think again.`);
    },
  };
}

export async function reproduceIn(
  scene: Scene,
  ground: Ground,
  commit: string,
  { command, files }: Pick<Reproduction, "command" | "files">,
): Promise<Reproduction> {
  const { command: grant } = await grantsAt(scene, ground);
  const wanted = { repository: ground.repository, commit, grant, command, files, minutes: REPRODUCTION_MINUTES };
  return { ...(await runCommand(scene, wanted)), files };
}

/** What Purser saw when it ran a reported reproduction, from its record. It goes in the report. */
export async function observed(run: Delivery, ground: Ground, reported: CommandReport | undefined) {
  if (!reported) return undefined;
  const ran = await inScene(run, "reproduce", (scene) =>
    withRunner(
      scene,
      (inner, command) => reproduceIn(inner, ground, ground.start, command),
      (runner) => runner(reported),
    ),
  );
  run.log.ran(ran);
  return ran;
}

/** For a tool that may be called again to correct itself. `consult` has made sure that it was called. */
export function lastOf<Report>(calls: Report[]): Report {
  const last = calls.at(-1);
  if (last === undefined) throw new Error("a consultation returned without its report");
  return last;
}
