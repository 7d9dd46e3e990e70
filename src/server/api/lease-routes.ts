import { z } from "zod";
import { leaseQuestion } from "../../broker/own-questions.ts";
import { isRefName } from "../../git/ref-name.ts";
import type { Live } from "../../hosts/host.ts";
import { Failure, usageFailure } from "../../platform/failure.ts";
import { decideReach } from "../../policy/decide.ts";
import type { Repository } from "../../policy/grant.ts";
import { sourceOf } from "../../sessions/folders.ts";
import { readRepository } from "../control/repository-names.ts";
import { type Call, sessionNamed } from "./context.ts";
import { route } from "./route.ts";

const MINUTES = "must be a whole number from 1 to 10";

async function leaseholder(call: Call, name: string | undefined): Promise<Live> {
  const own = call.principal.kind === "session" ? call.principal.session : undefined;
  const id = name === undefined ? own : (await sessionNamed(call, name)).id;
  if (!id) throw usageFailure("A lease is for one session.", "Name it with --session. purser sessions lists them.");
  const live = await call.hosts.live(id);
  if (live) return live;
  throw new Failure({ code: "session-ended", message: "That session has ended.", fix: "Start a new one." });
}

async function repositoryFor(call: Call, { record, remotes }: Live, typed?: string): Promise<Repository> {
  const remote = remotes.find(({ name }) => name === sourceOf(record).workbenchRemote);
  const repository = typed
    ? readRepository(typed, await call.accounts.directory(record.owner), remote)
    : record.grant.workbench;
  if (repository) return repository;
  throw usageFailure("The session did not start in a forge's repository.", "Name one with --repo.");
}

export const leaseRoutes = {
  askForLease: route({
    method: "post",
    path: "/leases",
    summary: "Ask for a session to be allowed pushes to one branch for a few minutes. It starts when it is approved.",
    forSessions: true,
    remote: "member",
    input: z.object({
      session: z.string().optional(),
      repo: z.string().max(500).optional(),
      branch: z
        .string()
        .transform((name) => name.replace(/^refs\/heads\//, ""))
        .refine((name) => isRefName(`refs/heads/${name}`), "must be the full name of one branch"),
      minutes: z.int(MINUTES).min(1, MINUTES).max(10, MINUTES),
    }),
    async handle({ session, repo, branch, minutes }, call) {
      const live = await leaseholder(call, session);
      const { connection, path } = await repositoryFor(call, live, repo);
      const reach = decideReach(live.record.grant, connection, {
        name: "push",
        resource: { kind: "repository", path },
      });
      if (reach.outcome === "refuse") throw new Failure(reach.refusal);

      const { approvals, linkTo } = call.broker;
      const { owner, id, name, family } = live.record;
      const asker = { owner, session: { id, name, family }, inPerson: call.principal.kind === "person" };
      const approval = await approvals.ask(asker, leaseQuestion(`${connection}/${path}`, branch, minutes));
      return { approval, link: await linkTo(approval.id), byPasskey: await approvals.needsPasskey(owner) };
    },
  }),
};
