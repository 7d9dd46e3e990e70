import { Readable } from "node:stream";
import { z } from "zod";
import { storedEvents } from "../../agents/acp/transcript.ts";
import { notDriven } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import { agentSettings, promptSchema, turnLimitSettings } from "../../policy/agent-settings.ts";
import { otherModel, setupOf } from "./agent-start.ts";
import { type Call, sessionNamed } from "./context.ts";
import { resumeThere } from "./return-routes.ts";
import { route } from "./route.ts";
import { environment, named, viewOf } from "./session-routes.ts";

export const agentRoutes = {
  promptAgent: route({
    method: "post",
    path: "/sessions/{name}/prompt",
    summary: "Give a driven agent a further prompt. A session that has ended is resumed for it.",
    forSessions: true,
    remote: "member",
    input: named.extend({
      prompt: promptSchema,
      model: agentSettings.model,
      env: environment,
      settings: z.strictObject(turnLimitSettings).default({}),
      detach: z.boolean().default(false),
    }),
    async handle({ name, prompt, model, env, settings, detach }, call) {
      const found = await sessionNamed(call, name);
      const driven = await (await call.hosts.of(found)).agentOf(found.id);
      if (driven === undefined) throw notDriven(name);
      const choice = model ? await otherModel(call, found, driven, model) : undefined;
      const agent = { ...setupOf(call, driven), prompt, limits: settings, choice };
      const request = { env, detach, agent, command: [], settings: {}, separateErrors: true };
      const { record, notes, started, after } = await resumeThere(call, found, request);
      return { session: { ...viewOf(record, []), name }, notes, resumed: started, after };
    },
  }),

  cancelAgent: route({
    method: "post",
    path: "/sessions/{name}/cancel",
    summary: "Cancel a driven agent's turn, and the prompts that wait.",
    forSessions: true,
    remote: "member",
    input: named,
    async handle({ name }, call) {
      const record = await sessionNamed(call, name);
      const cancelled = await (await call.hosts.of(record)).cancel(record.id);
      if (!cancelled) throw notDriven(name);
      return { outcome: cancelled.outcome, ending: cancelled.ending };
    },
  }),

  readEvents: route({
    method: "get",
    path: "/sessions/{name}/events",
    summary: "A driven agent's events past a sequence number, one JSON object to a line.",
    forSessions: true,
    remote: "member",
    input: named.extend({
      after: z.coerce.number().pipe(z.int().min(0)).default(0),
      follow: z.stringbool().default(false),
    }),
    async handle({ name, after, follow }, call) {
      const { hosts, accounts } = call;
      const record = await sessionNamed(call, name).catch((error: unknown) => removedFromRun(call, name, error));
      if (typeof record === "string") return asLines(storedEvents(accounts.store.transcripts, record, after));
      const isRunning = record.state === "running";
      const last = isRunning ? undefined : await hosts.tell(record, (host) => host.closeTranscript(record.id));
      if (last === 0) throw notDriven(name);
      const events =
        follow && isRunning
          ? await (await hosts.of(record)).follow(record.id, after)
          : storedEvents(accounts.store.transcripts, record.id, after);
      return asLines(events);
    },
  }),
};

/** A run clears its sessions away, and keeps their transcripts. Gives the id of such a session, or throws `error` again. */
async function removedFromRun({ accounts: { store }, principal }: Call, name: string, error: unknown): Promise<string> {
  const isGone = error instanceof Failure && error.problem.code === "no-such-session";
  const id = isGone && principal.kind === "person" && (await store.runs.removedSession(principal.owner, name));
  if (id && (await store.transcripts.last(id))) return id;
  throw error;
}

function asLines(events: AsyncIterable<object>): Readable {
  async function* lines() {
    for await (const event of events) yield `${JSON.stringify(event)}\n`;
  }
  return Readable.from(lines());
}
