import { z } from "zod";
import type { Glance, Host } from "../../hosts/host.ts";
import { isRemote, LOCAL_PERSON } from "../../identity/principal.ts";
import { promptSchema } from "../../policy/agent-settings.ts";
import { publishedIn } from "../../policy/ports.ts";
import { runSettingsSchema, userRunSettingsSchema } from "../../policy/settings.ts";
import { terminalSizeSchema } from "../../sessions/console.ts";
import type { FoundRegistry } from "../../sessions/dependencies/registries.ts";
import { sourceOf } from "../../sessions/folders.ts";
import { withItems } from "../../store/paging.ts";
import type { SessionRecord } from "../../store/sessions.ts";
import { onlyOnOwnMachine, requireAllowedHosts } from "../control/member-limits.ts";
import { widenGrant } from "../control/widening.ts";
import { ownerNames } from "../team/names.ts";
import { withAgent } from "./agent-start.ts";
import { type Call, callingSession, sessionNamed, visibleSessions } from "./context.ts";
import { ownerAsked, pageInput, whoseInput, word } from "./paging.ts";
import { route } from "./route.ts";
import { noteOn } from "./upload-notes.ts";

export const named = z.object({ name: z.string() });

export const text = z.string().regex(/^[^\0]*$/, "must not hold a NUL");

export const environment = z.record(z.string(), text);

export const uploadAt = z.object({ node: z.string().max(100), id: z.string().max(100) });

/** Its path is only ever shown. */
export const repositoryFile = z.object({ path: z.string().max(4096), base64: z.base64().max(400_000) });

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
  const glances = await call.hosts.glance(records, standing);
  const [spending, titles, names, logins] = await Promise.all([
    store.usage.of(ids),
    store.models.titles(ids),
    store.sessions.names(parents),
    records.some((record) => record.owner !== owner) ? ownerNames(store) : undefined,
  ]);
  return records.map((record, index) => {
    const prefix = record.owner === owner ? "" : `${logins?.get(record.owner)}/`;
    const parent = names.get(record.parent ?? "");
    return {
      ...(glances[index] as Glance),
      ...viewOf(record, []),
      name: prefix + record.name,
      parent: parent === undefined ? null : prefix + parent,
      title: titles.get(record.id) ?? null,
      spending: spending.get(record.id) ?? null,
    };
  });
}

export const sessionRoutes = {
  startSession: route({
    method: "post",
    path: "/sessions",
    summary: "Start a session. From inside one, start a child. From another machine, start from an upload.",
    forSessions: true,
    remote: "member",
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
      sent: uploadAt.extend({ repositoryFile: repositoryFile.optional() }).optional(),
    }),
    async handle(request, call) {
      const { hosts, principal, network } = call;
      const upload = principal.kind === "person" ? request.sent : undefined;
      const sent = upload && { ...upload, workbench: (await noteOn(call, upload)).workbench };
      if (!sent && call.standpoint) throw onlyOnOwnMachine("A session with no upload");
      const startOn = async (host: Host) =>
        host.start({ principal, network }, await withAgent(call, host, { ...request, sent }));
      // A family runs on one node.
      const { record, notes } = await (sent
        ? hosts.place({ owner: principal.owner, node: sent.node }, startOn)
        : startOn((await callingSession(call))?.host ?? hosts.own.host));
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
    handle: async ({ name }, call) => call.hosts.stop((await sessionNamed(call, name)).id),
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
      await call.hosts.remove(await sessionNamed(call, name), force);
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
      const { accounts, broker, hosts } = call;
      const live = await hosts.live(record.id);
      const remote = live?.remotes.find((each) => each.name === sourceOf(record).workbenchRemote);
      const widen = (found: FoundRegistry[]) =>
        widenGrant(accounts, broker.approvals, record.id, settings, remote, {
          found,
          network: live?.network ?? call.network,
        });
      const published = publishedIn([], settings.publish) ?? [];
      // Elsewhere there are no package tools of the user's to read, and no ports of theirs.
      const isElsewhere = record.node !== hosts.own.node && published.length === 0 && !settings.host_port;
      const grant = isElsewhere
        ? await widen([])
        : await hosts.machineOf(record).widen(record.id, { allow: settings.allow, published }, widen);
      if (isElsewhere) await hosts.sync();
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
    async handle({ name }, call) {
      const record = await sessionNamed(call, name);
      return (await call.hosts.of(record)).log(record.id);
    },
  }),
};
