import { SERVICE_OWNER } from "../../identity/principal.ts";
import { type Problem, sentenceOf } from "../../platform/failure.ts";
import { MENTION } from "../../policy/summons.ts";
import { codeSpan, fitting, oneLine, prose } from "../../review/publish/markdown.ts";
import type { RunEvent } from "../../store/runs.ts";
import type { Entry, Report } from "../delivery/logbook.ts";
import { forOnlookers } from "../engine/failures.ts";
import type { Started } from "./subject.ts";

// Pure: what is said on a change or an issue. Anyone who can read that can read these.

const ROOM = { line: 300, found: 6000, section: 8000 };

export const HELP = `Start a comment with \`${MENTION}\`, then say what you want:

- \`review\`
- \`fix this\`
- \`stop\`
- any other request that \`purser do\` takes, such as \`what is left?\` or \`merge when green\``;

/** A server shows the service account's runs and approvals only to a command that acts as it. */
const commandFor = ({ owner }: Started, words: string) =>
  `\`purser ${owner === SERVICE_OWNER ? "service " : ""}${words}\``;

export const problemText = (problem: Problem) => prose(sentenceOf(forOnlookers(problem)), 2000);

export function startText({ id, work }: Started): string {
  return `Started ${work}, as run ${codeSpan(id)}. \`${MENTION} stop\` ends it.`;
}

export function stopText(titles: string[]): string {
  if (titles.length === 0) return "Nothing is under way here.";
  return `Stopped: ${titles.map((title) => oneLine(title, ROOM.line)).join("; ")}. Any work is kept.`;
}

/** What is to be approved, or was asked, is shown only to whoever may answer. */
export function waitText(started: Started, event: RunEvent, link: string | undefined): string | undefined {
  const { id } = started;
  if (event.type === "question")
    return `Run ${codeSpan(id)} has a question. ${commandFor(started, `runs follow ${id}`)} asks it.`;
  if (event.type !== "approval") return undefined;
  const command = commandFor(started, `approve ${event.id}`);
  return `Run ${codeSpan(id)} waits for an approval: ${link ? `${link}, or ${command}` : command}.`;
}

const firstLine = ({ text }: Entry) => `- ${oneLine(text.split("\n", 1)[0] ?? "", ROOM.line)}`;

function section(heading: string, items: string[], separator = "\n"): string[] {
  return items.length > 0 ? [`**${heading}**\n\n${fitting(items, ROOM.section, separator)}`] : [];
}

/** A text whose approval was denied, and what a command printed, stay out of it. */
export function reportText(started: Started, { summary, found, changed, ran, notDone, verdict }: Report) {
  const commands = ran.map(({ command, exitCode, commit }) => `- ${codeSpan(command)}: exit ${exitCode} at ${commit}`);
  const reasons = verdict?.change?.state === "open" ? verdict.reasons : [];
  const details = [
    ...section(
      "Found",
      found.map(({ text }) => prose(text, ROOM.found)),
      "\n\n",
    ),
    ...section("Changed", changed.map(firstLine)),
    ...section("Ran", commands),
    ...section("Not done", notDone.map(firstLine)),
  ];
  return [
    oneLine(summary, 1000),
    ...(started.isOpenBook ? details : []),
    ...section(
      "Gate",
      reasons.map(({ message }) => firstLine({ text: message })),
    ),
    `${commandFor(started, `runs show ${started.id}`)} has the whole report.`,
  ].join("\n\n");
}
