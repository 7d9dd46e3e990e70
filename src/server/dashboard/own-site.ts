import { createServer, type IncomingMessage, type Server } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { LOCAL_PERSON } from "../../identity/principal.ts";
import { Failure } from "../../platform/failure.ts";
import { isFromAnotherUser } from "../../platform/peer-user.ts";
import { withBoundedPipeline } from "../../platform/pipelining.ts";
import { type Api, errorReply } from "../api/app.ts";
import type { Services } from "../api/context.ts";
import { acceptAttachments } from "../api/listen.ts";
import { API_ROOT, ENTRY_PATH } from "../api/protocol.ts";
import { assetRoutes } from "./assets.ts";
import { shell } from "./documents.ts";
import { type Env, pageErrors, pageGuards } from "./guards.ts";

const ownOrigin = ({ socket }: IncomingMessage) => `http://localhost:${socket.localPort}`;

/** Another name for this address would let a web site read the page, and another port of localhost is another site. */
function isFromItself(request: IncomingMessage): boolean {
  const { method, headers } = request;
  const own = ownOrigin(request);
  const from = headers.origin ?? (method === "GET" ? own : undefined);
  const embedded =
    headers["sec-fetch-site"] !== "same-origin" &&
    !["document", "empty", "websocket", undefined].includes(headers["sec-fetch-dest"]);
  return `http://${headers.host}` === own && from === own && !embedded;
}

const notSignedIn = () =>
  new Failure({ code: "no-key", message: "This browser is not signed in.", fix: "Run purser ui for a link." });

/** The dashboard on this machine's loopback, for its one person. Any user of the machine can connect to it. */
export function ownSite(api: Api, services: Services): () => Server {
  const { browsers } = services.broker.page;
  function openerOf(request: IncomingMessage) {
    const opener = isFromItself(request) && browsers.openerOf(request.headers);
    if (opener) return opener;
    throw notSignedIn();
  }

  function createApp() {
    const pages = createPages(services);
    return new Hono<Env>()
      .use(async (c, next) =>
        isFromItself(c.env.incoming)
          ? next()
          : c.text("This page answers only to itself, at the link that Purser gave.", 403),
      )
      .all(`${API_ROOT}/*`, (c) =>
        api.fetch(c.req.raw, { ...c.env, principal: LOCAL_PERSON, opener: openerOf(c.env.incoming) }),
      )
      .all("*", (c) => pages.fetch(c.req.raw, c.env))
      .onError((error, c) => {
        const { status, body } = errorReply(error, { log: services.log });
        return c.json(body, status);
      });
  }

  return () => {
    const server = createServer(withBoundedPipeline(getRequestListener(createApp().fetch)));
    acceptAttachments(server, services, async (request) => openerOf(request) && LOCAL_PERSON);
    return server;
  };
}

function createPages({ broker: { page }, log }: Services): Hono<Env> {
  const approvalPages = page.routesFor({
    kind: "own",
    originOf: (c) => ownOrigin(c.env.incoming),
    visitorOf: async (c) => ({
      owner: LOCAL_PERSON.owner,
      login: page.browsers.openerOf(c.env.incoming.headers) && "the user",
    }),
  });
  const app = new Hono<Env>()
    .use(...pageGuards({ hasForms: false }))
    .route("/", assetRoutes)
    .route("/", approvalPages)
    .post(ENTRY_PATH, async (c) => {
      // The link passes through the command line of the browser that opens it, which any user of the machine can read.
      if (await isFromAnotherUser(c.env.incoming.socket)) throw notSignedIn();
      const key = page.browsers.enter(String(Object(await c.req.json().catch(() => null)).secret));
      if (key) return c.json({ key });
      throw notSignedIn();
    })
    .get("*", (c) => shell(c, "own"));
  return pageErrors(app, (err) => log.error({ err }, "a page failed"));
}
