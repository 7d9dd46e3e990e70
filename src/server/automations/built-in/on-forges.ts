import type { Origin } from "../../../workflows/engine/workflow.ts";
import type { Services } from "../../api/context.ts";
import type { BuiltIn, Summons } from "../built-ins.ts";
import type { Terms } from "../switches.ts";
import {
  keepEveryStatus,
  onGateEvent,
  onMergeEvent,
  onReviewEvent,
  type Post,
  requireReviewer,
  requireStatuses,
  stirEveryStatus,
} from "./starts.ts";

function postOf(services: Services, { repository }: Pick<Terms, "repository">, origin: Origin): Post {
  if (!repository) throw new Error("an automation that hears a forge was switched on without a repository");
  return { ...repository, services, origin };
}

const onEvent = (act: (post: Post, summons: Summons) => Promise<void>) => (services: Services, summons: Summons) =>
  act(postOf(services, summons, summons.origin), summons);

const onSwitch = (act: (post: Post) => Promise<void>) => (services: Services, terms: Terms, origin: Origin) =>
  act(postOf(services, terms, origin));

export const REVIEW: BuiltIn = {
  source: `name: review
description: Reviews each change that is not a draft, and does what a comment that starts with @purser asks.
on:
  event: [change.opened, change.pushed, change.ready, change.reopened, change.retargeted, comment.created]
inputs:
  automatic:
    type: boolean
    default: true
    description: With false, a change is reviewed only when a comment asks.
steps:
  - filter: 'event.type == "comment.created" ? !event.comment.author.isBot : inputs.automatic'
`,
  start: onEvent(onReviewEvent),
  check: onSwitch(requireReviewer),
};

export const GATE: BuiltIn = {
  source: `name: gate
description: Keeps the gate's verdict on each open change, as the status purser/gate.
on:
  event:
    - change.opened
    - change.pushed
    - change.ready
    - change.drafted
    - change.labeled
    - change.retargeted
    - change.reopened
    - change.closed
    - change.merged
    - comment.created
    - review.submitted
    - check.finished
steps:
  - filter: "true"
`,
  hearsItself: true,
  start: onEvent(onGateEvent),
  check: onSwitch(requireStatuses),
  switchedOn: onSwitch(keepEveryStatus),
  switchedOff: stirEveryStatus,
};

export const MERGE_WHEN_READY: BuiltIn = {
  source: `name: merge-when-ready
description: Merges a change that has the label merge-when-ready, once the head that was labelled is ready.
on:
  event: [change.labeled, change.pushed, change.ready, change.closed, review.submitted, check.finished]
steps:
  - filter: "true"
`,
  hearsItself: true,
  start: onEvent(onMergeEvent),
};
