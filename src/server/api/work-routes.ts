import { z } from "zod";
import type { WorkExport } from "../../workspace/export.ts";
import { sessionNamed } from "./context.ts";
import { route } from "./route.ts";
import { named } from "./session-routes.ts";

export const workRoutes = {
  diffWork: route({
    method: "get",
    path: "/sessions/{name}/diff",
    summary: "Everything that a session has changed, as a patch.",
    forSessions: true,
    remote: "member",
    input: named.extend({ stat: z.stringbool().default(false), color: z.stringbool().default(false) }),
    async handle({ name, ...style }, call) {
      const record = await sessionNamed(call, name);
      return (await call.hosts.of(record)).diff(record.id, style);
    },
  }),

  exportWork: route({
    method: "post",
    path: "/sessions/{name}/export",
    summary: "Bundle a session's work, for the caller to apply.",
    forSessions: false,
    remote: "never",
    input: named,
    async handle({ name }, call) {
      const record = await sessionNamed(call, name);
      return call.hosts.machineOf(record).exportWork(record.id);
    },
  }),

  markApplied: route({
    method: "post",
    path: "/sessions/{name}/applied",
    summary: "Record which of a session's work the checkout now has. Without an export: none of it.",
    forSessions: false,
    remote: "never",
    input: named.extend({ exported: z.looseObject({ repositories: z.array(z.unknown()) }).optional() }),
    async handle({ name, exported }, call) {
      const record = await sessionNamed(call, name);
      return call.hosts.machineOf(record).markApplied(record.id, exported as unknown as WorkExport | undefined);
    },
  }),
};
