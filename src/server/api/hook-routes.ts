import { z } from "zod";
import { usageFailure } from "../../platform/failure.ts";
import { printable } from "../../platform/text.ts";
import { lowerCaseName } from "../../policy/settings.ts";
import type { HookKey } from "../../store/hooks.ts";
import { repositoryFor } from "../control/change-refs.ts";
import { standpointAt } from "../control/standpoint.ts";
import { UNREADABLE } from "../events/poller.ts";
import type { Call } from "./context.ts";
import { deliveryUrl } from "./protocol.ts";
import type { PublicRoute } from "./public-routes.ts";
import { route } from "./route.ts";

/** A REPO, or with no slash in it the name of a connection or of a custom hook. */
const targeted = z.object({
  target: z.string().trim().min(1).max(500),
  cwd: z.string(),
  env: z.record(z.string(), z.string()),
});

const keeperOf = ({ principal, network }: Call) => ({ owner: principal.owner, network });

async function keyOf({ target, cwd, env }: z.output<typeof targeted>, call: Call): Promise<HookKey> {
  call.accounts.config.read();
  if (!target.includes("/")) return { connection: printable(target.toLowerCase()), repository: "" };
  const ref = { repository: target };
  const standpoint = call.standpoint ?? (await standpointAt(ref, cwd, env));
  const { connection, path } = repositoryFor(ref, standpoint, await call.accounts.directory(call.principal.owner));
  return { connection, repository: path };
}

async function requireName(call: Call, name: string, custom: boolean): Promise<void> {
  const isConnection = (await call.accounts.directory(call.principal.owner)).some(
    ({ connection }) => connection.id === name,
  );
  if (custom && (isConnection || !lowerCaseName.safeParse(name).success))
    throw usageFailure(
      `A custom hook cannot be called ${name}.`,
      "Use letters, digits and hyphens, and no connection's name.",
    );
  if (!custom && !isConnection) {
    throw usageFailure(
      `${name} is neither a repository nor a connection.`,
      "Write owner/name or a repository's URL. Add --custom for a hook of your own with this name.",
    );
  }
}

export const deliveryRoute: PublicRoute = {
  method: "post",
  path: "/integrations/{connection}/events",
  summary: "Take a delivery from a forge, a chat service, a connector or a custom hook. A 200 means that it is stored.",
  async handle(c, services) {
    const { receive } = await import("../events/ingress.ts");
    const { status, body } = await receive(services, c.req.param("connection") ?? "", c.env.incoming);
    return c.json(body, status);
  },
};

export const hookRoutes = {
  listHooks: route({
    method: "get",
    path: "/hooks",
    summary: "The hooks that Purser holds a secret for, and the repositories that it polls.",
    forSessions: false,
    remote: "admin",
    input: z.object({}),
    async handle(_input, { hooks, team: { publicUrl } }) {
      return (await hooks.list()).map(({ connection, repository, url, hasSecret, readable, polled_at, problem }) => ({
        connection,
        repository: repository || null,
        url: url ?? (hasSecret && publicUrl ? deliveryUrl(publicUrl, connection) : null),
        polledAt: polled_at === null ? null : new Date(polled_at).toISOString(),
        problem: readable ? problem : UNREADABLE,
      }));
    },
  }),

  addHook: route({
    method: "post",
    path: "/hooks",
    summary:
      "Hook and poll a repository, or keep the secret of a connection's or a custom hook. Shows a secret that it made.",
    forSessions: false,
    remote: "admin",
    input: targeted.extend({
      secret: z.string().max(1000).optional(),
      custom: z.boolean().default(false),
      pollOnly: z.boolean().default(false),
    }),
    async handle({ secret, custom, pollOnly, ...typed }, call) {
      const { hooks, team } = call;
      const { connection, repository } = await keyOf(typed, call);
      if (repository) {
        if (custom || secret !== undefined)
          throw usageFailure("A repository's hook gets a fresh secret.", "Leave out --custom and --with-secret.");
        const url = team.publicUrl && !pollOnly ? deliveryUrl(team.publicUrl, connection) : undefined;
        await hooks.register(keeperOf(call), { connection, path: repository }, url);
        return { connection, repository, url: url ?? null, secret: undefined };
      }
      if (pollOnly) throw usageFailure("Only a repository can be polled.", "Write owner/name or its URL.");
      await requireName(call, connection, custom);
      const url = deliveryUrl(team.requireServer(), connection);
      const kept = await hooks.setSecret(keeperOf(call), connection, secret);
      return { connection, repository: null, url, secret: secret === undefined ? kept : undefined };
    },
  }),

  removeHook: route({
    method: "post",
    path: "/hooks/remove",
    summary: "Forget a hook's secret, stop its polls, and remove it from the forge.",
    forSessions: false,
    remote: "admin",
    input: targeted,
    async handle(typed, call) {
      const key = await keyOf(typed, call);
      const leftBecause = await call.hooks.remove(keeperOf(call), key);
      return { connection: key.connection, repository: key.repository || null, leftBecause };
    },
  }),
};
