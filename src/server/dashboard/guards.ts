import type { HttpBindings } from "@hono/node-server";
import type { Hono, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { NONCE, secureHeaders } from "hono/secure-headers";
import { Failure, type Problem } from "../../platform/failure.ts";
import { BROWSER_HEADER } from "../api/protocol.ts";
import { problemPage } from "./documents.ts";

const LARGEST_BODY = 64 * 1024;

export type Env = { Bindings: HttpBindings };

export const NOTHING_HERE: Problem = {
  code: "no-such-page",
  message: "There is nothing at this address.",
  fix: "Use the whole link that Purser gave. purser approvals show ID prints it again.",
};

const [NONE, SELF] = [["'none'"], ["'self'"]];

export function pageGuards({
  hasForms,
}: {
  hasForms: boolean;
}): [MiddlewareHandler, MiddlewareHandler, MiddlewareHandler] {
  const strictHeaders = secureHeaders({
    contentSecurityPolicy: {
      ...{ defaultSrc: NONE, baseUri: NONE, formAction: hasForms ? SELF : NONE, frameAncestors: NONE },
      ...{ scriptSrc: SELF, connectSrc: SELF, imgSrc: SELF, fontSrc: SELF },
      // The terminal writes a stylesheet of its own, and colours its cells by attribute.
      ...{ styleSrc: [...SELF, NONCE], styleSrcAttr: ["'unsafe-inline'"] },
      // So no string can be turned into markup, by any code on the page.
      ...{ requireTrustedTypesFor: ["'script'"], trustedTypes: NONE },
    },
    referrerPolicy: "same-origin",
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
  });
  const uncached: MiddlewareHandler = (c, next) => {
    c.header("cache-control", "no-store");
    return next();
  };
  return [strictHeaders, uncached, bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text("Too large.", 413) })];
}

function statusOf({ code }: Problem) {
  if (code === "no-key") return 401;
  return /^(no-such|link-void)/.test(code) ? 404 : 409;
}

/** A person gets a page, and the dashboard's script gets JSON. */
export function pageErrors<E extends Env>(app: Hono<E>, bug: (error: unknown) => void): Hono<E> {
  return app
    .notFound((c) => c.html(problemPage(NOTHING_HERE), 404))
    .onError((error, c) => {
      if (!(error instanceof Failure)) bug(error);
      const problem =
        error instanceof Failure
          ? error.problem
          : { code: "internal", message: "Purser failed.", fix: "The daemon's log says why." };
      const status = error instanceof Failure ? statusOf(problem) : 500;
      const fromScript =
        c.req.header(BROWSER_HEADER) || (c.req.method !== "GET" && !c.req.header("content-type")?.includes("form"));
      return fromScript ? c.json({ error: problem }, status) : c.html(problemPage(problem), status);
    });
}
