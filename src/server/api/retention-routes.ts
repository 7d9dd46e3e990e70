import { z } from "zod";
import { recordChange } from "../team/record.ts";
import { route } from "./route.ts";

export const retentionRoutes = {
  readRetention: route({
    method: "get",
    path: "/retention",
    summary: "For how many days sessions, runs and the audit are kept.",
    forSessions: false,
    remote: "member",
    input: z.object({}),
    handle: async (_, { accounts }) => accounts.config.read().retention,
  }),

  applyRetention: route({
    method: "post",
    path: "/retention",
    summary: "Remove now what is past its time. A session's work that exists nowhere else is always kept.",
    forSessions: false,
    remote: "admin",
    input: z.object({}),
    async handle(_, call) {
      await recordChange(call.accounts, call.principal, "retention", "what is past its time");
      return (await import("../keeping/retention.ts")).expire(call);
    },
  }),
};
