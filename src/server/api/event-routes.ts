import { z } from "zod";
import { isAdmin } from "../../identity/principal.ts";
import type { StoredEvent } from "../../roles/events.ts";
import { refOf } from "../../roles/numbering.ts";
import type { InboxRow } from "../../store/inbox.ts";
import { nameOfEvent } from "../../workflows/automations/event-names.ts";
import { eventOf } from "../events/dispatcher.ts";
import { noSuchEvent } from "../events/inbox.ts";
import type { Call } from "./context.ts";
import { route } from "./route.ts";

const STATES = ["pending", "done", "set-aside", "duplicate", "ignored"] as const;

const LONGEST_PAGE = 1000;

/** What an event is about, in a line. It is others' text. */
function subjectOf(event: StoredEvent): string | null {
  if ("change" in event) return `${refOf(event.topic)} ${event.change.title}`;
  if ("issue" in event) return `${refOf(event.topic)} ${event.issue.title}`;
  if ("topic" in event) return refOf(event.topic);
  return "branch" in event ? event.branch : "check" in event ? event.check.name : null;
}

function viewOf(row: InboxRow) {
  const { id, connection, type, repository, via, state, failures, reason, time } = row;
  const event = eventOf(row);
  return {
    ...{ id, connection, type, repository, via, state, failures, reason, time: new Date(time).toISOString() },
    /** What an automation calls it. */
    name: event ? nameOfEvent(event) : null,
    subject: event ? subjectOf(event) : null,
  };
}

export type EventView = ReturnType<typeof viewOf>;

/** What belongs to no repository, such as a chat message, is for admins alone. Each repository is asked about once. */
function visibility({ team, principal }: Call): (row: InboxRow) => Promise<boolean> {
  const answers = new Map<string, Promise<boolean>>();
  return async ({ connection, repository }) => {
    if (isAdmin(principal) || repository === null) return isAdmin(principal);
    const name = `${connection}/${repository}`;
    const answer = answers.get(name) ?? team.canRead(principal, { connection, path: repository });
    answers.set(name, answer);
    return answer;
  };
}

/** An event that the caller may not see is one that does not exist. */
export async function visibleEvent(call: Call, id: string) {
  const found = await call.events.find(id);
  if (await visibility(call)(found.row)) return found;
  throw noSuchEvent(id);
}

export const eventRoutes = {
  listEvents: route({
    method: "get",
    path: "/events",
    summary: "One page of accepted deliveries and polled events, newest first. `before` takes the last page's `next`.",
    forSessions: false,
    remote: "member",
    input: z.object({
      state: z.enum(STATES).optional(),
      limit: z.coerce.number().int().min(1).max(LONGEST_PAGE).default(LONGEST_PAGE),
      before: z.coerce.number().int().optional(),
    }),
    async handle({ state, limit, before }, call) {
      const rows = await call.accounts.store.inbox.newest(state ? { state } : {}, limit, before);
      const mayBeSeen = visibility(call);
      const events: EventView[] = [];
      for (const row of rows) if (await mayBeSeen(row)) events.push(viewOf(row));
      return { events, next: rows.length === limit ? rows.at(-1)?.sequence : undefined };
    },
  }),

  showEvent: route({
    method: "get",
    path: "/events/{id}",
    summary: "What became of one delivery, and the event as subscribers get it.",
    forSessions: false,
    remote: "member",
    input: z.object({ id: z.string() }),
    async handle({ id }, call) {
      const { row, event } = await visibleEvent(call, id);
      return { ...viewOf(row), event };
    },
  }),

  retryEvent: route({
    method: "post",
    path: "/events/{id}/retry",
    summary: "Hand out again an event that was set aside.",
    forSessions: false,
    remote: "admin",
    input: z.object({ id: z.string() }),
    async handle({ id }, { events }) {
      await events.retry((await events.find(id)).row);
      return { id };
    },
  }),

  pollNow: route({
    method: "post",
    path: "/polls",
    summary: "Poll every watched repository now.",
    forSessions: false,
    remote: "admin",
    input: z.object({}),
    async handle(_input, { hooks: { poller } }) {
      const outcomes = [];
      for (const row of await poller.polled())
        outcomes.push({ connection: row.connection, repository: row.repository, ...(await poller.poll(row)) });
      return outcomes;
    },
  }),
};
