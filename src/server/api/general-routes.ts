import { z } from "zod";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { withItems } from "../../store/paging.ts";
import { alreadyServed } from "../daemon-lock.ts";
import { protectionChecks, runChecks } from "../doctor.ts";
import { ownerNames } from "../team/names.ts";
import { callingSession, visibleSessions } from "./context.ts";
import { ownerAsked, pageInput, whoseInput, word } from "./paging.ts";
import { route } from "./route.ts";
import { environment, viewOf } from "./session-routes.ts";

export const generalRoutes = {
  listAudit: route({
    method: "get",
    path: "/audit",
    summary: "A page of decisions, newest first. An admin sees the whole team's with all, or one member's.",
    forSessions: false,
    remote: "member",
    input: z.object({
      ...pageInput(10_000),
      ...whoseInput,
      session: word.optional(),
      refusedOnly: z.stringbool().optional(),
      decision: z.enum(["allow", "refuse", "ask"]).optional(),
      action: word.optional(),
    }),
    async handle(query, call) {
      const { store } = call.accounts;
      await call.hosts.flush(call.principal.owner);
      const page = await store.audit.page({ ...query, owner: await ownerAsked(call, query) });
      const names = query.all || query.member !== undefined ? await ownerNames(store) : undefined;
      const entries = page.items.map(({ id, owner, time, session, action, target, decision, reason, flag, actor }) => ({
        time: new Date(time).toISOString(),
        ...{ session, action, target, decision, reason, flag, actor, id },
        ...(names && { member: names.get(owner) }),
      }));
      return withItems(page, entries);
    },
  }),

  describeSelf: route({
    method: "get",
    path: "/self",
    summary: "The calling session's grant, and what it has been refused.",
    forSessions: true,
    remote: "never",
    input: z.object({}),
    async handle(_, call) {
      const live = await callingSession(call);
      if (!live) throw usageFailure("The caller is not a session.", "Use purser sessions.");
      const { id } = live.record;
      await live.host.flush();
      return {
        spending: (await call.accounts.store.usage.of({ id })).get(id) ?? null,
        session: viewOf(live.record, []),
        refusals: live.refusals,
      };
    },
  }),

  runChecks: route({
    method: "post",
    path: "/doctor",
    summary: "Check this machine by starting a real sandbox.",
    forSessions: false,
    remote: "never",
    input: z.object({ env: environment }),
    handle: async ({ env }, call) => [
      ...(await runChecks(call.paths, call.accounts.config, call.hosts.own.backend, env)),
      ...(await protectionChecks(call.hosts, await visibleSessions(call))),
    ],
  }),

  stopDaemon: route({
    method: "post",
    path: "/daemon/stop",
    summary: "End the daemon. By force, end its sessions first; their work is kept.",
    forSessions: false,
    remote: "never",
    input: z.object({ force: z.boolean().default(false), makeWay: z.boolean().default(false) }),
    async handle({ force, makeWay }, { hosts, laptop, runs, team, shutDown }) {
      const busy = hosts.own.busy + laptop.busy;
      if (makeWay && team.publicUrl) throw alreadyServed();
      if (busy > 0 && !force) {
        throw new Failure({
          code: "sessions-running",
          message: `${busy} ${busy === 1 ? "session is" : "sessions are"} running.`,
          fix: `End them with purser stop, or ${makeWay ? "run purser daemon stop" : "add"} --force. Their work is kept either way.`,
        });
      }
      const runsPending = await runs.pending();
      shutDown();
      return { pid: process.pid, runsPending };
    },
  }),
};
