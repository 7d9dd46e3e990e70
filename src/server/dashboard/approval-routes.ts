import { type Context, Hono } from "hono";
import type { Approval, Approvals } from "../../broker/approvals.ts";
import { digestOf } from "../../broker/effects.ts";
import type { Enrolments } from "../../broker/enrolments.ts";
import type { Ceremony, Passkeys } from "../../broker/passkeys.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { shell } from "./documents.ts";
import { type Env, NOTHING_HERE } from "./guards.ts";
import type { Links } from "./links.ts";

export interface PageParts {
  owner: string;
  approvals: Approvals;
  passkeys: Passkeys;
  enrolments: Enrolments;
  links: Links;
  bug(error: unknown): void;
}

/** Where the page is served. */
export interface Site {
  kind: "server" | "own";
  originOf(c: Context<Env>): string;
  /** Whose approval this may be. `login` is present where the visitor has signed in, and so is known without a passkey. */
  visitorOf(c: Context<Env>, approval: string): Promise<{ owner: string; login?: string }>;
}

export interface ApprovalsView {
  batch: Approval[];
  /** What this visitor approves with. With neither of the first two, they cannot. */
  means: "passkey" | "sign-in" | "terminal";
}

/** What the approval and enrolment pages read and do. Each goes by the link that the page was opened with. */
export function approvalRoutes(
  { approvals, passkeys, enrolments, links }: PageParts,
  { kind, originOf, visitorOf }: Site,
) {
  async function visitAt(c: Context<Env>) {
    const ids = links.idsIn(c.req.param("batch") ?? "", c.req.param("proof") ?? "");
    if (!ids) throw new Failure(NOTHING_HERE);
    const { owner, login } = await visitorOf(c, ids[0] ?? "");
    const batch = await Promise.all(ids.map((id) => approvals.find(owner, id)));
    const pending = batch.filter(({ state }) => state === "pending");
    const ceremony: Ceremony = {
      owner,
      origin: originOf(c),
      subject: digestOf(pending.map(({ id, digest }) => [id, digest])),
    };
    return { owner, login, batch, pending, ceremony, hasPasskey: await approvals.needsPasskey(owner) };
  }

  /** With no passkey and no sign-in, nothing tells the person from anybody else who has the link. */
  async function answerableAt(c: Context<Env>) {
    const visit = await visitAt(c);
    if (visit.hasPasskey || visit.login) return visit;
    throw new Failure({ code: "no-passkey", message: "You have no passkey.", fix: "Answer in a terminal." });
  }

  const idsOf = (batch: Approval[]) => batch.map(({ id }) => id);

  return new Hono<Env>()
    .get("/approve/:batch/:proof", async (c) => {
      await visitAt(c);
      return shell(c, kind);
    })
    .get("/approve/:batch/:proof/view", async (c) => {
      const { batch, hasPasskey, login } = await visitAt(c);
      return c.json({ batch, means: hasPasskey ? "passkey" : login ? "sign-in" : "terminal" } satisfies ApprovalsView);
    })
    .post("/approve/:batch/:proof/challenge", async (c) =>
      c.json(await passkeys.signingOptions((await answerableAt(c)).ceremony)),
    )
    .post("/approve/:batch/:proof/approve", async (c) => {
      const { owner, login, pending, ceremony, hasPasskey } = await answerableAt(c);
      const passkey = hasPasskey && (await passkeys.verify(ceremony, await credentialIn(c)));
      await approvals.approveAll(
        owner,
        idsOf(pending),
        passkey ? `passkey ${passkey.name}` : `the browser of ${login}`,
      );
      return c.json({});
    })
    .post("/approve/:batch/:proof/deny", async (c) => {
      const { owner, batch } = await answerableAt(c);
      await approvals.denyAll(owner, idsOf(batch));
      return c.json({});
    })
    .get("/enrol/:token", async (c) => {
      await enrolments.describe(c.req.param("token"));
      return shell(c, kind);
    })
    .get("/enrol/:token/view", async (c) => c.json(await enrolments.describe(c.req.param("token"))))
    .post("/enrol/:token/challenge", async (c) => c.json(await enrolments.firstStep(c.req.param("token"), originOf(c))))
    .post("/enrol/:token/vouch", async (c) =>
      c.json(await enrolments.vouch(c.req.param("token"), originOf(c), await credentialIn(c))),
    )
    .post("/enrol/:token/add", async (c) => {
      await enrolments.complete(c.req.param("token"), originOf(c), await credentialIn(c));
      return c.json({});
    })
    .on("GET", ["/approve/*", "/enrol/*"], () => Promise.reject(new Failure(NOTHING_HERE)));
}

/** The library checks the rest of its shape. */
async function credentialIn<T>(c: Context<Env>): Promise<T> {
  const body = await c.req.json<T | null>().catch(() => null);
  if (body) return body;
  throw usageFailure("The request holds no passkey's answer.", "Reload the page.");
}
