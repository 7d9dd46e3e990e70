import { z } from "zod";
import { automation } from "../../workflows/automations/workflow.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import { answerRun } from "../delivery/waiting.ts";
import type { Call } from "./context.ts";
import { pageInput, word } from "./paging.ts";
import { route } from "./route.ts";
import { environment, text } from "./session-routes.ts";

// A run acts with its owner's authority, which is more than any session's. So no route here is for sessions.

const identified = z.object({ id: z.string().trim().toLowerCase() });

/** For the input of a route that starts a run. The CLI's `place()` gives it. */
export const placeInput = { cwd: text.startsWith("/"), env: environment };

/** The part of `Runs.start`'s options that says who is asking, and from where. */
export function askedBy({ principal, network }: Call, { cwd, env }: Omit<Origin, "network">) {
  if (principal.kind !== "person") throw new Error("A route that starts a run must not be for sessions.");
  return { owner: principal.owner, origin: { cwd, env, network } };
}

export const runRoutes = {
  listRuns: route({
    method: "get",
    path: "/runs",
    summary: "A page of runs, newest first.",
    forSessions: false,
    remote: "member",
    input: z.object({
      ...pageInput(1000),
      state: z
        .enum(["unfinished", "running", "waiting", "paused", "done", "failed", "cancelled", "superseded"])
        .optional(),
      workflow: word.optional(),
    }),
    handle: (query, { runs, principal }) => runs.page({ ...query, owner: principal.owner }),
  }),

  readRun: route({
    method: "get",
    path: "/runs/{id}",
    summary: "A run and its events.",
    forSessions: false,
    remote: "member",
    input: identified,
    handle: ({ id }, { runs, principal }) => runs.read(principal.owner, id),
  }),

  followRun: route({
    method: "post",
    path: "/runs/{id}/follow",
    summary: "A run and its events after the given one. With none to tell, it first waits up to a second.",
    forSessions: false,
    remote: "member",
    input: identified.extend({ after: z.number().int().min(0).default(0) }),
    handle: ({ id, after }, { runs, principal }) => runs.follow(principal.owner, id, after),
  }),

  cancelRun: route({
    method: "post",
    path: "/runs/{id}/cancel",
    summary: "End a run and its sessions, and keep their work.",
    forSessions: false,
    remote: "member",
    input: identified,
    handle: ({ id }, { runs, principal }) => runs.cancel(principal.owner, id),
  }),

  answerRun: route({
    method: "post",
    path: "/runs/{id}/answer",
    summary: "Answer the question that a run is waiting on.",
    forSessions: false,
    remote: "member",
    input: identified.extend({
      text: z.string().trim().min(1, "must not be empty").max(10_000),
      key: z.string().optional(),
    }),
    handle: ({ id, ...answer }, call) => answerRun(call, call.principal.owner, id, answer),
  }),

  retryRun: route({
    method: "post",
    path: "/runs/{id}/retry",
    summary: "Carry on with a failed, cancelled or paused run, from the step that did not finish.",
    forSessions: false,
    remote: "member",
    input: identified.extend({ env: environment }),
    async handle({ id, env }, call) {
      const { runs, principal, network } = call;
      const { workflow } = (await runs.read(principal.owner, id, Number.POSITIVE_INFINITY)).run;
      if (workflow !== automation.name) return runs.retry(principal.owner, id, { env, network });
      return (await import("../automations/requests.ts")).retryRun(call, id, { env, network });
    },
  }),
};
