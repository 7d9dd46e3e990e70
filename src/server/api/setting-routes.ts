import { z } from "zod";
import { route } from "./route.ts";

// What the dashboard's settings show. The code of each is loaded when it is first called.

const overview = { method: "get", forSessions: false, remote: "member", input: z.object({}) } as const;

export const settingRoutes = {
  listConnections: route({
    ...overview,
    path: "/connections",
    summary: "The hosts and connectors that the caller can sign in to, and the kinds of host that can be added.",
    handle: async (_, call) => (await import("../settings/connections.ts")).connectionsOf(call),
  }),

  listProfiles: route({
    ...overview,
    path: "/profiles",
    summary: "The profiles in config.toml, without the values of their variables, and the automations that use each.",
    handle: async (_, call) => (await import("../settings/profiles.ts")).profilesOf(call),
  }),

  listRepositories: route({
    ...overview,
    path: "/repositories",
    summary: "The repositories that the caller has worked in or that are watched, and what is switched on for each.",
    handle: async (_, call) => (await import("../settings/repositories.ts")).repositoriesOf(call),
  }),
};
