import { getRequestListener } from "@hono/node-server";
import { withBoundedPipeline } from "../../platform/pipelining.ts";
import { type Api, errorReply, honoPath } from "../api/app.ts";
import type { Services } from "../api/context.ts";
import { acceptAttachments } from "../api/listen.ts";
import { API_ROOT } from "../api/protocol.ts";
import { PUBLIC_ROUTES } from "../api/public-routes.ts";
import { watchNodes } from "../node-watch.ts";
import { NodeLinks } from "../nodes/links.ts";
import { openFront } from "../operating/front.ts";
import { isConfidential } from "./address.ts";
import { firstAdminLink } from "./admission.ts";
import { callerOf } from "./callers.ts";
import { LastingCalls } from "./lasting-calls.ts";
import { watchMembership } from "./leaving.ts";
import { createPages } from "./pages/index.ts";
import type { Port } from "./socket.ts";

/** Serves a team on the port. Resolves to what stops it taking new work, and waits a moment for what it has taken. */
export async function serveTeam(
  { server, address, publicUrl, serving }: Port,
  api: Api,
  services: Services,
  build: string,
): Promise<() => Promise<void>> {
  const { team, log, paths } = services;

  const lasting = new LastingCalls((request) => callerOf(services, request));
  const admit = lasting.admit.bind(lasting);
  team.on("changed", () => lasting.check());

  const { app, drain } = await openFront(services, api, serving, build);
  for (const route of PUBLIC_ROUTES) app.on(route.method, honoPath(route), (c) => route.handle(c, services));
  app.all(`${API_ROOT}/*`, async (c) =>
    api.fetch(c.req.raw, { ...c.env, principal: await admit(c.env.incoming, c.env.outgoing) }),
  );
  const pages = createPages(services);
  app.all("*", (c) => pages.fetch(c.req.raw, c.env));
  app.onError((error, c) => {
    const { status, body } = errorReply(error, { log });
    return c.json(body, status, status === 401 ? { "www-authenticate": "Bearer" } : {});
  });

  await watchMembership(services);
  watchNodes(services);
  const link = await firstAdminLink(services);
  server.removeAllListeners("request").on("request", withBoundedPipeline(getRequestListener(app.fetch)));
  const nodes = new NodeLinks(services, api);
  acceptAttachments(server, services, admit, (request) => nodes.claims(request));
  const news = [
    `Serving ${publicUrl}, listening on ${address}. The log is ${paths.logFile}.`,
    isConfidential(publicUrl)
      ? link && `Nobody is admitted yet. This link makes the first admin, and works once:\n${link}`
      : "Nobody can sign in at an address that is not HTTPS. Put a proxy in front, and name it with --public-url.",
  ];
  process.stdout.on("error", () => {}).write(`${news.filter(Boolean).join("\n")}\n`);
  return () => drain().then(() => nodes.close());
}
