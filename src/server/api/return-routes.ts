import { z } from "zod";
import type { Host, Launch, Resume } from "../../hosts/host.ts";
import { isRemote } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { limitSettings } from "../../policy/limits.ts";
import { pruneCaches } from "../../sessions/dependencies/prune-caches.ts";
import { pruneUndoRecords } from "../../sessions/prune.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { setupOf } from "./agent-start.ts";
import { type Call, sessionNamed, visibleSessions } from "./context.ts";
import { route } from "./route.ts";
import { environment, invocation, named, text, viewOf } from "./session-routes.ts";

/** Starts a session again where its files are. On a team's nodes it needs room, like any other. */
export async function resumeThere(call: Call, record: SessionRecord, request: Resume): Promise<Launch> {
  const { hosts, principal, network } = call;
  const resume = (host: Host) => host.resume({ principal, network }, record.id, request);
  const host = await hosts.of(record);
  const isOperators = record.node === hosts.own.node && !isRemote(principal);
  if (isOperators || record.state === "running" || principal.kind === "session") return resume(host);
  return hosts.place({ owner: record.owner, node: record.node }, resume);
}

/** The ways back into a session, which are all for a person alone. */
export const returnRoutes = {
  resumeSession: route({
    method: "post",
    path: "/sessions/{name}/resume",
    summary: "Start an ended session again, with its workspace, home and grant.",
    forSessions: false,
    remote: "member",
    input: named.extend({
      ...invocation,
      env: environment,
      settings: z.strictObject(limitSettings).default({}),
      detach: z.boolean().default(false),
    }),
    async handle({ name, ...request }, call) {
      const ended = await sessionNamed(call, name);
      const agent = await (await call.hosts.of(ended)).agentOf(ended.id);
      const again = { ...request, agent: agent === undefined ? undefined : setupOf(call, agent) };
      const { record, notes } = await resumeThere(call, ended, again);
      return { session: { ...viewOf(record, []), name }, notes };
    },
  }),

  openShell: route({
    method: "post",
    path: "/sessions/{name}/shells",
    summary: "Start a second command in a running session. Attach to it with ?shell=ID.",
    forSessions: false,
    remote: "member",
    input: named.extend(invocation),
    async handle({ name, ...request }, call) {
      const record = await sessionNamed(call, name);
      const id = await (await call.hosts.of(record)).openShell(record.id, request);
      if (id) return { id };
      const fix = `purser resume ${name} -- bash starts it again with a shell.`;
      throw new Failure({ code: "session-ended", message: `${name} has ended.`, fix });
    },
  }),

  openView: route({
    method: "post",
    path: "/sessions/{name}/view",
    summary: "A folder in which an editor can work on a session's files.",
    forSessions: false,
    remote: "never",
    input: named,
    async handle({ name }, call) {
      const record = await sessionNamed(call, name);
      return { path: await call.hosts.machineOf(record).openView(record.id) };
    },
  }),

  copyFiles: route({
    method: "post",
    path: "/sessions/{name}/copy",
    summary: "Copy a file or a folder into a session, or out of it.",
    forSessions: false,
    remote: "never",
    input: named.extend({
      direction: z.enum(["in", "out"]),
      inside: text,
      outside: text.startsWith("/"),
      force: z.boolean().default(false),
    }),
    async handle({ name, direction, ...paths }, call) {
      const record = await sessionNamed(call, name);
      return call.hosts.machineOf(record).copy(record.id, direction, paths);
    },
  }),

  prune: route({
    method: "post",
    path: "/prune",
    summary:
      "Remove the ended sessions whose work is safe elsewhere, and the undo records and package caches that are of no more use.",
    forSessions: false,
    remote: "never",
    input: z.object({
      dryRun: z.boolean().default(false),
      conversations: z.boolean().default(false),
      caches: z.boolean().default(false),
    }),
    async handle(options, call) {
      const { own } = call.hosts;
      const records = (await visibleSessions(call)).filter(({ node }) => node === own.node);
      const pruned = await own.machine.prune(records, options);
      const gone = new Set(
        records.filter(({ name }) => pruned.removed.some((each) => each.name === name)).map(({ id }) => id),
      );
      const kept = (await call.accounts.store.sessions.where({})).filter(({ id }) => !gone.has(id));
      const undoRecords = await pruneUndoRecords(call.paths.data, kept, options.dryRun);
      const cacheBytes = await pruneCaches(call.paths.data, {
        ...{ owner: call.principal.owner, all: options.caches, dryRun: options.dryRun },
        running: () => call.accounts.store.sessions.where({ state: "running" }),
      });
      return { ...pruned, undoRecords, cacheBytes };
    },
  }),
};
