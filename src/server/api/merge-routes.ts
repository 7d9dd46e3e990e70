import { z } from "zod";
import { inertText } from "../../broker/inert-text.ts";
import { changeKey, type Watcher } from "../../broker/merge/driver.ts";
import { isUnderWay } from "../../broker/merge/report.ts";
import { accessEnded } from "../../hosts/problems.ts";
import { Failure } from "../../platform/failure.ts";
import { MERGE_METHODS } from "../../roles/forge.ts";
import { refOf } from "../../roles/numbering.ts";
import { resolveChange } from "../control/forges.ts";
import { LONG_POLL_MS } from "./approval-routes.ts";
import type { Call } from "./context.ts";
import { callingSession } from "./context.ts";
import { route } from "./route.ts";
import { environment } from "./session-routes.ts";

export const changeNamed = z.object({ ref: z.string().max(2000).optional(), cwd: z.string(), env: environment });

export const mergeOptions = z.object({
  method: z.enum(MERGE_METHODS).optional(),
  head: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/i, "must be a commit's id")
    .optional(),
  whenReady: z.boolean().optional(),
  settleMs: z
    .int()
    .min(0)
    .max(60 * 60_000)
    .optional(),
  deleteBranch: z.boolean().optional(),
  thank: z.string().min(1).max(10_000).optional(),
  dryRun: z.boolean().optional(),
  confirmed: z.boolean().optional(),
});

export function requireOwnSettling({ principal }: Call, settleMs: number | undefined): void {
  if (principal.kind !== "session" || settleMs === undefined) return;
  throw new Failure({
    code: "not-from-a-session",
    message: "A session cannot change the settling time.",
    fix: "Leave out --settle.",
  });
}

async function watcherOf(call: Call): Promise<Watcher> {
  const { kind, owner } = call.principal;
  if (kind === "person") return { owner };
  const family = (await callingSession(call))?.record.family;
  if (family) return { owner, session: { family } };
  throw accessEnded();
}

export const mergeRoutes = {
  requestMerge: route({
    method: "post",
    path: "/merges",
    summary: "Judge a change, and start merging it if there is authority. Repeat the call once an approval is given.",
    forSessions: true,
    remote: "member",
    input: changeNamed.extend(mergeOptions.shape),
    async handle({ ref, cwd, env, dryRun, confirmed, ...ask }, call) {
      requireOwnSettling(call, ask.settleMs);
      const { actor, change } = await resolveChange(call, { ref, cwd, env });
      const thank = actor.session && ask.thank ? inertText(ask.thank) : ask.thank;
      const report = await call.broker.merges.request(actor, { ...ask, thank, change }, { dryRun, confirmed });
      const { approvals, linkTo } = call.broker;
      const asked = report.approval && {
        link: await linkTo(report.approval.id),
        byPasskey: await approvals.needsPasskey(actor.owner),
      };
      return { report, asked };
    },
  }),

  followMerge: route({
    method: "post",
    path: "/merges/{id}/follow",
    summary: "Wait until a merge has something new to say.",
    forSessions: true,
    remote: "member",
    input: z.object({ id: z.string(), known: z.string().optional() }),
    handle: async ({ id, known }, call) =>
      call.broker.driver.follow(
        await watcherOf(call),
        id,
        ({ progress }) => progress === known,
        AbortSignal.timeout(LONG_POLL_MS),
      ),
  }),

  interruptMerge: route({
    method: "post",
    path: "/merges/{id}/cancel",
    summary: "Call off a merge by its id, and say how it ended. A write that has been sent is seen through.",
    forSessions: true,
    remote: "member",
    input: z.object({ id: z.string() }),
    handle: async ({ id }, call) => call.broker.driver.cancel(await watcherOf(call), id),
  }),

  listMerges: route({
    method: "get",
    path: "/merges",
    summary: "The merges that are waiting or queued.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: (_, { broker, principal }) => broker.driver.underWay(principal.owner),
  }),

  cancelMerge: route({
    method: "post",
    path: "/merges/cancel",
    summary: "Call off a merge that is still waiting.",
    forSessions: false,
    remote: "member",
    input: changeNamed,
    async handle(typed, call) {
      const { actor, change, connection } = await resolveChange(call, typed);
      const { driver } = call.broker;
      const waiting = (await driver.underWay(actor.owner)).find(({ key }) => key === changeKey(connection, change));
      if (waiting?.id && isUnderWay(waiting)) return driver.cancel(actor, waiting.id);
      const fix = waiting
        ? "It is in the forge's queue: remove it there."
        : "purser merge --list shows those that are.";
      throw new Failure({ code: "no-such-merge", message: `Purser is not waiting to merge ${refOf(change)}.`, fix });
    },
  }),
};
