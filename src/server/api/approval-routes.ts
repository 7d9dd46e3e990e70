import { z } from "zod";
import { type Approval, noSuchApproval } from "../../broker/approvals.ts";
import { Failure } from "../../platform/failure.ts";
import type { Call } from "./context.ts";
import { callingSession } from "./context.ts";
import { route } from "./route.ts";

export const LONG_POLL_MS = 25_000;

const id = z.string().max(100);
const batch = z.object({ ids: z.array(id).min(1).max(50) });

/** A person sees all their approvals. A session sees its family's. */
async function visibleTo(call: Call): Promise<(approval: Approval) => boolean> {
  if (call.principal.kind === "person") return () => true;
  const own = (await callingSession(call))?.record.family;
  return ({ family }) => family === own;
}

async function findVisible(call: Call, typed: string): Promise<Approval> {
  const approval = await call.broker.approvals.find(call.principal.owner, typed);
  if ((await visibleTo(call))(approval)) return approval;
  throw noSuchApproval(typed);
}

export const approvalRoutes = {
  listApprovals: route({
    method: "get",
    path: "/approvals",
    summary: "The pending approvals, oldest first.",
    forSessions: true,
    remote: "member",
    input: z.object({}),
    async handle(_, call) {
      const pending = (await call.broker.approvals.pending(call.principal.owner)).filter(await visibleTo(call));
      return Promise.all(
        pending.map(async ({ id, action, summary, session }) => ({
          ...{ id, action, summary, session },
          link: await call.broker.linkTo(id),
        })),
      );
    },
  }),

  showApprovals: route({
    method: "post",
    path: "/approvals/show",
    summary: "Approvals in full, with one link for them all.",
    forSessions: true,
    remote: "member",
    input: batch,
    async handle({ ids }, call) {
      const found = await Promise.all(ids.map((each) => findVisible(call, each)));
      const approvals = new Map(found.map((approval) => [approval.id, approval]));
      return {
        approvals: [...approvals.values()],
        link: await call.broker.linkTo(...approvals.keys()),
        byPasskey: await call.broker.approvals.needsPasskey(call.principal.owner),
      };
    },
  }),

  waitForApproval: route({
    method: "post",
    path: "/approvals/{id}/wait",
    summary: "Wait for an approval to be answered. After a while it returns still pending.",
    forSessions: true,
    remote: "member",
    input: z.object({ id }),
    async handle({ id }, call) {
      await findVisible(call, id);
      return call.broker.approvals.wait(call.principal.owner, id, AbortSignal.timeout(LONG_POLL_MS));
    },
  }),

  approve: route({
    method: "post",
    path: "/approvals/approve",
    summary: "Approve a batch, all or none. Refused once the person has a passkey.",
    forSessions: false,
    remote: "member",
    input: batch,
    async handle({ ids }, call) {
      const { approvals, linkTo } = call.broker;
      const { owner } = call.principal;
      if (!(await approvals.needsPasskey(owner))) return approvals.approveAll(owner, ids, "terminal");
      const link = await linkTo(...(await Promise.all(ids.map(async (each) => (await findVisible(call, each)).id))));
      throw new Failure({
        code: "passkey-needed",
        message: "You have a passkey, so only it can approve.",
        fix: link ? `Use it at ${link}` : "Leave out --yes.",
      });
    },
  }),

  deny: route({
    method: "post",
    path: "/approvals/deny",
    summary: "Say no, or take back a yes that has not been acted on.",
    forSessions: false,
    remote: "member",
    input: batch,
    handle: ({ ids }, { broker, principal }) => broker.approvals.denyAll(principal.owner, ids),
  }),
};
