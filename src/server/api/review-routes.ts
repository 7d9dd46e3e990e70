import { z } from "zod";
import { isRemote } from "../../identity/principal.ts";
import { usageFailure } from "../../platform/failure.ts";
import { baseOfWork } from "../../review/local-work.ts";
import { nameOf } from "../../roles/numbering.ts";
import { review } from "../../workflows/review.ts";
import { requireOpen } from "../../workflows/review-case.ts";
import { staffingSchema } from "../../workflows/steps/grants.ts";
import { objectId } from "../../workspace/apply/manifest.ts";
import { resolveChange } from "../control/forges.ts";
import { settleStaffing } from "../session-tools.ts";
import type { Call } from "./context.ts";
import { route } from "./route.ts";
import { askedBy, placeInput } from "./run-routes.ts";
import { uploadAt } from "./session-routes.ts";
import { noteOn } from "./upload-notes.ts";

const reviewRequest = z.object({
  ...placeInput,
  /** With neither this nor `post`, the checkout is reviewed. */
  ref: z.string().max(2000).optional(),
  post: z.boolean().default(false),
  full: z.boolean().default(false),
  base: z.string().max(1000).optional(),
  /** In place of the checkout, the upload that holds it. */
  sent: uploadAt.extend({ base: z.object({ branch: z.string().max(1000), tip: objectId }) }).optional(),
  focus: z.literal("security").optional(),
  settings: staffingSchema.default({}),
});

type ReviewRequest = z.output<typeof reviewRequest>;

export const reviewRoutes = {
  startReview: route({
    method: "post",
    path: "/reviews",
    summary: "Start a run that reviews a change, or the checkout's own work. The same review, if under way, is joined.",
    forSessions: false,
    remote: "member",
    input: reviewRequest,
    async handle(request, call) {
      const asked = askedBy(call, request);
      const isLocal = request.ref === undefined && !request.post;
      if (isLocal && isRemote(call.principal) && !request.sent)
        throw usageFailure(
          "A server cannot see the work in your checkout.",
          "Name a change, or send the work first, as purser review does.",
        );
      const { target, ...options } = await (isLocal ? checkoutTarget(request, call) : changeTarget(request, call));
      const staffing = await settleStaffing(call, request.settings, "review", asked.origin);
      return call.runs.start(review, { target, staffing, focus: request.focus }, { ...asked, ...options });
    },
  }),
};

async function changeTarget(request: ReviewRequest, call: Call) {
  const { post, full, focus, base } = request;
  if (base !== undefined)
    throw usageFailure(
      "--base is for local work: a change has a base of its own.",
      "Leave out --base, or REF and --post.",
    );
  const { connection, change: on, forge } = await resolveChange(call, request);
  const change = requireOpen(await forge.change(on), on);
  const group = JSON.stringify(["review", connection, on.path, on.number, post, focus]);
  return {
    target: { kind: "change" as const, connection, ...on, post, full, attended: true },
    title: `Review ${nameOf(on)}`,
    group,
    key: JSON.stringify([group, change.base.branch, change.head.commit, full]),
  };
}

async function checkoutTarget({ cwd, env, base: named, sent }: ReviewRequest, call: Call) {
  const base = sent?.base ?? (await baseOfWork(cwd, env, named));
  const upload = sent && { node: sent.node, id: sent.id, digest: (await noteOn(call, sent)).digest };
  return { target: { kind: "checkout" as const, base, upload }, title: `Review the work since ${base.branch}` };
}
