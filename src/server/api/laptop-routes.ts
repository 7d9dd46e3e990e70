import { z } from "zod";
import { usageFailure } from "../../platform/failure.ts";
import { userRunSettingsSchema } from "../../policy/settings.ts";
import { readRepositoryFile } from "../../sessions/repository-file.ts";
import { inspectSource } from "../../workspace/source.ts";
import { requireNothingOfTheMachine } from "../control/member-limits.ts";
import { settingsIn } from "../control/settings-layers.ts";
import { parseServerUrl } from "../team/address.ts";
import { withAgent } from "./agent-start.ts";
import { route } from "./route.ts";
import { environment, repositoryFile, sessionRoutes, text, viewOf } from "./session-routes.ts";

const { command, terminal, separateErrors, settings, name, profile, prompt, accept, detach } =
  sessionRoutes.startSession.input.shape;

/** The two steps of `purser run --here`: the first is to the user's own daemon, and the second to the server. */
export const laptopRoutes = {
  linkLaptop: route({
    method: "post",
    path: "/laptop",
    summary:
      "Link this machine to a server as its user's own node. With start, enrol it, and get a ticket for one session.",
    forSessions: false,
    remote: "never",
    input: z.object({
      server: z.string(),
      key: z.string().regex(/^\w+$/).optional(),
      env: environment,
      start: z.object({ cwd: text.startsWith("/"), settings: userRunSettingsSchema }).optional(),
    }),
    async handle({ server, key, env, start }, { laptop, network }) {
      const own = start && { cwd: start.cwd, settings: { env: start.settings.env, carry: start.settings.carry } };
      const file = start && (await readRepositoryFile((await inspectSource(start.cwd, env)).root));
      // It could be a link to any file of the user's, so it leaves only if it holds settings and nothing else.
      settingsIn(file);
      return {
        ...(await laptop.link({ server: parseServerUrl(server), key, env, network }, own)),
        repositoryFile: file,
      };
    },
  }),

  startOnLaptop: route({
    method: "post",
    path: "/nodes/{node}/sessions",
    summary: "Start the session that the caller's own machine has given a ticket for.",
    forSessions: false,
    remote: "member",
    input: z.object({
      ...{ node: z.string(), ticket: z.uuid(), repositoryFile: repositoryFile.optional() },
      ...{ command, terminal, separateErrors, settings, name, profile, prompt, accept, detach },
    }),
    async handle({ node, ticket, repositoryFile, ...request }, call) {
      const { accounts, hosts, principal, network, team } = call;
      const { owner } = principal;
      requireNothingOfTheMachine(request.settings);
      if ((await accounts.store.nodes.where({ id: node, owner })).length === 0)
        throw usageFailure("That is no machine of yours.", "Run purser run --server URL --here on one.");
      const { record, notes } = await hosts.place({ owner, node }, async (host) => {
        // A profile in its purser.toml may name the agent.
        const asked = { ...request, ...team.place, sent: { id: ticket, repositoryFile } };
        return host.start(
          { principal, network },
          { ...(await withAgent(call, host, asked)), sent: undefined, here: ticket },
        );
      });
      return { session: viewOf(record, []), notes };
    },
  }),
};
