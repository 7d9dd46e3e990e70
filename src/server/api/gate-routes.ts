import { z } from "zod";
import { verdictOn } from "../../broker/merge/clearance.ts";
import { WHOLE_ID } from "../../git/object-id.ts";
import { resolveChange } from "../control/forges.ts";
import { changeNamed } from "./merge-routes.ts";
import { route } from "./route.ts";

export const gateRoutes = {
  judgeChange: route({
    method: "post",
    path: "/gate",
    summary: "Whether a change is ready to merge, with every reason and, if asked, the evidence.",
    forSessions: true,
    remote: "member",
    input: changeNamed.extend({ withEvidence: z.boolean().default(false) }),
    async handle({ withEvidence, ...typed }, call) {
      const { forge, change } = await resolveChange(call, typed);
      const evidence = await forge.evidence(change);
      const verdict = verdictOn(evidence, true);
      return { verdict, evidence: withEvidence ? evidence : undefined };
    },
  }),

  reviewKey: route({
    method: "get",
    path: "/gate/review-key",
    summary: "The public key that this installation's reviews are signed under.",
    forSessions: true,
    remote: "member",
    input: z.object({}),
    handle: async (_input, { broker }) => ({ key: broker.reviewKey }),
  }),

  takePulse: route({
    method: "post",
    path: "/gate/pulse",
    summary: "A cheap look at a change. While it stays the same, so most likely does the verdict.",
    forSessions: true,
    remote: "member",
    input: changeNamed.extend({ head: z.string().regex(WHOLE_ID) }),
    async handle({ head, ...typed }, call) {
      const { forge, change } = await resolveChange(call, typed);
      return { pulse: await forge.pulse(change, head) };
    },
  }),
};
