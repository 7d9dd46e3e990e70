import type { WriteTool } from "../../agents/tools/write-inputs.ts";
import { Failure } from "../../platform/failure.ts";
import type { StoredEvent } from "../../roles/events.ts";
import type { Write } from "../steps/write.ts";
import { type Automation, blocksOf } from "./definition.ts";
import { connectionOf, sourceOf } from "./event-names.ts";

// Purser marks the text that it posts. A label or a push carries no mark, so those are known by Purser's record of its
// writes. What that cannot show, such as a connector's echo or two automations that answer each other, is held to a rate.

const HOUR_MS = 60 * 60_000;
const MOST_IN_AN_HOUR = { topic: 30, place: 120 };

/** These can push, label or open something. */
const ON_FORGE = ["forge", "do", "prompt"];

/** Whether it writes to where it listens. */
export function mayHearItself(automation: Automation): boolean {
  const called = blocksOf(automation, "call").map(({ fields }) => connectionOf(String(fields.call)));
  const writesToForge = blocksOf(automation).some(({ name }) => ON_FORGE.includes(name));
  return automation.on.events.some((name) =>
    sourceOf(name) === "forge" ? writesToForge : called.includes(connectionOf(name)),
  );
}

/** What an automation opens is a new topic each time, so it is counted by the place where it is on. */
export function opensTopics(automation: Automation): boolean {
  const opens = blocksOf(automation).some(({ name, fields }) => name === "do" || fields.forge === "open_change");
  return opens && automation.on.events.includes("change.opened");
}

/** The tool that raises each event. */
export const RAISED_BY: Partial<Record<StoredEvent["type"], WriteTool>> = {
  ...{ "change.labeled": "label", "issue.labeled": "label", "change.retargeted": "retarget" },
  ...{ "change.ready": "set_draft", "change.drafted": "set_draft", "change.closed": "close_change" },
  ...{ "issue.closed": "close_issue", "issue.reopened": "reopen_issue", "change.opened": "open_change" },
};

/** Whether this write, in the event's repository, is one that raises it. */
export function raises(write: Write, event: StoredEvent): boolean {
  if (write.tool !== RAISED_BY[event.type] || !("topic" in event)) return false;
  if (write.tool === "open_change") return "change" in event && event.change.head.branch === write.input.branch;
  if (write.on?.number !== event.topic.number || write.on.kind !== event.topic.kind) return false;
  if (write.tool === "set_draft") return write.input.draft === (event.type === "change.drafted");
  if (write.tool !== "label" || !("label" in event)) return true;
  return write.input.names.some((name) => name.toLowerCase() === event.label.toLowerCase());
}

/** The key of an event that started a run, and when. */
export type Start = [event: string, time: number];

/** The last hour's starts, with this one. Throws if that is too many. The same event is counted once. */
export function withStart(earlier: Start[], [event, now]: Start, per: keyof typeof MOST_IN_AN_HOUR): Start[] {
  const recent = earlier.filter(([key, time]) => key !== event && now - time < HOUR_MS);
  if (recent.length < MOST_IN_AN_HOUR[per]) return [...recent, [event, now]];
  throw new Failure({
    code: "too-often",
    message: `It has run ${recent.length} times here in an hour, and may be setting itself off.`,
    fix: "Filter out its own doing, by the event's actor or label. purser events retry takes this event up again.",
  });
}
