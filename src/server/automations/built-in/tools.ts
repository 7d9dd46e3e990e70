import { readStack } from "../../../broker/stack/judge.ts";
import { wantedIn } from "../../../broker/stack/plan.ts";
import { Failure, usageFailure } from "../../../platform/failure.ts";
import { PACKAGE_TOOLS } from "../../../policy/registries.ts";
import { MENTION } from "../../../policy/summons.ts";
import { type Route, route } from "../../../routing/route.ts";
import type { BuiltInTools, Order, Started, Subject } from "../../../workflows/built-in/subject.ts";
import { delivery, partsOf } from "../../../workflows/delivery/dispatch.ts";
import { TABLE } from "../../../workflows/delivery/table.ts";
import type { Task } from "../../../workflows/delivery/task.ts";
import type { RunIdentity } from "../../../workflows/engine/workflow.ts";
import { requireOpen } from "../../../workflows/review-case.ts";
import type { Staffing } from "../../../workflows/steps/grants.ts";
import type { Call, Services } from "../../api/context.ts";
import { actingInPerson } from "../../control/actors.ts";
import { ownSettings } from "../../session-tools.ts";
import { repositoryKey, termsOf } from "../switches.ts";
import { callAs, planOrder, titleOf } from "../tasks.ts";
import { headsOrdered } from "./pinning.ts";
import { laneOf, startReview } from "./reviews.ts";

const REVIEWS = { review: { full: true }, "re-review": {}, "security-review": { focus: "security" } } as const;

export function builtInToolsFor(services: Services, run: RunIdentity, subject: Subject): BuiltInTools {
  const { accounts, broker, runs, team } = services;
  const { owner, origin } = run;
  const { automation, connection, topic } = subject;
  const repository = { connection, path: topic.path };
  const actor = () => broker.actors.actor(actingInPerson(owner, connection, [topic.path], origin.network));

  async function review(routed: Route & { workflow: keyof typeof REVIEWS }): Promise<Started> {
    const change = requireOpen(await (await actor()).forge.change(topic), topic);
    const started = await startReview(services, { connection, origin }, change, REVIEWS[routed.workflow]);
    return { id: started.run.id, owner, work: "a review", isLong: !started.joined, isOpenBook: true };
  }

  const switchesOf = (name: string) =>
    accounts.store.automations.switches({ automation: name, repository: repositoryKey(repository) });

  /** Undefined where the work that was asked for gives the change a new head. */
  async function headsFor(planned: Task, order: Order): Promise<Record<number, string> | undefined> {
    const { workflow, target } = planned;
    const isStack = workflow === "stack";
    if (target?.kind !== "change") return undefined;
    if (!isStack && !partsOf(planned).every((part) => TABLE[part]?.profile === "review")) return undefined;
    const acts = await actor();
    const stack = isStack ? await readStack(acts, target) : undefined;
    const changes = stack?.captured.slice(0, wantedIn(stack.stack).length) ?? [await acts.forge.evidence(target)];
    if (topic.kind !== "change") return headsOrdered(order, undefined, changes);
    const on = changes.find(({ change }) => change.number === topic.number) ?? (await acts.forge.evidence(topic));
    return headsOrdered(order, on, changes);
  }

  /** A member's request is done as them. Anyone else's is the service account's, and admins answer what it asks. */
  async function task(key: string, routed: Route, given: Order): Promise<Started> {
    const { words, by, profile } = given;
    const doer = (by && (await team.personOnForge(connection, by))?.owner) || owner;
    const order = { owner: doer, origin, repository, topic, routed, request: words, staffing: { profile } };
    const planned = (await planOrder(services, order)).task;
    const { workflow, merge, permitted } = planned;
    const input = {
      ...planned,
      merge: merge && { ...merge, heads: await headsFor(planned, given) },
      isReviewedAnyway: (await switchesOf("review")).some(
        (row) => termsOf(row).inputs.automatic?.toString() !== "false",
      ),
      // What a profile permits is for people with write access, and here nobody knows who asked.
      permitted: by === undefined ? [] : permitted,
    };
    const options = { owner: doer, origin, key, once: true, lane: laneOf(subject), title: titleOf(planned) };
    return {
      ...{ id: (await runs.start(delivery, input, options)).run.id, owner: doer, work: workflow },
      isLong: merge?.when === "green" || partsOf(planned).some((part) => TABLE[part]?.profile),
      isOpenBook: await lendsNothing(callAs(services, doer, origin), planned.staffing),
    };
  }

  return {
    actor,
    intents: broker.intents,
    sign: broker.signAnswer,
    isOn: async () => (await switchesOf(automation)).length > 0,
    async start(key, order) {
      const routed = understood(order.words);
      return isPlainReview(routed) && topic.kind === "change" ? review(routed) : task(key, routed, order);
    },
    read: (started, after) => runs.read(started.owner, started.id, after),
    linkTo: async (approval) => (team.publicUrl ? broker.linkTo(approval) : undefined),
    async stopAll() {
      const underWay = await accounts.store.runs.unfinished({ lane: laneOf(subject) });
      const stopped = underWay.map((each) => runs.cancel(each.owner, each.id).then(({ title }) => [title], hasEnded));
      return (await Promise.all(stopped)).flat();
    },
  };
}

function hasEnded(error: unknown): string[] {
  if (error instanceof Failure) return [];
  throw error;
}

function understood(words: string): Route {
  const routed = route(words);
  const { workflow, question, mode } = routed;
  if (workflow === "none" || workflow === "update")
    throw usageFailure("That matches nothing that Purser does here.", `\`${MENTION} help\` says what it does.`);
  if (question && mode !== "read-only") throw usageFailure(question, "Say so in a new comment.");
  return routed;
}

function isPlainReview(routed: Route): routed is Route & { workflow: keyof typeof REVIEWS } {
  const { workflow, mode, target, steps } = routed;
  return Object.hasOwn(REVIEWS, workflow) && mode === "review" && target === null && steps.length < 2;
}

/** Whether its sessions know only what any reader of the repository does. */
async function lendsNothing(call: Call, staffing: Staffing): Promise<boolean> {
  const { allow, env, carry, host_port, use } = (await ownSettings(call, staffing)).settings;
  // A host or a registry that is named may be on the server's private network.
  const hosts = allow?.filter((rule) => !PACKAGE_TOOLS.some((tool) => tool === rule));
  return [hosts, env, carry, host_port, use].every((lent) => !lent?.length);
}
