import { z } from "zod";
import { failingChecks, unresolvedFeedback } from "../../agents/tools/reads.ts";
import { noSuchTool } from "../../agents/tools/reporting.ts";
import { WRITE_TOOLS, type WriteTool } from "../../agents/tools/write-inputs.ts";
import { WRITES } from "../../agents/tools/writes.ts";
import { digestOf } from "../../broker/effects.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { resolveChange } from "../control/forges.ts";
import { judgedForge, requireIssues } from "../control/judged-forge.ts";
import { callingSession } from "./context.ts";
import { changeNamed } from "./merge-routes.ts";
import { route } from "./route.ts";

const reading = { method: "post", forSessions: true, input: changeNamed } as const;

export const toolRoutes = {
  failingChecks: route({
    ...reading,
    path: "/changes/failing-checks",
    summary: "A change's failing checks, with the parts of their logs that say why.",
    remote: "member",
    handle: (typed, call) => resolveChange(call, typed).then(({ forge, change }) => failingChecks(forge, change)),
  }),

  feedback: route({
    ...reading,
    path: "/changes/feedback",
    summary: "The feedback on a change that is still unresolved.",
    remote: "member",
    handle: (typed, call) => resolveChange(call, typed).then(({ forge, change }) => unresolvedFeedback(forge, change)),
  }),

  report: route({
    method: "post",
    path: "/reports/{tool}",
    summary: "Call one of the tools that a workflow gave this session's agent.",
    forSessions: true,
    remote: "never",
    input: z.object({ tool: z.string(), input: z.unknown() }),
    async handle({ tool, input }, call) {
      const live = await callingSession(call);
      if (!live) throw noSuchTool(tool);
      return { answer: await live.host.report(live.record.id, tool, input) };
    },
  }),

  act: route({
    method: "post",
    path: "/actions/{tool}",
    summary: "Make one write on the forge, under the same policy as a session's own requests.",
    forSessions: true,
    remote: "member",
    input: changeNamed
      .omit({ ref: true })
      .extend({ tool: z.enum(Object.keys(WRITE_TOOLS) as WriteTool[]), input: z.looseObject({}) }),
    async handle({ tool, input: given, ...place }, call) {
      const { actions, input: schema } = WRITE_TOOLS[tool];
      const parsed = schema.safeParse(given);
      if (!parsed.success) throw usageFailure(z.prettifyError(parsed.error), "See the tool's schema.");
      const input: { change?: string; issue?: string; repository?: string } = parsed.data;
      if (input.change && input.issue) throw usageFailure("It names both a change and an issue.", "Name one.");
      const opens = "repository" in schema.shape;
      const found = await resolveChange(
        call,
        { ...place, ref: input.change ?? input.issue },
        opens ? { repository: input.repository, number: 0 } : undefined,
      );
      const { actor, acting, change: on } = found;
      if (input.issue || actions[0] === "open-issue") await requireIssues(call.accounts, acting);

      // An agent that repeats a call, because it lost the answer, must not add the same thing twice.
      const head = opens || input.issue ? undefined : (await actor.forge.change(on))?.head.commit;
      const identity = digestOf([
        actor.session?.family,
        actor.connection,
        on,
        head,
        tool,
        { ...input, change: undefined },
      ]).slice(0, 24);
      const forge = await judgedForge(call.accounts, call.broker, acting);
      const context = {
        forge,
        on: { ...on, kind: input.issue ? ("issue" as const) : ("change" as const) },
        login: actor.login,
        workbench: found.workbench ?? on.path,
        marker: `<!-- purser:${identity} -->`,
      };
      const { creates, write, readBack } = WRITES[tool](context, parsed.data as never);

      const already = creates ? undefined : await readBack();
      if (already) return { ...already, already: true };
      const key = creates ? identity : crypto.randomUUID();
      // `authorize` commits the audit, once it knows which actions the write turns out to be.
      const written = await call.broker.intents.perform(actor.owner, {
        key,
        action: actions[0],
        payload: input,
        audit: async () => {},
        write,
        readBack,
      });
      if (written.outcome === "done") return written.receipt;
      throw new Failure(
        written.outcome === "unknown"
          ? { ...written.problem, fix: "Ask the user to look on the forge." }
          : written.problem,
      );
    },
  }),
};
