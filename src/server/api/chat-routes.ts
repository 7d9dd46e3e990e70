import { z } from "zod";
import { isRemote } from "../../identity/principal.ts";
import { usageFailure } from "../../platform/failure.ts";
import { chatTarget } from "../chat/target.ts";
import { requireElsewhere } from "../team/connections.ts";
import type { Call } from "./context.ts";
import { forAdmins, route } from "./route.ts";

const target = z.object({ host: z.string().max(1000), provider: z.string().max(100).optional() });

const targetOf = async ({ host, provider }: z.output<typeof target>, { accounts }: Call) =>
  chatTarget(host, provider, await accounts.store.credentials.connections());

export const chatRoutes = {
  listChats: route({
    method: "get",
    path: "/chats",
    summary: "The chat services that are connected, and whether each is heard.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: (_, { chats }) => chats.connections(),
  }),

  chatOptions: route({
    method: "post",
    path: "/chats/options",
    summary: "What it takes to connect a chat service.",
    ...forAdmins,
    input: target,
    handle: async (named, call) => ({ asks: (await targetOf(named, call)).manifest.asks }),
  }),

  chatAppManifest: route({
    method: "post",
    path: "/chats/manifest",
    summary: "The manifest from which a chat service makes Purser's app.",
    ...forAdmins,
    input: target.extend({
      name: z.string().trim().min(1).max(35).default("Purser"),
      socket: z.boolean().default(true),
    }),
    async handle({ name, socket, ...named }, call) {
      const { connection, manifest } = await targetOf(named, call);
      if (!socket) call.team.requireServer();
      const host = await call.chats.hostOf(connection);
      const made = host.appManifest?.(name, socket ? undefined : call.chats.eventsUrl(connection.id));
      if (made) return made;
      throw usageFailure(`${manifest.title} takes no manifest.`, "Make a bot account, and run purser chat connect.");
    },
  }),

  connectChat: route({
    method: "post",
    path: "/chats",
    summary: "Connect a chat service, with its bot's token and whatever else it takes.",
    ...forAdmins,
    input: target.extend({
      secrets: z
        .string()
        .max(8000)
        .regex(/^[\s -~]*$/, "must be plain text"),
    }),
    async handle({ secrets, ...named }, call) {
      const { connection } = await targetOf(named, call);
      if (isRemote(call.principal)) await requireElsewhere(connection.id, "purser chat connect");
      await call.chats.connect(connection, secrets.split(/\s+/).filter(Boolean), call.principal.owner);
      return (await call.chats.connections()).filter((each) => each.connection === connection.id);
    },
  }),

  disconnectChat: route({
    method: "delete",
    path: "/chats",
    summary: "Forget a chat service's tokens, and stop hearing it.",
    ...forAdmins,
    input: target,
    async handle(named, call) {
      const { id } = (await targetOf(named, call)).connection;
      await call.chats.disconnect(id, call.principal.owner);
      return { connection: id };
    },
  }),
};
