import { userInfo } from "node:os";
import { z } from "zod";
import { isAdmin, type Principal } from "../../identity/principal.ts";
import { concernsOf, SHOWN_FOR_MS } from "../dashboard/attention.ts";
import { FIRST_STEPS_KEY, firstStepsOf } from "../dashboard/first-steps.ts";
import { inboxOf } from "../dashboard/inbox.ts";
import { recordChange } from "../team/record.ts";
import { forMembers, route } from "./route.ts";
import { environment } from "./session-routes.ts";

const memberIn = (principal: Principal) => (principal.kind === "person" ? principal.member : undefined);

/** A container's user may have no name. */
function ownLogin(): string {
  try {
    return userInfo().username;
  } catch {
    return "you";
  }
}

export const dashboardRoutes = {
  openDashboard: route({
    method: "post",
    path: "/dashboard",
    summary: "Make a one-time link that signs a browser in to the dashboard on this machine.",
    forSessions: false,
    remote: "never",
    input: z.object({ env: environment }),
    handle: async ({ env }, { broker, network }) => ({ link: await broker.page.linkToEnter({ env, network }) }),
  }),

  describeViewer: route({
    method: "get",
    path: "/viewer",
    summary: "Who is calling. The role, the forge and the URL are null on one's own machine.",
    ...forMembers,
    input: z.object({}),
    async handle(_, { principal, team }) {
      const member = memberIn(principal);
      return {
        login: member?.login ?? ownLogin(),
        role: member?.role ?? null,
        connection: member?.connection ?? null,
        isAdmin: isAdmin(principal),
        serverUrl: member ? team.requireServer() : null,
      };
    },
  }),

  readInbox: route({
    method: "get",
    path: "/inbox",
    summary: "The approvals and questions that wait for the caller. An admin also gets the service account's.",
    ...forMembers,
    input: z.object({}),
    handle: (_, call) => inboxOf(call),
  }),

  readAttention: route({
    method: "get",
    path: "/attention",
    summary: "What has gone wrong in the last week and needs a person, and what is left of setting up.",
    ...forMembers,
    input: z.object({}),
    handle: async (_, call) => ({ concerns: await concernsOf(call), firstSteps: await firstStepsOf(call) }),
  }),

  dismiss: route({
    method: "post",
    path: "/attention/dismiss",
    summary: `Clear concerns from the caller's own inbox, by their keys. The key ${FIRST_STEPS_KEY} hides those.`,
    ...forMembers,
    input: z.object({ keys: z.array(z.string().max(100)).min(1).max(1000) }),
    async handle({ keys }, call) {
      const { dismissals } = call.accounts.store;
      const { owner } = call.principal;
      const shown = (await concernsOf(call)).flatMap(({ key }) => (keys.includes(key) ? [key] : []));
      await dismissals.add(owner, shown, Date.now() + SHOWN_FOR_MS);
      if (keys.includes(FIRST_STEPS_KEY)) await dismissals.add(owner, [FIRST_STEPS_KEY], Number.MAX_SAFE_INTEGER);
      return {};
    },
  }),

  listChatLinks: route({
    method: "get",
    path: "/chat-links",
    summary: "The chat users who act as the caller.",
    ...forMembers,
    input: z.object({}),
    handle: async (_, { accounts, principal }) =>
      (await accounts.store.members.chatLinks({ owner: principal.owner })).map(({ connection, chat_user, name }) => ({
        ...{ connection, name },
        user: chat_user,
      })),
  }),

  unlinkChat: route({
    method: "post",
    path: "/chat-links/remove",
    summary: "Stop a chat user from acting as the caller.",
    ...forMembers,
    input: z.object({ connection: z.string().max(500), user: z.string().max(500) }),
    async handle({ connection, user }, { accounts, principal }) {
      await accounts.store.members.unlinkChat({ owner: principal.owner, connection, chat_user: user });
      await recordChange(accounts, principal, "unlink-chat", `${user} on ${connection}`);
      return {};
    },
  }),
};
