import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { isRemote, type Principal } from "../../identity/principal.ts";
import { IN_PLAIN_WORDS } from "../../platform/complaints.ts";
import { Failure, messageOf, usageFailure } from "../../platform/failure.ts";
import { knownProblem } from "../../platform/full-disk.ts";
import { excessIn } from "../../platform/json.ts";
import { printable } from "../../platform/text.ts";
import type { Opener } from "../dashboard/own-browsers.ts";
import type { Services } from "./context.ts";
import { describeApi } from "./openapi.ts";
import { ACTING_HEADER, API_ROOT, BROWSER_HEADER, BYTES, type ErrorBody, NETWORK_HEADER } from "./protocol.ts";
import { PUBLIC_ROUTES } from "./public-routes.ts";
import { actingPrincipal, fromAfar, recordActing, requireAccess } from "./remote-calls.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

const LARGEST_BODY = 16 * 1024 * 1024;

/** The socket that a request came in on says who is calling. On a server's port, a key does. */
export type Bindings = HttpBindings & {
  principal: Principal;
  /** Present when the caller is the browser of this machine's person. */
  opener?: Opener;
};

export type Api = Hono<{ Bindings: Bindings }>;

const optionalText = z.string().optional();
const networkSchema = z.object({
  httpsProxy: optionalText,
  httpProxy: optionalText,
  noProxy: optionalText,
  extraCaFile: optionalText,
});

/** A browser's call has a cookie in place of an Authorization header, which by itself keeps no cache from storing it. */
const UNCACHED = { "cache-control": "no-store" };

const STATUSES: Record<string, 401 | 403 | 503> = {
  "no-key": 401,
  "store-failed": 503,
  "admins-only": 403,
  "not-from-a-session": 403,
  "not-from-a-browser": 403,
  "not-on-a-server": 403,
};

export const honoPath = ({ path }: { path: string }) => API_ROOT + path.replace(/\{(\w+)\}/g, ":$1");

export function createApi(services: Services): Api {
  const app: Api = new Hono();
  const routes = Object.values(ROUTES) as Route[];
  for (const route of routes) app.on(route.method, honoPath(route), (c) => serve(route, c, services));
  app.get(`${API_ROOT}/openapi.json`, (c) => c.json(describeApi(routes, PUBLIC_ROUTES)));
  app.notFound((c) => {
    const error = {
      code: "no-such-route",
      message: "The daemon does not know this request.",
      fix: "If Purser was upgraded, run purser daemon stop.",
    };
    return c.json({ error, kind: "failed" } satisfies ErrorBody, 404);
  });
  app.onError((error, c) => {
    const { status, body } = errorReplyFor(c.env.principal, error, services);
    return c.json(body, status);
  });
  return app;
}

/** Only the person at this machine is told what went wrong on it. A member, or a session, is not. */
export function errorReplyFor(principal: Principal | undefined, error: unknown, services: Services) {
  const isHere = principal?.kind === "person" && !isRemote(principal);
  return errorReply(error, isHere ? services : { log: services.log });
}

/** Without `paths`, it is for a caller who is not to learn what went wrong on this machine. */
export function errorReply(
  error: unknown,
  { log, paths }: Pick<Services, "log"> & Partial<Pick<Services, "paths">>,
): { status: 400 | 401 | 403 | 409 | 500 | 503; body: ErrorBody } {
  if (error instanceof Failure) {
    const status = STATUSES[error.problem.code] ?? (error.kind === "usage" ? 400 : 409);
    return { status, body: { error: error.problem, kind: error.kind } };
  }
  log.error({ err: error }, "a call failed");
  const problem = (paths && knownProblem(error)) ?? {
    code: "internal",
    message: paths ? `Purser failed: ${printable(messageOf(error))}` : "The server failed.",
    fix: paths ? `Details are in ${paths.logFile}.` : "Try again. Its log tells its operator why.",
  };
  return { status: 500, body: { error: problem, kind: "failed" } };
}

async function serve(route: Route, c: Context<{ Bindings: Bindings }>, services: Services): Promise<Response> {
  const { outgoing, opener } = c.env;
  requireAccess(route, c.env.principal, opener !== undefined);
  const principal = actingPrincipal(services, c.env.principal, c.req.header(ACTING_HEADER));
  const sent = { ...(route.method === "post" ? await readBody(c) : c.req.query()), ...c.req.param() };
  const afar = isRemote(principal) || opener ? fromAfar(services, route, sent, opener?.env) : undefined;
  const input = parse(route.input, afar?.given ?? sent, c.req.header(BROWSER_HEADER) && "Check what you entered.");
  // A session's calls go out the way that its own traffic does, whatever it says, and a member's as the server's do.
  const header = principal.kind === "person" && !afar ? c.req.header(NETWORK_HEADER) : undefined;
  const network = afar
    ? (opener?.network ?? services.team.network)
    : parse(networkSchema, header ? JSON.parse(decodeURIComponent(header)) : {});
  if (principal !== c.env.principal) await recordActing(services, principal, route);
  const result = await route.handle(input, { ...services, principal, network, standpoint: afar?.standpoint });
  if (!(result instanceof Readable)) return c.json(result, 200, UNCACHED);

  // The first piece is awaited, so that a failure at the start can still be explained.
  const pieces = result[Symbol.asyncIterator]();
  const first = await pieces.next();
  outgoing.writeHead(200, { "content-type": "application/octet-stream", ...UNCACHED });
  if (!first.done) outgoing.write(first.value);
  await pipeline(pieces, outgoing).catch(() => outgoing.destroy());
  return RESPONSE_ALREADY_SENT;
}

async function readBody(c: Context): Promise<object> {
  if (!(Number(c.req.header("content-length")) <= LARGEST_BODY)) {
    throw usageFailure(
      "The request is too large, or does not say how large it is.",
      "Send at most 16 MB, with a Content-Length.",
    );
  }
  if (c.req.header("content-type") === BYTES)
    return { ...c.req.query(), bytes: Buffer.from(await c.req.arrayBuffer()) };
  const excess = excessIn(await c.req.text());
  if (excess) throw usageFailure(`The request ${excess}.`, "Send less at once.");
  return c.req
    .json()
    .catch(() => Promise.reject(usageFailure("The request is not JSON.", "See /api/v1/openapi.json.")));
}

function parse<T>(schema: z.ZodType<T>, value: unknown, fix = "Add --help to see what the command takes."): T {
  const checked = schema.safeParse(value, IN_PLAIN_WORDS);
  if (checked.success) return checked.data;
  const [issue] = checked.error.issues;
  const field = issue?.path.findLast((part) => typeof part === "string") ?? "request";
  const name = issue?.path[0] === "settings" ? `--${field.replaceAll("_", "-")}` : field;
  throw usageFailure(
    printable(`${name}: ${issue?.code === "unrecognized_keys" ? `there is no ${issue.keys[0]}` : issue?.message}.`),
    fix,
  );
}
