import { z } from "zod";
import { usageFailure } from "../../platform/failure.ts";
import { callingSession } from "./context.ts";
import { route } from "./route.ts";

export const signingRoutes = {
  sign: route({
    method: "post",
    path: "/signatures",
    summary: "Sign a git commit or tag that the calling session made in the user's name.",
    forSessions: true,
    remote: "never",
    input: z.object({ payload: z.base64().max(2_000_000) }),
    async handle({ payload }, call) {
      const live = await callingSession(call);
      if (!live) throw usageFailure("The caller is not a session.", "Outside one, git signs by itself.");
      return { signature: await live.host.sign(live.record.id, Buffer.from(payload, "base64")) };
    },
  }),
};
