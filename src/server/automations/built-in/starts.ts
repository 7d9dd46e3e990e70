import { OWN_STATUS } from "../../../gate/own-status.ts";
import { SERVICE_OWNER } from "../../../identity/principal.ts";
import { Failure } from "../../../platform/failure.ts";
import type { Repository } from "../../../policy/grant.ts";
import { requestIn } from "../../../policy/summons.ts";
import type { Change, Forge, Topic } from "../../../roles/forge.ts";
import { identityOf, nameOf } from "../../../roles/numbering.ts";
import type { Setting } from "../../../workflows/automations/occasion.ts";
import { commentCommand } from "../../../workflows/built-in/comment-command.ts";
import { gateStatus } from "../../../workflows/built-in/gate-status.ts";
import { isTheLabel, mergeWhenReady } from "../../../workflows/built-in/merge-when-ready.ts";
import { commitTopic } from "../../../workflows/built-in/subject.ts";
import type { Origin } from "../../../workflows/engine/workflow.ts";
import type { Services } from "../../api/context.ts";
import { actingInPerson } from "../../control/actors.ts";
import type { Summons } from "../built-ins.ts";
import { laneOf, reviewerFor, startReview } from "./reviews.ts";

// What an event does to each built-in automation of a forge. An event is old news, so each first reads what is so now.

/** A repository where one is switched on. */
export interface Post extends Repository {
  services: Services;
  origin: Origin;
}

const asker = ({ services, origin }: Post) => ({ owner: services.team.serviceOwner, origin });

async function forgeAt(post: Post): Promise<Forge> {
  const { services, connection, path, origin } = post;
  const acting = actingInPerson(asker(post).owner, connection, [path], origin.network);
  return (await services.broker.actors.actor(acting)).forge;
}

async function openChangeOf(post: Post, { topic }: Summons): Promise<Change | undefined> {
  if (topic?.kind !== "change") return undefined;
  const change = await (await forgeAt(post)).change({ path: post.path, number: topic.number });
  return change?.state === "open" ? change : undefined;
}

const topicOf = (change: Change): Topic => ({ ...identityOf(change), kind: "change" });

export async function requireReviewer({ services, origin }: Post): Promise<void> {
  await reviewerFor(services, origin).catch((error: unknown) => {
    if (!(error instanceof Failure) || services.team.serviceOwner !== SERVICE_OWNER) throw error;
    // It is the service account that lacks a model, whoever is asking.
    throw new Failure({ ...error.problem, fix: error.problem.fix.replaceAll("purser login", "purser service login") });
  });
}

export async function onReviewEvent(post: Post, summons: Summons): Promise<void> {
  if (summons.event.type === "comment.created") return answerComment(post, summons);
  const change = await openChangeOf(post, summons);
  if (change && !change.draft) await startReview(post.services, post, change);
}

/** Someone without write access gets no answer, or anyone could have Purser fill a change with them. */
async function answerComment(post: Post, summons: Summons): Promise<void> {
  const { event, profile } = summons;
  if (event.type !== "comment.created") return;
  const [words, by] = [requestIn(event.comment.text), event.comment.author.login];
  if (words === undefined || !by || !(await (await forgeAt(post)).hasSay(post.path, by))) return;
  const change = await openChangeOf(post, summons);
  const topic = change ? topicOf(change) : { ...event.topic, path: post.path };
  const order = { words, by, profile, head: change?.head.commit, heardAt: event.time };
  await post.services.runs.start(
    commentCommand,
    { automation: "review", connection: post.connection, topic, order },
    { ...asker(post), key: event.key, once: true, title: `Answer ${by} on ${nameOf(topic)}` },
  );
}

async function keepStatus(post: Post, change: Change): Promise<void> {
  const { connection, path, services } = post;
  const head = change.head.commit;
  const group = JSON.stringify(["gate-status", connection, path, change.number]);
  const { joined } = await services.runs.start(
    gateStatus,
    { automation: "gate", connection, topic: topicOf(change), head },
    { ...asker(post), group, key: `${group} ${head}`, title: `Keep ${OWN_STATUS} on ${nameOf(change)}` },
  );
  if (joined) await services.runs.wake(commitTopic(connection, path, head));
}

export async function requireStatuses(post: Post): Promise<void> {
  if ((await forgeAt(post)).setStatus) return;
  const message = `${post.connection} takes no statuses.`;
  throw new Failure({ code: "cannot", message, fix: "Run purser gate in its CI instead." });
}

/** Once the status is required, a change that has none cannot be merged. */
export async function keepEveryStatus(post: Post): Promise<void> {
  for (const change of await (await forgeAt(post)).openChanges(post.path)) await keepStatus(post, change);
}

export async function stirEveryStatus({ accounts, runs, team }: Services, { repository }: Setting): Promise<void> {
  for (const { workflow, input } of await accounts.store.runs.unfinished({ owner: team.serviceOwner })) {
    if (workflow !== gateStatus.name) continue;
    const { connection, topic, head } = JSON.parse(input).value;
    if (connection === repository?.connection && topic.path === repository?.path)
      await runs.wake(commitTopic(connection, topic.path, head));
  }
}

/** Has whatever watches the event's commit look again. */
async function stir({ services, connection, path }: Post, commit: string): Promise<void> {
  await services.runs.wake(commitTopic(connection, path, commit));
}

export async function onGateEvent(post: Post, summons: Summons): Promise<void> {
  const { event } = summons;
  if (event.type === "check.finished") return event.check.name === OWN_STATUS ? undefined : stir(post, event.commit);
  const change = await openChangeOf(post, summons);
  if (change) await keepStatus(post, change);
  else if ("change" in event) await stir(post, event.change.head.commit);
}

/** A merge waits on the head that was labelled, which need not be the one that an event is about. */
async function stirMerges(post: Post, topic: Topic): Promise<void> {
  const lane = laneOf({ connection: post.connection, topic });
  for (const { workflow, input } of await post.services.accounts.store.runs.unfinished({ lane }))
    if (workflow === mergeWhenReady.name) await stir(post, JSON.parse(input).value.order.head);
}

export async function onMergeEvent(post: Post, summons: Summons): Promise<void> {
  const { event, profile } = summons;
  if (event.type === "check.finished") return stir(post, event.commit);
  if (event.type !== "change.labeled") return "topic" in event ? stirMerges(post, event.topic) : undefined;
  if (!isTheLabel(event.label)) return;
  const by = event.actor?.login;
  if (event.actor && (event.actor.isBot || !by || !(await (await forgeAt(post)).hasSay(post.path, by)))) return;
  const change = await openChangeOf(post, summons);
  if (!change) return;

  const subject = { automation: "merge-when-ready", connection: post.connection, topic: topicOf(change) };
  const order = { words: "merge", by, profile, head: event.change.head.commit, byLabel: true as const };
  await post.services.runs.start(
    mergeWhenReady,
    { ...subject, order },
    {
      ...{ ...asker(post), key: event.key, once: true, lane: laneOf(subject) },
      ...{ group: `merge-when-ready ${laneOf(subject)}`, title: `Merge ${nameOf(change)} when it is ready` },
    },
  );
}
