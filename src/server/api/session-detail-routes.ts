import { z } from "zod";
import type { StoredEvent } from "../../agents/acp/driven.ts";
import type { Store } from "../../store/open.ts";
import { withItems } from "../../store/paging.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { viewOfChange } from "../changes/story.ts";
import { sessionNamed } from "./context.ts";
import { pageInput } from "./paging.ts";
import { route } from "./route.ts";
import { named, viewOf } from "./session-routes.ts";

const MOST_PUSHES = 200;

const forMembers = { method: "get", forSessions: false, remote: "member" } as const;

/** Each branch that it pushed to, the latest first, with the change that this is known to head. */
async function branchesOf(store: Store, { owner, id }: SessionRecord) {
  const pushes = await store.changes.pushes({ owner, session_id: id }, MOST_PUSHES);
  const byBranch = Map.groupBy(pushes, ({ connection, path, branch }) => `${connection} ${path} ${branch}`);
  return Promise.all(
    [...byBranch].map(async ([key, own]) => {
      const claimed = own.find(({ change }) => change)?.change;
      const known = claimed ? await store.changes.find(owner, claimed) : undefined;
      return { key, branch: own[0]?.branch ?? "", change: known ? viewOfChange(known) : null };
    }),
  );
}

export const sessionDetailRoutes = {
  readSession: route({
    ...forMembers,
    path: "/sessions/{name}",
    summary: "A session, with its family, its cost, the run that it works for, and the branches that it pushed to.",
    input: named,
    async handle({ name }, call) {
      const { store } = call.accounts;
      const record = await sessionNamed(call, name, { polled: true });
      const { id, family } = record;
      const [glance] = await call.hosts.glance([record], false);
      const members = await store.sessions.where({ family });
      const [node] = await store.nodes.where({ id: record.node });
      const [spending, titles, lastEvent, run, branches] = await Promise.all([
        store.usage.of(members.map((member) => member.id)),
        store.models.titles([id]),
        store.transcripts.last<StoredEvent>(id),
        store.runs.ofSession(family),
        branchesOf(store, record),
      ]);
      // An admin names the rest of somebody's family as they named this one.
      const prefix = name.slice(0, -record.name.length);
      const summaryOf = (member: SessionRecord) => {
        const view = viewOf(member, members);
        const names = { name: prefix + view.name, parent: view.parent && prefix + view.parent };
        return { ...view, ...names, id: member.id, spending: spending.get(member.id) ?? null };
      };
      const isOwn = record.owner === call.principal.owner;
      return {
        ...{ ...summaryOf(record), title: titles.get(id) ?? null, isOwn },
        branches: isOwn ? branches : branches.map((branch) => ({ ...branch, change: null })),
        /** Purser drives its agent, so it has a transcript and not a terminal. */
        driven: lastEvent !== undefined,
        /** It was resumed with a command in place of its agent. */
        runsCommand: record.state === "running" && lastEvent?.type === "ended",
        run: run && isOwn ? { id: run.id, title: run.title } : null,
        family: members.map(summaryOf).map(({ grant, ...member }) => ({ ...member, mode: grant.mode })),
        node: node?.name ?? null,
        watchdog: glance?.watchdog ?? null,
      };
    },
  }),

  readStanding: route({
    ...forMembers,
    path: "/sessions/{name}/standing",
    summary: "A session's branch, work and disk use, which take a look at its workspace.",
    input: named,
    handle: async ({ name }, call) =>
      (await call.hosts.glance([await sessionNamed(call, name, { polled: true })], true))[0] ?? { work: null },
  }),

  listRequests: route({
    ...forMembers,
    path: "/sessions/{name}/requests",
    summary: "A page of what a session was allowed and refused, newest first.",
    input: named.extend({ ...pageInput(1000), refusedOnly: z.stringbool().default(false) }),
    async handle({ name, ...query }, call) {
      const { id, owner, node, name: session } = await sessionNamed(call, name, { polled: true });
      await call.hosts.tell({ node }, (host) => host.flush());
      const page = await call.accounts.store.audit.page({ ...query, owner, session, sessionId: id });
      const items = page.items.map(({ id, time, action, target, decision, reason, flag, actor }) => ({
        ...{ id, action, target, decision, reason, flag, actor },
        time: new Date(time).toISOString(),
      }));
      return withItems(page, items);
    },
  }),
};
