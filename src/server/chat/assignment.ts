import { Failure, usageFailure } from "../../platform/failure.ts";
import { type Repository, sameRepository } from "../../policy/grant.ts";
import { modeCovers } from "../../policy/modes.ts";
import { refOf } from "../../roles/numbering.ts";
import { type Route, route } from "../../routing/route.ts";
import { WORKFLOWS, type Workflow } from "../../routing/workflows.ts";
import type { Assignment, ThreadTools } from "../../workflows/chat/turn.ts";
import type { Origin } from "../../workflows/engine/workflow.ts";
import type { Call } from "../api/context.ts";
import { planOrder } from "../automations/tasks.ts";
import { readRepository } from "../control/repository-names.ts";
import { questionOf, withMergesShown } from "../delivery/confirmation.ts";
import { ownSettings, withProfile } from "../session-tools.ts";

/** These mean the thread's change when they name none. Any other work on it is the agent's, who knows it. */
const ON_THE_THREADS_CHANGE: Workflow[] = [
  "merge",
  "prepare-and-merge",
  "review",
  "re-review",
  "security-review",
  "conflicts",
];

/** With no target, "look at this error" and "summarize the thread" are routed as reviews too, and mean no change. */
const NAMES_A_REVIEW = /review|audit/i;

/** The others that may write ask for something else, such as an issue or a merge. */
const ASKING_FOR_COMMITS: Workflow[] = ["implement", "fix", "simplify", "conflicts"];

/** In words, as in "please fix the comments on #12". */
const LONGEST_BARE_ORDER = 6;

/** The request for `purser do` in a mention, if it holds one. Questions, and work with no target, are for the agent. */
export function orderIn(text: string, routed: Route, change: string | undefined): Route | undefined {
  if (routed.mode === "read-only") return undefined;
  if (routed.target !== null) return routed;
  if (routed.workflow === "review" && !NAMES_A_REVIEW.test(text)) return undefined;
  return change && ON_THE_THREADS_CHANGE.includes(routed.workflow) && !routed.steps.includes("fix")
    ? { ...routed, target: change, targetKind: "change" }
    : undefined;
}

/** Whether the words themselves order a change to the code, so that the agent's commits are pushed without a question. */
export function asksForCommits({ mode, workflow, steps }: Route): boolean {
  return mode === "maintainer" && [workflow, ...steps].some((each) => ASKING_FOR_COMMITS.includes(each));
}

/** Such words stand without their number, so one that the forge does not know is something else's, and no mistake. */
export const describesWork = (text: string, routed: Route) =>
  asksForCommits(routed) && !routed.mayMerge && text.trim().split(/\s+/).length > LONGEST_BARE_ORDER;

/** Settles a mention against the forge and the profile, as the person who made it. It only reads. */
export async function assign(
  asker: Call,
  origin: Origin,
  ...[turn, { profile, change, ...earlier }]: Parameters<ThreadTools["thread"]["assign"]>
): Promise<Assignment> {
  const { settings } = await ownSettings(asker, withProfile(asker, { profile }, "do"));
  const repository = turn.repository ?? (await repositoryIn(asker, settings.repo));
  const planFor = (routed: Route) =>
    planOrder(asker, {
      owner: asker.principal.owner,
      origin,
      repository,
      routed,
      request: turn.text,
      staffing: { profile },
    });
  const routed = route(turn.text);
  const order = orderIn(
    turn.text,
    routed,
    change && earlier.repository && sameRepository(earlier.repository, repository) ? refOf(change) : undefined,
  );

  const mayWrite = modeCovers(settings.mode ?? "maintainer", "maintainer");
  if (order) {
    // Planning would refuse this too, with advice that only helps at a terminal.
    if (order.mode === "maintainer" && !mayWrite)
      throw usageFailure(
        `This channel's profile allows only ${settings.mode} mode, and ${order.workflow} needs maintainer.`,
        "Ask with purser do, or have an admin give the channel another profile.",
      );
    if (order.question) throw usageFailure(order.question, "Mention me again, and say so.");
    const plan = await planFor(order).catch((error: unknown) => {
      const isNowhere = error instanceof Failure && error.problem.code === "no-such-target";
      if (!isNowhere || !describesWork(turn.text, order)) throw error;
    });
    if (plan) return { kind: "task", task: withMergesShown(plan), plan: questionOf(plan), byPasskey: plan.byPasskey };
  }

  const mode = mayWrite ? "maintainer" : "read-only";
  const asWork = { ...route("implement it"), mode, draft: routed.draft } satisfies Route;
  const { task } = await planFor(asWork);
  return {
    ...{ kind: "conversation", task, wantsMerge: routed.mayMerge },
    unasked: !asksForCommits(routed),
    withheld:
      routed.mode === "review" && WORKFLOWS[routed.workflow].mode === "maintainer"
        ? "Your words rule that out."
        : undefined,
  };
}

async function repositoryIn({ accounts, principal }: Call, listed: string[] = []): Promise<Repository> {
  const [first] = listed;
  if (first === undefined) {
    throw new Failure({
      code: "no-repository",
      message: "Neither this channel nor the profile names a repository.",
      fix: "An admin names one when switching thread-agent on, or with repo in the profile.",
    });
  }
  const { connection, path } = readRepository(first, await accounts.directory(principal.owner), undefined);
  return { connection, path };
}
