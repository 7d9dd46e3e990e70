import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as pause } from "node:timers/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { matchedRoutes } from "hono/route";
import { withBoundedPipeline } from "../../platform/pipelining.ts";
import type { Api } from "../api/app.ts";
import type { Services } from "../api/context.ts";
import { API_ROOT, DAEMON_LEAVING, type ErrorBody } from "../api/protocol.ts";
import { requireAdmin } from "../api/remote-calls.ts";
import { callerOf } from "../team/callers.ts";
import type { Serving } from "../team/serving.ts";
import { listenOn } from "../team/socket.ts";
import { databaseAnswers } from "./health.ts";
import { Metrics } from "./metrics.ts";

/** How long the calls under way have to finish, once the server is stopping. */
const FINISH_MS = 2000;

const STOPPING: ErrorBody = {
  error: { code: DAEMON_LEAVING, message: "The server is stopping.", fix: "Try again." },
  kind: "failed",
};

type Env = { Bindings: HttpBindings };

export interface Front {
  /** Comes before all other routes of the port. */
  app: Hono<Env>;
  /** Says that it is not ready, serves on while load balancers notice, and then takes no new call. */
  drain(): Promise<void>;
}

/** What a server's port has for its operator: probes, metrics, a line of log for each request, and a gentle end. */
export async function openFront(services: Services, api: Api, serving: Serving, build: string): Promise<Front> {
  const { accounts, log } = services;
  const metrics = new Metrics(services, build);
  const finished = Promise.withResolvers<void>();
  let state: "serving" | "draining" | "stopping" = "serving";
  let writes = 0;

  /** Never the path itself, which can hold a secret, and whose values have no bound. */
  function routeOf(c: Context<Env>): string {
    const inApi = c.req.path.startsWith(API_ROOT) ? api.router.match(c.req.method, c.req.path)[0] : [];
    const paths = [...inApi.map(([[, { path }]]) => path), ...matchedRoutes(c).map(({ path }) => path)];
    return paths.find((path) => !path.endsWith("*")) ?? "other";
  }

  const app = new Hono<Env>()
    .get("/healthz", (c) => c.text("ok\n"))
    .get("/readyz", async (c) => {
      if (state !== "serving") return c.text("stopping\n", 503);
      return (await databaseAnswers(accounts.store)) ? c.text("ok\n") : c.text("the database does not answer\n", 503);
    })
    .use(async (c, next) => {
      const [began, { method }, { outgoing }] = [performance.now(), c.req, c.env];
      const request = /^[\w-]{1,64}$/.exec(c.req.header("x-request-id") ?? "")?.[0] ?? randomUUID();
      outgoing.setHeader("x-request-id", request);
      // A client that kept its connection would otherwise go on calling a server that is leaving.
      if (state !== "serving") outgoing.setHeader("connection", "close");
      await next();
      const labels = { method, route: routeOf(c), status: outgoing.headersSent ? outgoing.statusCode : c.res.status };
      const ms = performance.now() - began;
      metrics.noteRequest(labels, ms);
      log.info({ request, ...labels, ms: Math.round(ms) }, "answered");
    })
    .use(async (c, next) => {
      if (state === "stopping") return c.json(STOPPING, 503, { "retry-after": "5" });
      if (c.req.method === "GET") return next();
      writes++;
      await next().finally(() => --writes === 0 && state === "stopping" && finished.resolve());
    })
    .get("/metrics", async (c) => {
      requireAdmin(await callerOf(services, c.env.incoming));
      return metrics.reply();
    });

  if (serving.metrics) {
    const scraped = new Hono().get("/metrics", () => metrics.reply());
    await listenOn(
      createServer(withBoundedPipeline(getRequestListener(scraped.fetch))),
      serving.metrics,
      "--metrics-listen",
    );
  }
  return {
    app,
    async drain() {
      state = "draining";
      services.replicas.retire();
      if (serving.drainMs > 0) await pause(serving.drainMs);
      state = "stopping";
      if (writes > 0) await Promise.race([finished.promise, pause(FINISH_MS)]);
    },
  };
}
