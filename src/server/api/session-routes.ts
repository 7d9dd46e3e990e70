import { Readable } from "node:stream";
import { z } from "zod";
import { isRemote, LOCAL_PERSON } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { promptSchema } from "../../policy/agent-settings.ts";
import { publishedIn } from "../../policy/ports.ts";
import { runSettingsSchema, userRunSettingsSchema } from "../../policy/settings.ts";
import { terminalSizeSchema } from "../../sessions/console.ts";
import { findRegistries, reconfigureTools } from "../../sessions/dependencies/registries.ts";
import { sourceOf } from "../../sessions/folders.ts";
import { readOutputLog } from "../../sessions/output-log.ts";
import { withItems } from "../../store/paging.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { requireAllowedHosts } from "../control/member-limits.ts";
import { widenGrant } from "../control/widening.ts";
import { ownerNames } from "../team/names.ts";
import { protectionIn } from "../watchdogs.ts";
import { withAgent } from "./agent-start.ts";
import { type Call, sessionNamed, visibleSessions } from "./context.ts";
import { ownerAsked, pageInput, whoseInput, word } from "./paging.ts";
import { route } from "./route.ts";

export const named = z.object({ name: z.string() });

export const text = z.string().regex(/^[^\0]*$/, "must not hold a NUL");

export const environment = z.record(z.string(), text);

export const invocation = {
  command: z.array(text),
  terminal: terminalSizeSchema.optional(),
  separateErrors: z.boolean().default(false),
};

export function viewOf(record: SessionRecord, all: SessionRecord[]) {
  const { name, state, command, grant, identity, exitCode } = record;
  const time = (at: number | null) => (at === null ? null : new Date(at).toISOString());
  return {
    ...{ name, state, command, grant, identity, exitCode },
    parent: all.find(({ id }) => id === record.parent)?.name ?? null,
    workbench: sourceOf(record).root,
    startedAt: time(record.startedAt),
    endedAt: time(record.endedAt),
  };
}

export type SessionView = ReturnType<typeof viewOf>;

/** For a page's worth. Somebody else's session is named as an admin names it: `login/name`. */
async function listed(call: Call, records: SessionRecord[], standing: boolean) {
  const { store } = call.accounts;
  const { principal } = call;
  const { owner } = principal;
  const ids = records.map(({ id }) => id);
  // To a session, its own children are at the top.
  const parents = records.flatMap(({ parent }) =>
    parent && !(principal.kind === "session" && parent === principal.session) ? parent : [],
  );
  await call.meter.settled();
  const [spending, titles, names, logins] = await Promise.all([
    store.usage.of(ids),
    store.models.titles(ids),
    store.sessions.names(parents),
    records.some((record) => record.owner !== owner) ? ownerNames(store) : undefined,
  ]);
  const standings = standing ? await call.runner.standings.of(records) : [];
  return records.map((record, index) => {
    const prefix = record.owner === owner ? "" : `${logins?.get(record.owner)}/`;
    const parent = names.get(record.parent ?? "");
    return {
      ...viewOf(record, []),
      name: prefix + record.name,
      parent: parent === undefined ? null : prefix + parent,
      ...standings[index],
      title: titles.get(record.id) ?? null,
      spending: spending.get(record.id) ?? null,
      watchdog: protectionIn(call, record),
    };
  });
}

export const sessionRoutes = {
  startSession: route({
    method: "post",
    path: "/sessions",
    summary: "Start a session. From inside one, start a child.",
    forSessions: true,
    remote: "never",
    input: z.object({
      cwd: text.startsWith("/"),
      env: environment,
      ...invocation,
      settings: userRunSettingsSchema,
      name: z.string().optional(),
      profile: z.string().optional(),
      prompt: promptSchema.optional(),
      accept: z.union([z.string(), z.boolean()]).default(false),
      detach: z.boolean().default(false),
      canAsk: z.boolean().default(false),
    }),
    async handle(request, call) {
      const { runner, principal, network } = call;
      const { record, notes } = await runner.start({ principal, network }, await withAgent(call, request));
      return { session: viewOf(record, []), notes };
    },
  }),

  listSessions: route({
    method: "get",
    path: "/sessions",
    summary:
      "A page of sessions, newest first. With standing, also each one's branch, work and disk use. An admin sees the whole team's with all, or one member's.",
    forSessions: true,
    remote: "member",
    input: z.object({
      ...pageInput(1000),
      ...whoseInput,
      standing: z.stringbool().default(false),
      state: z.enum(["running", "ended", "interrupted"]).optional(),
      family: word.optional(),
    }),
    async handle({ standing, family, ...query }, call) {
      const { principal } = call;
      const owner = await ownerAsked(call, query);
      const relative = family === undefined ? undefined : await sessionNamed(call, family);
      const below = principal.kind === "session" ? await visibleSessions(call) : undefined;
      const page = await call.accounts.store.sessions.page({
        ...query,
        owner: relative?.owner ?? owner,
        family: (relative ?? below?.[0])?.family,
        among: below?.map(({ id }) => id),
        // The operator's sessions are of this machine's own checkouts.
        exceptOwner: isRemote(principal) ? LOCAL_PERSON.owner : undefined,
      });
      return withItems(page, await listed(call, page.items, standing));
    },
  }),

  stopSession: route({
    method: "post",
    path: "/sessions/{name}/stop",
    summary: "End a session and its children, and keep their work.",
    forSessions: true,
    remote: "member",
    input: named,
    handle: async ({ name }, call) => ({ ending: await call.runner.stop((await sessionNamed(call, name)).id) }),
  }),

  removeSession: route({
    method: "delete",
    path: "/sessions/{name}",
    summary: "Remove a session. Work that exists nowhere else is removed only by force.",
    // A child's work is the user's to throw away, not its parent's.
    forSessions: false,
    remote: "member",
    input: named.extend({ force: z.stringbool().default(false) }),
    async handle({ name, force }, call) {
      const { runner } = call;
      const { id } = await sessionNamed(call, name);
      await runner.inTurn(id, async () => {
        const [record] = await call.accounts.store.sessions.where({ id });
        if (record && !force) await requireNothingToLose(call, record);
        await runner.stop(id);
        await runner.remove(id);
      });
      return { removed: name };
    },
  }),

  widenGrant: route({
    method: "post",
    path: "/sessions/{name}/grant",
    summary: "Widen a running session's grant.",
    forSessions: false,
    remote: "member",
    input: named.extend({
      settings: runSettingsSchema.pick({
        repo: true,
        branch: true,
        allow: true,
        use: true,
        capability: true,
        model_feature: true,
        mode: true,
        publish: true,
        host_port: true,
      }),
    }),
    async handle({ name, settings }, call) {
      const record = await sessionNamed(call, name);
      await requireAllowedHosts(call.accounts.store, record.owner, settings);
      const live = call.runner.live(record.id);
      const source = sourceOf(record);
      const remote = live?.host.remotes.find((each) => each.name === source.workbenchRemote);
      const found = live ? await findRegistries(settings.allow, live.host.env, source.root) : [];
      const registries = { found, network: live?.host.network ?? call.network };
      // First, so that a busy port leaves the grant as it was.
      const unpublish = await live?.ports.add(publishedIn([], settings.publish) ?? []);
      const widening = widenGrant(call.accounts, call.broker.approvals, record.id, settings, remote, registries);
      widening.catch(() => unpublish?.());
      const grant = await widening;
      await call.runner.sync();
      if (live) await reconfigureTools(live.access, call.runner.folders(record.id).home, found);
      return { grant };
    },
  }),

  readLog: route({
    method: "get",
    path: "/sessions/{name}/log",
    summary: "A session's output so far.",
    forSessions: true,
    remote: "member",
    input: named,
    handle: async ({ name }, call) =>
      Readable.from([readOutputLog(call.runner.folders((await sessionNamed(call, name)).id).log)]),
  }),
};

async function requireNothingToLose({ runner }: Call, record: SessionRecord): Promise<void> {
  const { name, state } = record;
  if (state === "running") {
    throw new Failure({
      code: "session-running",
      message: `${name} is still running.`,
      fix: `End it with purser stop ${name}, or add --force.`,
    });
  }
  const work = await runner.survey(record);
  if (!work.unsaved) return;
  throw new Failure({
    code: "work-unsaved",
    message: [`${name} holds work that exists nowhere else:`, ...work.lines.map((line) => `  ${line}`)].join("\n"),
    fix: `Bring it back with purser apply ${name}, or throw it away with purser rm --force ${name}.`,
  });
}
